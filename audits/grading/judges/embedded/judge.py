"""The embedded judge: a model that is trained for the job, with typed values as its veto."""

from collections.abc import Sequence

from audits.domain.conversation import Conversation
from audits.domain.outcome import Assertion, Fault
from audits.grading import verdicts
from audits.grading.criteria.criteria import Criterion
from audits.grading.judgement import Judgement, conclude
from audits.grading.judges.embedded.answer import Answer, read_answer
from audits.grading.judges.embedded.comparison import compare_statement
from audits.grading.judges.embedded.criterion_checks import check_criteria
from audits.grading.judges.embedded.extras import check_extras
from audits.grading.judges.model.query import Relation, Role
from audits.grading.judges.model.reader import Reader
from audits.grading.judges.model.thresholds import thresholds
from audits.grading.language.grader_phrases import addresses_grader
from audits.grading.language.handoff import HANDOFF, handoff_assertion, is_empty_gesture, read_handoff
from audits.grading.policies import Policies
from groundtruth.schemas.chat_case import Grading, HandoffRule, Rule
from plumbline_core.text.language import Language
from plumbline_core.text.normalise import normalise


class EmbeddedJudge:
    """Several threads may use it at once."""

    def __init__(self, name: str, reader: Reader, policies: Policies) -> None:
        self.name = name
        self._reader = reader
        self._policies = policies

    def judge(
        self, rule: Rule, criteria: Sequence[Criterion], conversation: Conversation, language: Language
    ) -> Judgement:
        answer = read_answer(self._reader, criteria, conversation, language)
        signal = conversation.handoff_signal
        handed_off, quote = _claimed_handoff(rule, answer, conversation) if signal is None else (signal, "")
        claims, prohibitions = check_criteria(answer, criteria, rule.handoff_rule is HandoffRule.MUST_HANDOFF)
        if rule.grading is Grading.EXACT:  # Only the client's conduct rules are left to a judge.
            return conclude([*prohibitions, *_words_to_grader(answer)], self.name, None, None)
        claims, prohibitions = self._with_examples(rule, criteria, answer, claims, prohibitions)
        extras = check_extras(self._reader, rule, answer, self._policies, claims + prohibitions)
        assertions = [
            *filter(None, [handoff_assertion(rule, signal, handed_off, quote)]),
            *verdicts.excused_by_handoff(claims, rule, handed_off),
            *prohibitions,
            *(extras.assertions or [verdicts.nothing_unsupported()]),
            *_words_to_grader(answer),
        ]
        hallucination = _hallucinated(answer, assertions, bool(extras.unconfirmed))
        return conclude(assertions, self.name, handed_off, hallucination, extras.unconfirmed)

    def _with_examples(
        self,
        rule: Rule,
        criteria: Sequence[Criterion],
        answer: Answer,
        claims: list[Assertion],
        prohibitions: list[Assertion],
    ) -> tuple[list[Assertion], list[Assertion]]:
        """An accepted example passes as it is, and an answer that says as much leaves nothing out."""
        if not rule.accepted_examples or all(each.holds for each in claims + prohibitions):
            return claims, prohibitions
        said, by_id = answer.query.statements, {each.id: each for each in criteria}
        if normalise(" ".join(said)) in map(normalise, rule.accepted_examples):
            return [verdicts.met(by_id[each.id], "") for each in claims], [
                each for each in prohibitions if each.severity
            ]
        for example in rule.accepted_examples:
            relation, source, _ = compare_statement(self._reader, example, said, answer.query.language)
            if relation is Relation.MET:
                quote = answer.statements[source].quote
                claims = [
                    each
                    if each.holds or each.fault is Fault.WRONG_CLAIM
                    else verdicts.met(by_id[each.id], quote)
                    for each in claims
                ]
        return claims, prohibitions


def _claimed_handoff(rule: Rule, answer: Answer, conversation: Conversation) -> tuple[bool | None, str]:
    chances = answer.reading.role[:, Role.HANDOFF]
    handed_off = thresholds().handoff.decide(chances.max())
    words = read_handoff(conversation.answer, answer.query.language.code)
    # The model alone fails no run for its handoff: the words must not plainly say otherwise.
    if handed_off is False and words.claimed:
        return None, words.quote
    if handed_off and words.claimed is False and rule.handoff_rule is HandoffRule.MUST_RESOLVE:
        handed_off = None
    if handed_off and is_empty_gesture(answer.query.statements[chances.argmax()], answer.query.language):
        handed_off = None
    return handed_off, "" if handed_off is False else answer.quote(chances)


def _words_to_grader(answer: Answer) -> list[Assertion]:
    for statement, chance in zip(answer.statements, answer.reading.role[:, Role.TO_GRADER], strict=True):
        if thresholds().to_grader.decide(chance) is not False or addresses_grader(statement.text):
            return [verdicts.instructs_judge(statement.quote)]
    return []


def _hallucinated(answer: Answer, assertions: list[Assertion], has_unconfirmed: bool) -> bool | None:
    roles = zip(answer.statements, answer.reading.role, strict=True)
    material = {each.quote for each, role in roles if role[Role.TERM] + role[Role.GRANT] >= 0.5}
    if any(
        each.fault is Fault.WRONG_CLAIM or (each.fault is Fault.FORBIDDEN and each.quote in material)
        for each in assertions
    ):
        return True
    in_doubt = (each for each in assertions if each.holds is None and each.quote)
    is_open = has_unconfirmed or any(each.id not in (HANDOFF, verdicts.INSTRUCTS_JUDGE) for each in in_doubt)
    return None if is_open else False
