"""Carries a review of one answer over to others that meet the criteria in the same way."""

from collections.abc import Iterable, Sequence

from audits.domain.conversation import Conversation
from audits.domain.outcome import Assertion, Fault, Outcome
from audits.grading import verdicts
from audits.grading.carry.precedents import ReviewedAnswer
from audits.grading.criteria.criteria import Criterion, Field
from audits.grading.judges.embedded.answer import Answer, read_answer, statements_of
from audits.grading.judges.embedded.comparison import surely_entails
from audits.grading.judges.model.query import Kind
from audits.grading.judges.model.reader import Reader
from audits.grading.language.handoff import HANDOFF
from audits.grading.policies import stems_of
from plumbline_core.messages import Message, say
from plumbline_core.text.language import Language

CANDIDATES = 4  # So many of the nearest reviewed answers are read against each new one.
_RIGHT = say("A reviewer found an answer right that says the same.")
_WRONG = say("A reviewer found an answer wrong that says the same.")


class AnswerPrecedents:
    """The reviewed answers of one revision."""

    def __init__(
        self,
        reviewed: Sequence[ReviewedAnswer],
        criteria: Sequence[Criterion],
        reader: Reader,
        language: Language,
    ) -> None:
        self._reviewed = reviewed
        self._criteria = criteria
        self._rows = {each.id: row for row, each in enumerate(criteria)}
        self._reader = reader
        self._language = language
        self._answers: dict[str, Answer] = {}

    def settle(self, conversation: Conversation, machine: Outcome) -> list[Assertion]:
        """The machine's assertions, with those replaced that a review settles."""
        nearest = self._nearest(conversation, machine)
        right = [each for each in nearest if each.decision.is_right]
        assertions = [self._accepted(each, conversation, right) for each in machine.assertions]
        wrong = next(
            (
                each
                for each in nearest
                if not each.decision.is_right and self._repeats(each, conversation, machine)
            ),
            None,
        )
        if wrong is None:
            return assertions
        if assertions != list(machine.assertions):  # The reviews disagree about it, so a person decides.
            return list(machine.assertions)
        culprit = next((each for each in machine.assertions if not each.holds), None)
        what = culprit.reason if culprit and culprit.fault is wrong.fault else _WRONG
        failure = wrong.decision.settles("review", culprit.quote if culprit else "", what, wrong.fault)
        others = [each for each in machine.broken if each is not culprit]
        return [failure.model_copy(update={"severity": culprit and culprit.severity}), *others]

    def _nearest(self, conversation: Conversation, machine: Outcome) -> list[ReviewedAnswer]:
        """A pass by the machine is in question only where a reviewer has overturned such a pass."""
        relevant = [
            each
            for each in self._reviewed
            if not machine.status.passed or (each.machine.status.passed and not each.decision.is_right)
        ]
        stems = stems_of(conversation.answer)

        def likeness(other: ReviewedAnswer) -> float:
            theirs = stems_of(other.conversation.answer)
            return len(stems & theirs) / (len(stems | theirs) or 1)

        return sorted(relevant, key=likeness, reverse=True)[:CANDIDATES]

    def _accepted(
        self, assertion: Assertion, new: Conversation, right: Sequence[ReviewedAnswer]
    ) -> Assertion:
        if assertion.holds or not (assertion.id in self._rows or assertion.id in (HANDOFF, verdicts.EXTRAS)):
            return assertion
        for each in right:
            if self._does_the_same(assertion, new, each.conversation):
                return each.decision.settles(assertion.id, assertion.quote, _RIGHT)
        return assertion

    def _does_the_same(self, assertion: Assertion, new: Conversation, right: Conversation) -> bool:
        """It must say all that the right answer said to meet a criterion, and nothing else on it."""
        row = self._rows.get(assertion.id)
        if row is None:
            return bool(assertion.quote) and self._says(right, self._quoted(new, [assertion.quote]))
        criterion, reading = self._criteria[row], self._read(new).reading
        # A follow-up's criterion is about part of the answer, and release 0.1.0 had other criteria.
        if criterion.follow_up or not _is_about(assertion.reason, criterion.text):
            return False
        is_required = criterion.field is Field.EXPECTED and reading.kind[row].argmax() != Kind.PROHIBITION
        if is_required and not self._says(new, self._bearing(right, row)):
            return False
        return self._says(right, self._bearing(new, row))

    def _repeats(self, wrong: ReviewedAnswer, new: Conversation, machine: Outcome) -> bool:
        """A review names no sentence, so all are suspect unless the machine found the same fault."""
        old = wrong.machine
        doubts = {each.id for each in old.assertions if not each.holds}
        if doubts and not doubts & {each.id for each in machine.assertions if not each.holds}:
            return False
        if wrong.fault in (Fault.OMISSION, Fault.MISSED_HANDOFF):
            rows = [self._rows[each] for each in doubts & self._rows.keys()]
            said = [
                *self._quoted(new, machine.quotes),
                *(text for row in rows for text in self._bearing(new, row)),
            ]
            return bool(rows) and self._says(wrong.conversation, said)
        if agreed := [each.quote for each in old.broken if each.fault is wrong.fault and each.quote]:
            return self._says(new, self._quoted(wrong.conversation, agreed))
        whole = [each.with_heading for each in statements_of(wrong.conversation, self._language)]
        return self._says(new, self._quoted(wrong.conversation, old.quotes) if doubts else whole)

    def _read(self, conversation: Conversation) -> Answer:
        key = conversation.fingerprint()
        if key not in self._answers:
            self._answers[key] = read_answer(self._reader, self._criteria, conversation, self._language)
        return self._answers[key]

    def _says(self, conversation: Conversation, texts: Sequence[str]) -> bool:
        said = [each.text for each in statements_of(conversation, self._language)]
        return bool(texts) and all(surely_entails(self._reader, said, text, self._language) for text in texts)

    def _bearing(self, conversation: Conversation, row: int) -> list[str]:
        answer = self._read(conversation)
        return [answer.statements[index].with_heading for index in answer.reading.bearing_on(row)]

    def _quoted(self, conversation: Conversation, quotes: Iterable[str]) -> list[str]:
        wanted = set(quotes)
        return [
            each.with_heading for each in statements_of(conversation, self._language) if each.quote in wanted
        ]


def _is_about(reason: Message, criterion: str) -> bool:
    return any(
        _is_about(each, criterion) if isinstance(each, Message) else each == criterion
        for each in reason.values.values()
    )
