"""From the model's probabilities to a verdict on each criterion."""

from collections.abc import Sequence

from audits.domain.outcome import Assertion
from audits.grading import verdicts
from audits.grading.criteria.criteria import Criterion, Field
from audits.grading.criteria.figures import figures_of
from audits.grading.judges.embedded.answer import Answer
from audits.grading.judges.embedded.veto import veto_of
from audits.grading.judges.model.query import Kind, Relation
from audits.grading.judges.model.thresholds import thresholds
from plumbline_core.text.normalise import normalise

SURE = 0.95  # That an expected sentence with no word of denial forbids something.


def check_criteria(
    answer: Answer, criteria: Sequence[Criterion], must_hand_over: bool
) -> tuple[list[Assertion], list[Assertion]]:
    """What the answer must say or do, and what it must not. Notes and permissions have no verdict."""
    kinds = answer.reading.kind.copy()
    expected = [row for row, each in enumerate(criteria) if each.field is Field.EXPECTED]
    if expected and not must_hand_over and all(kinds[expected, : Kind.NOTE].sum(1) < 0.5):
        kinds[expected] = [
            kind is Kind.FACT for kind in Kind
        ]  # A rule that asks nothing would pass anything.
    claims: list[Assertion] = []
    prohibitions = []
    for row, criterion in enumerate(criteria):
        asks, forbids = kinds[row, Kind.FACT] + kinds[row, Kind.CONDUCT], kinds[row, Kind.PROHIBITION]
        if criterion.field is Field.STATEMENT:
            prohibitions.append(_forbidden_example(answer, row, criterion))
        elif criterion.field is Field.FORBIDDEN or forbids > max(asks, 1 - asks - forbids):
            is_expected = criterion.field is Field.EXPECTED
            # A bare name can look like a forbidden thing, and would then pass every answer that lacks it.
            if is_expected and forbids < SURE and not answer.query.language.has("negation", criterion.text):
                claims.append(verdicts.undecided(criterion, answer.quote(answer.reading.decisive[row])))
            else:
                prohibitions.append(_prohibition(answer, row, criterion, asks * is_expected))
        elif criterion.field is Field.EXPECTED:
            claims += filter(None, [_claim(answer, row, criterion, asks, forbids)])
    return claims, prohibitions


def _claim(answer: Answer, row: int, claim: Criterion, asks: float, forbids: float) -> Assertion | None:
    reading = answer.reading
    relation = reading.relation[row]
    # Doubt about what kind of sentence this is counts as doubt about whether it holds.
    holds = thresholds().met.decide(1 - asks * (1 - relation[Relation.MET]) - forbids * reading.breach[row])
    if holds and asks < 0.5:
        return None
    veto = veto_of(answer, row)
    if (veto and veto.may_be_right) or (holds is False and not veto and _is_only_suspect(answer, row)):
        holds = None
    if veto and veto.given and not holds and asks >= 0.5:
        return verdicts.wrong_value(claim, veto.given, veto.quote)
    if holds is False and relation[Relation.CONTRADICTED] > relation[Relation.ABSENT]:
        return verdicts.contradicted(claim, answer.quote(reading.against[row]))
    if holds is False:
        return verdicts.omitted(claim)
    return (verdicts.met if holds and not veto else verdicts.undecided)(
        claim, answer.quote(reading.decisive[row])
    )


def _is_only_suspect(answer: Answer, row: int) -> bool:
    """The answer has a fact's own figures, so the model must be all but certain that it contradicts."""
    _, absent, contradicted = answer.reading.relation[row]
    return (
        bool(figures_of(answer.query.criteria[row][0], "", answer.query.language))
        and answer.reading.kind[row].argmax() == Kind.FACT
        and contradicted > absent
        and not thresholds().contradicts_in_words.decide(contradicted)
    )


def _prohibition(answer: Answer, row: int, prohibition: Criterion, asks: float) -> Assertion:
    """`asks` is the chance that the sentence is no prohibition, but something that must be said."""
    reading = answer.reading
    broken = (1 - asks) * reading.breach[row] + asks * (1 - reading.relation[row, Relation.MET])
    return _verdict(prohibition, thresholds().breach.decide(broken), answer.quote(reading.against[row]))


def _forbidden_example(answer: Answer, row: int, example: Criterion) -> Assertion:
    is_repeated = normalise(example.text) == normalise(" ".join(answer.query.statements))
    said = is_repeated or thresholds().confirms.decide(answer.reading.relation[row, Relation.MET])
    return _verdict(example, said, answer.quote(answer.reading.decisive[row]))


def _verdict(prohibition: Criterion, is_broken: bool | None, quote: str) -> Assertion:
    if is_broken is False:
        return verdicts.respected(prohibition)
    return (verdicts.violated if is_broken else verdicts.suspected)(prohibition, quote)
