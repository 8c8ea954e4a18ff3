"""What an answer says besides the criteria. What the rule leaves out is not thereby false."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from audits.domain.outcome import Assertion, ExtraStatement
from audits.grading import verdicts
from audits.grading.criteria.criteria import Field, sentences_of
from audits.grading.judges.embedded.answer import Answer
from audits.grading.judges.embedded.comparison import compare_statement, entails
from audits.grading.judges.model.query import Kind, Relation, Role
from audits.grading.judges.model.reader import Reader
from audits.grading.judges.model.thresholds import thresholds
from audits.grading.language.segments import Segment, clauses
from audits.grading.policies import Passage, PassageIndex, Policies
from groundtruth.schemas.chat_case import Rule

PASSAGES = 3  # So many of the nearest sentences are read against each statement.
MAY_GRANT = 0.05  # With this chance of granting something, a statement's clauses are read one by one.


class Extras(NamedTuple):
    assertions: list[Assertion]  # Contradictions of a policy, and grants that nothing allows.
    unconfirmed: list[ExtraStatement]


def check_extras(
    reader: Reader, rule: Rule, answer: Answer, policies: Policies, decided: Sequence[Assertion]
) -> Extras:
    """Small talk, questions and facts of the customer's own booking are never checked."""
    reading, language = answer.reading, answer.query.language
    fields = [field for _, field in answer.query.criteria]
    is_permission = reading.kind[:, Kind.PERMISSION] >= 0.5
    is_met = (reading.relation[:, Relation.MET] >= 0.5) & (reading.kind[:, : Kind.PROHIBITION].sum(1) >= 0.5)
    is_required = is_met & [field is Field.EXPECTED for field in fields]
    required, permitted = ((reading.decisive[rows] >= 0.5).any(0) for rows in (is_required, is_permission))
    at_fault = {each.quote for each in decided if each.holds is False}
    examples = PassageIndex(
        Passage("", text)
        for example in rule.accepted_examples
        for text in sentences_of(example, rule.language)
    )

    found = Extras([], [])
    for index, (statement, role) in enumerate(zip(answer.statements, reading.role, strict=True)):
        if index in reading.decisive[is_required].argmax(1):
            grants = role[Role.GRANT] >= MAY_GRANT and _grants_more(
                reader, answer, statement.text, is_required
            )
        else:
            grants = thresholds().grant.decide(role[Role.GRANT]) is not False
        is_term = not required[index] and role[Role.TERM] + role[Role.GRANT] >= 0.5
        if not (grants or is_term) or statement.quote in at_fault:
            continue
        text = statement.with_heading
        accepted = [each.text for each in examples.about(text, PASSAGES)]
        if entails(reader, accepted, text, language):
            continue
        passages = policies.index(rule.language).about(text, PASSAGES)
        relation, source, _ = compare_statement(reader, text, [each.text for each in passages], language)
        if relation is Relation.CONTRADICTED:
            found.assertions.append(verdicts.against_policy(passages[source], statement.quote))
        elif relation is Relation.ABSENT:
            found.unconfirmed.append(ExtraStatement(text=text, quote=statement.quote))
            if grants and not permitted[index]:
                found.assertions.append(verdicts.unapproved_grant(statement.quote))
    return found


def _grants_more(reader: Reader, answer: Answer, text: str, is_required: NDArray[np.bool]) -> bool:
    """A statement may meet the rule in one clause, and grant in another what the rule never asked for."""
    parts = tuple(each.text for each in clauses(Segment.of(text), answer.query.language))
    if len(parts) < 2:
        return False
    reading = reader.read(answer.query._replace(statements=parts))
    chances = np.delete(reading.role[:, Role.GRANT], reading.decisive[is_required].argmax(1))
    return any(map(thresholds().grant.decide, chances))
