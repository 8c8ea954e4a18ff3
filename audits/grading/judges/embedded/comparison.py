"""Whether approved or reviewed sentences confirm or contradict a statement."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from audits.grading.criteria.criteria import Field
from audits.grading.criteria.figures import figures_of, values_in
from audits.grading.judges.model.query import Query, Relation
from audits.grading.judges.model.reader import Reader
from audits.grading.judges.model.thresholds import thresholds
from plumbline_core.text.language import Language
from plumbline_core.text.normalise import normalise
from plumbline_core.text.units import Match

# The first letters of a capitalised word inside a sentence. Its ending may be inflected.
_NAME = regex.compile(r"(?<=[\p{Ll}\d] )\p{Lu}\p{Ll}{2}")


class Comparison(NamedTuple):
    relation: Relation  # ABSENT also stands for "could not tell".
    source: int  # The index of the sentence that decides.
    chance: float = 1  # That the sources confirm the statement.


def compare_statement(
    reader: Reader, statement: str, sources: Sequence[str], language: Language
) -> Comparison:
    """MET needs every figure and name of the statement to be in the sources."""
    said = normalise(statement)
    repeated = next((index for index, each in enumerate(sources) if normalise(each) == said), None)
    if repeated is not None:
        return Comparison(Relation.MET, repeated)
    return (
        _compare(reader, statement, tuple(sources), language) if sources else Comparison(Relation.ABSENT, 0)
    )


def entails(reader: Reader, sources: Sequence[str], statement: str, language: Language) -> bool:
    if not _has_particulars(statement, sources, language):  # That spares most runs of the model.
        return False
    return compare_statement(reader, statement, sources, language).relation is Relation.MET


def surely_entails(reader: Reader, sources: Sequence[str], statement: str, language: Language) -> bool:
    """For a verdict that will bear a person's name."""
    return entails(reader, sources, statement, language) and bool(
        thresholds().carries.decide(compare_statement(reader, statement, sources, language).chance)
    )


def _has_particulars(statement: str, sources: Sequence[str], language: Language) -> bool:
    words = " ".join(sources).casefold()
    has_names = all(name.casefold() in words for name in _NAME.findall(statement))
    return has_names and has_figures(statement, sources, language)


def has_figures(statement: str, sources: Sequence[str], language: Language) -> bool:
    given = [each.value for text in sources for each in values_in(text, language)]
    return all(Match.SAME in map(figure.match, given) for figure in figures_of(statement, "", language))


@lru_cache(maxsize=16_384)
def _compare(reader: Reader, statement: str, sources: tuple[str, ...], language: Language) -> Comparison:
    reading = reader.read(Query("", sources, ((statement, Field.STATEMENT),), language))
    (chances,) = reading.relation
    source = int(reading.against.argmax())
    has_same_figures = has_figures(statement, [sources[source]], language)
    contradicts = thresholds().contradicts_in_words if has_same_figures else thresholds().contradicts
    if contradicts.decide(chances[Relation.CONTRADICTED]):
        # A contradiction fails a run, and a true one also holds with the two sentences exchanged.
        back = reader.read(Query("", (statement,), ((sources[source], Field.STATEMENT),), language))
        (turned,) = back.relation
        is_mutual = (
            contradicts.decide(turned[Relation.CONTRADICTED])
            if has_same_figures
            else turned.argmax() == Relation.CONTRADICTED
        )
        return Comparison(Relation.CONTRADICTED if is_mutual else Relation.ABSENT, source)
    is_confirmed = _has_particulars(statement, sources, language) and thresholds().confirms.decide(
        chances[Relation.MET]
    )
    relation = Relation.MET if is_confirmed else Relation.ABSENT
    return Comparison(relation, int(reading.decisive.argmax()), chances[Relation.MET])
