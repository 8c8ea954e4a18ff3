"""Finds a phrase in a reply or on a page, whichever way each spells it."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

import regex

from plumbline_core.text.currencies import alike
from plumbline_core.text.language import Language
from plumbline_core.text.normalise import folded, searchable
from plumbline_core.text.numerals import amount_of
from plumbline_core.text.prices import Price, price_pattern, spelled
from plumbline_core.text.quantities import Quantity, quantities
from plumbline_core.text.units import Match, Value, compare

LONGEST_LINE = 200
_DIGIT = re.compile(r"\d")
_GROUPING_SPACE = regex.compile(r"(?<=(?<![\d.,])(?:[1-9]\d{0,2})(?: \d{3}){0,3}) (?=\d{3}(?!\d))")
# Without a currency or decimals, 1.500 may be one and a half, so it stays as it is.
_DECIMAL = regex.compile(
    r"(?<![\d.,])(?:(?:\d{1,6} )?\d⁄[1-9]\d?|(?:[1-9]\d{0,2}(?:[.,]\d{3}){1,3}|\d{1,15})[.,]\d\d?)(?![.,]?\d)"
)
_DECIMAL_MARK = regex.compile(r"[.,⁄]\d")  # Much quicker to look for.
_LABEL_COLON = re.compile(r"(?: (?<=\S.):|:(?<=\S.))(?!\S)")
# As decimals, the days 1.10. and 1.1. would be the same.
_DAY_AND_MONTH = re.compile(r"(?<![\d.])[0-3]?\d\.10?\.(?!\d)")
_INSIDE_NUMBER = re.compile(r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)")
# Scripts that are written without spaces have no word boundaries to respect.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
_INSIDE_WORD = regex.compile(rf"(?<={_LETTER})(?={_LETTER})", regex.V1)


def canonical(text: str) -> str:
    """Text in one case and on one line, in which "Total: €1,299.90" and "total 1 299,9 EUR" are the same."""
    text = searchable(text)
    if _DIGIT.search(text):
        text = price_pattern().sub(_price, _GROUPING_SPACE.sub("", text))
        if _DECIMAL_MARK.search(text):
            text = _DECIMAL.sub(lambda number: spelled(amount_of(number[0])), text)
    return _LABEL_COLON.sub("", folded(text))


def _price(found: regex.Match[str]) -> str:
    price = Price.of(found)
    touches_a_word = found.string[found.start() - 1 : found.start()].isalnum()
    return " " * touches_a_word + f"{price.amount} {price.currency}".rstrip()


def _literal(text: str) -> str:
    return folded(searchable(text))


def contains(text: str, phrase: str, *, whole_words: bool = False) -> bool:
    """Part of a number never counts: 4,90 is not in 14,90, nor 299 € in 1 299 €.

    Part of a word counts, as inflection needs, unless `whole_words` is set.
    """
    spell, spellings = _sought(phrase, whole_words)
    seen = (_long_text if len(text) > LONGEST_LINE else _short_text)(spell, text)
    return any(
        not any(
            _INSIDE_NUMBER.match(seen, edge) or (whole_words and _INSIDE_WORD.match(seen, edge))
            for edge in span
        )
        for spelling in spellings
        for span in _spans(seen, spelling)
    )


def same_text(text: str, phrase: str) -> bool:
    spell, spellings = _sought(phrase, True)
    return spell(text) in spellings


def _spell(spell: Callable[[str], str], text: str) -> str:
    return spell(text)


# A page is searched for each phrase, and most of its lines stay from one step to the next.
_long_text, _short_text = lru_cache(maxsize=16)(_spell), lru_cache(maxsize=20_000)(_spell)


@lru_cache(maxsize=65_536)
def _sought(phrase: str, whole_words: bool) -> tuple[Callable[[str], str], set[str]]:
    """How to spell the text, and the phrase in that spelling. "$20" is also sought as "20 USD"."""
    if _DAY_AND_MONTH.search(phrase) or not (whole_words or _DIGIT.search(phrase)):
        return _literal, {_literal(phrase)}
    spelling = canonical(phrase)
    currencies = {Price.of(found).currency for found in price_pattern().finditer(searchable(phrase))} - {""}
    others = (
        spelling.replace(f" {ours.lower()}", f" {theirs.lower()}")
        for ours in currencies
        for theirs in alike(ours)
    )
    return canonical, {spelling, *others}


def _spans(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        yield start, start + len(wanted)
        start = text.find(wanted, start + 1)


def values_like(text: str, phrase: str, language: Language) -> list[Quantity]:
    """Where a phrase is one value and nothing else, the places that give it in any notation or words."""
    if not (wanted := _value_of(phrase, language)):
        return []
    return [found for found in quantities(searchable(text), language) if _gives(wanted, found)]


@lru_cache(maxsize=65_536)
def _value_of(phrase: str, language: Language) -> Value | None:
    """A phrase with no digit, such as "twice" or "month", is about its words, unless it is an address."""
    text = " ".join(searchable(phrase).split())
    match quantities(text, language):
        case [only] if only.text == text and (only.value.exact or _DIGIT.search(text)):
            return only.value
    return None


def _gives(wanted: Value, found: Quantity) -> bool:
    given = found.value
    if wanted.unit == "number":
        is_amount = given.dimension not in ("date", "time") and bool(_DIGIT.search(found.text))
        return is_amount and compare(wanted, given) is Match.SAME
    is_alike = not found.vague and wanted.dimension == given.dimension and wanted.bases <= given.bases
    return is_alike and compare(wanted, given) is Match.SAME
