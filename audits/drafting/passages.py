"""Cuts a policy into passages: sentences, list items and table rows, each with what it stands under."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from audits.grading.criteria.figures import values_in
from audits.grading.language.segments import statements
from plumbline_core.text.language import Language, all_languages, language_of
from plumbline_core.text.normalise import normalise, plain
from plumbline_core.text.quantities import Quantity

_HEADING = regex.compile(
    r"^[ \t]*+(?:#{1,6}[ \t]++(?P<title>.++)|\*\*(?P<title>[^*\n]{1,80}+)(?<![.:])\*\*[ \t]*+$"
    r"|\*\*(?P<title>\p{L}[\p{L} ,'’-]{1,40}+)\.\*\*"
    # In plain text, a heading is a few words with no figure and no full stop, after a finished sentence.
    r"|(?<=\A|\n\n|[.!]\n)(?P<title>(?:\d{1,2}\.? )?\p{Lu}[\p{L}&,'’-]*+(?: [\p{L}&,'’-]++){0,5})[ \t]*+$)",
    regex.MULTILINE,
)
_WRAPPED = regex.compile(
    r"(?<=^[^#|\n].{38,}[^\s.:!?|])[ \t]*\n[ \t]*(?=\p{Ll}|\p{Sc}|\d++(?![.)] ))", regex.M
)
_CLAUSE_NUMBER = regex.compile(
    r"(?<=^|\n|(?:\p{Ll}{4}|\d|(?:\d|per) \p{Ll}{1,3})\. )"
    r"(?:\d{1,2}(?:\.\d{1,2})+\.?|§ ?\d+\.?|\d+ §)[ \t]+(?=\p{Lu}|\*)"
)
# A list item's name, as in "- Basic – €5 a month", reads as a label.
_DASH_AFTER_NAME = regex.compile(r"(?<=^[-*•] \**\p{Lu}[\p{L}-]*(?: [\p{L}-]+){0,3}\**) [-–—] ", regex.M)
_TITLE_NUMBER = regex.compile(r"^[\d.)§ ]+(?=\p{Lu})")
# Four or more words with a figure, as in "2 to 7 days before: no refund", are a condition and no label.
_LABEL = regex.compile(r"(?!(?=[^:]{0,99}\d)(?:[^\s:]{1,30} ){3})((?:[^\s:;.]{1,30} ){0,4}[^\s:;.]{1,30}): ")
_FIRST_CELL = regex.compile(r"([^;]{1,100}); ")
_ENGLISH = "en"
LONGEST_SAMPLE = 1500


class PolicyPassage(NamedTuple):
    text: str
    language: str
    section: str = ""
    lead_in: str = ""  # What a list item stands under, such as "These cannot be returned".
    label: str = ""  # What its paragraph begins with, as "Flex" does in "Flex: free cancellation".
    paragraph: int = 0

    @property
    def quote(self) -> str:
        """As a test case cites it."""
        own = f"{self.label}: {self.text}" if self.label and self.text == self.unlabelled else self.text
        return f"{self.lead_in}: {own}" if self.lead_in else own

    @property
    def name(self) -> str:
        """The label, without the name of a table's first column."""
        return self.label.rpartition(": ")[2]

    @property
    def unlabelled(self) -> str:
        is_first = self.text.startswith((f"{self.label}: ", f"{self.label}; "))
        return self.text[len(self.label) + 2 :] if is_first else self.text

    @property
    def key(self) -> str:
        return normalise(self.quote)

    @property
    def figures(self) -> list[Quantity]:
        return figures_in(self.text, self.language)


def reader_of(code: str) -> Language:
    """Digits, currency signs and full stops are much the same in a language that has no file."""
    language = language_of(code) or language_of(_ENGLISH)
    assert language
    return language


def figures_in(text: str, language: str) -> list[Quantity]:
    return [each for each in values_in(text, reader_of(language)) if not each.vague]


@lru_cache(maxsize=32)
def passages_of(policy: str) -> tuple[PolicyPassage, ...]:
    text = _CLAUSE_NUMBER.sub("", _DASH_AFTER_NAME.sub(": ", _WRAPPED.sub(" ", policy)))
    language = _opening_language(text)
    passages: list[PolicyPassage] = []
    for section, body in _sections(text):
        language = _language_of_section(body, language)
        passages += _passages(body, section, language, passages[-1].paragraph if passages else 0)
    return tuple(passages)


def _sections(text: str) -> Iterator[tuple[str, str]]:
    title, start = "", 0
    for heading in _HEADING.finditer(text):
        yield title, text[start : heading.start()]
        title, start = _TITLE_NUMBER.sub("", plain(heading["title"]).strip(" :#")), heading.end()
    yield title, text[start:]


def _passages(body: str, section: str, language: str, paragraph: int) -> Iterator[PolicyPassage]:
    found = statements(body, reader_of(language))
    position, label, is_run = 0, "", False
    for each, following in zip(found, [*found[1:], None], strict=False):
        start = max(body.find(each.quote, position), position)
        named = (_FIRST_CELL if "|" in each.quote else _LABEL).match(each.text)
        is_first = not position or "\n" in body[position:start]
        # In a run such as "Frames: 10 years. Fabric: 2 years.", a label covers only its own sentence.
        is_run = not is_first and (is_run or bool(label and named))
        if is_first or is_run:
            paragraph, label = paragraph + 1, named[1] if named else ""
        position = start + len(each.quote)
        if not (following and following.heading.endswith(each.text.rstrip(":"))):
            yield PolicyPassage(each.text, language, section, each.heading, label, paragraph)


def _opening_language(text: str) -> str:
    """The detector takes a second to load, so a text whose common words tell its language goes without it."""
    shares = _shares_of_common_words(text)
    if max(shares.values()) > 1 / 6:
        return max(shares, key=shares.__getitem__)
    import py3langid

    return str(py3langid.classify(text[:LONGEST_SAMPLE])[0])


def _language_of_section(body: str, before: str) -> str:
    """A policy may give its terms in several languages, one after another."""
    if len(body) < 150:
        return before
    shares = _shares_of_common_words(body)
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > 1 / 8 and shares.get(before, 1) < shares[best] / 3 else before


def _shares_of_common_words(text: str) -> dict[str, float]:
    sample = text[:LONGEST_SAMPLE]
    words = len(sample.split()) or 1
    return {each.code: len(each.pattern("common").findall(sample)) / words for each in all_languages()}
