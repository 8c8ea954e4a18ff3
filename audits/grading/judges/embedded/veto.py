"""Typed values' veto: no pass without the rule's figure, in a statement about the rule's subject."""

from typing import NamedTuple

from audits.grading.criteria.figures import Figure, figures_of, values_in
from audits.grading.judges.embedded.answer import Answer
from audits.grading.judges.model.query import Kind
from audits.grading.policies import stems_of
from plumbline_core.text.language import Language
from plumbline_core.text.quantities import Quantity
from plumbline_core.text.units import Match, Value

# A statement with this chance of bearing on a criterion may supply its figure.
MAY_BEAR = 0.05


class Veto(NamedTuple):
    given: str = ""  # Another figure, said in the place of the rule's.
    quote: str = ""
    may_be_right: bool = False  # Only a person can fail the answer, too.


def veto_of(answer: Answer, row: int) -> Veto | None:
    """None if the answer gives every figure of the criterion in this row."""
    query, chances = answer.query, answer.reading.decisive[row]
    bearing = [
        (chance, each.quote, found)
        for chance, each in zip(chances, answer.statements, strict=True)
        if chance >= min(MAY_BEAR, chances.max())
        for found in values_in(each.with_heading, query.language)
    ]
    if _is_a_negated_copy(query.criteria[row][0], query.statements[chances.argmax()], query.language):
        return Veto()
    asked = values_in(query.customer, query.language)
    figures = figures_of(query.criteria[row][0], query.tolerance, query.language)
    missing = [each for each in figures if not _is_given(each, [found for _, _, found in bearing], asked)]
    if not missing:
        return None
    known = [*figures, *figures_of(query.customer, "", query.language)]
    said = [found.value for _, _, found in bearing]
    if all(any(_has_other_basis(figure, each) for each in said) for figure in missing):
        return Veto(may_be_right=True)
    # A figure that may be the rule's leaves the answer in doubt, whatever others stand beside it.
    lacking = [each for each in missing if Match.CLOSE not in map(each.match, said)]
    rivals = [
        (chance, Veto(found.text, quote))
        for chance, quote, found in bearing
        if chance >= 0.5
        and _replaces(found, lacking)
        and all(each.match(found.value) < Match.CLOSE for each in known)
    ]
    if rivals:
        return max(rivals)[1]
    kind = answer.reading.kind[row]
    asks_more = kind[Kind.CONDUCT] > kind[Kind.FACT] or len(missing) < len(figures)
    return None if asks_more and all(_is_trigger(each, asked) for each in missing) else Veto()


def _is_trigger(figure: Figure, asked: tuple[Quantity, ...]) -> bool:
    """In "Groups of 10 or more are handed over", the figure only says when the rule applies."""
    dimension = figure.written.value.dimension
    return dimension != "money" and any(each.value.dimension == dimension for each in asked)


def _is_a_negated_copy(criterion: str, statement: str, language: Language) -> bool:
    """The model can overlook a lone "not" when every other word is the same."""
    ours, theirs = (language.pattern("negation").subn("", text) for text in (criterion, statement))
    return bool(ours[1]) != bool(theirs[1]) and stems_of(ours[0]) == stems_of(theirs[0])


def _is_given(figure: Figure, said: list[Quantity], asked: tuple[Quantity, ...]) -> bool:
    """Nobody has to repeat the customer's own figure, and zero is mostly said as "free" or "none"."""
    if any(figure.match(each.value) is Match.SAME or figure.is_within_mentioned(each.value) for each in said):
        return True
    is_zero = figure.written.value.high == 0 and not figure.written.value.exact
    return is_zero or any(figure.match(each.value) is Match.SAME for each in asked)


def _has_other_basis(figure: Figure, said: Value) -> bool:
    """ "Per crossing" may be "each way", but the model takes any other word for a contradiction."""
    return figure.match(said) is Match.CLOSE and figure.match(said._replace(per="")) is Match.SAME


def _replaces(found: Quantity, missing: list[Figure]) -> bool:
    return not found.vague and any(each.written.value.dimension == found.value.dimension for each in missing)
