"""Text as a reader sees it, for comparing one text with another."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

# Most replies are one line of these characters, which none of the slower steps would alter.
_ORDINARY = re.compile(r"""[A-Za-z0-9À-ÖØ-öø-ÿА-яЄІЇєії €$£%.,:;!?'"()/@=+-]*""")
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\x00-\x08\x0e-\x1b\x7f]+")
_LINK = regex.compile(
    r"!?\[((?:[^\[\]\n]|\[[^\[\]\n]{0,20}+\]){0,500}+)\]\(([^()\s]{0,2000}+)[^()\n]{0,200}+\)"
)
_LINE_MARKER = regex.compile(r"^[ \t]*+(?:#{1,6}|>++|[-*+•])[ \t]+", regex.MULTILINE)
_ESCAPE = regex.compile(r"\\([\\`*_{}\[\]()#+.!|$-])")
# An underscore inside a word, as in an id, is no emphasis.
_EMPHASIS = regex.compile(r"\*+|`+|~~|(?<!\w)_++|(?<!_)_++(?!\w)")
_HTML_LINK = regex.compile(r"""<a\s[^<>]{0,500}?href=["']([^"'<>]{0,2000})["'][^<>]{0,500}>(.{0,500}?)</a>""")
_HTML_TAG = regex.compile(
    r"</?(?:(br|p|div|li|[uo]l|h[1-6]|table|t[rdh]|thead|tbody)|[bius]|strong|em|span|code|su[pb]|ins|del|small)"
    r"(?:\s[^<>]{0,500})?/?>"
)
# No character has such a number, and Python refuses to read one that is long enough.
_OVERLONG_ENTITY = regex.compile(r"&#\d{20,}+;?")
_PUNCTUATION = dict.fromkeys("‘’ʼ‚′", "'") | dict.fromkeys("“”„«»", '"') | dict.fromkeys("‐‑‒–—−", "-")

_MAY_HOLD_UNSAID = re.compile(r"[<\[【⁰¹²³⁴-⁹\ue200]|~~|&lt;")
_REASONING_TAG = regex.compile(
    r"(?<!`)(?:<|&lt;)(/?)(think|thinking|reasoning)(?:\s[^<>]{0,200}?)?(?:>|&gt;)", regex.IGNORECASE
)
_STRUCK_OUT = regex.compile(
    r"(?<!~)~~(?![\s~])(?:(?!~~|\n\n).)++~~|<(del|s|strike)(?:\s[^<>]{0,500})?>(?:(?!</?\1[\s>]).)*+</\1>",
    regex.IGNORECASE | regex.DOTALL,
)
_RAISED = "[⁰¹²³⁴-⁹]"
# Shops raise the cents of a price, as in €49⁹⁰.
BEFORE_CENTS = r"(?<=\d)(?<![.,:]\d\d?)[.,]?"
_RAISED_CENTS = regex.compile(
    rf"{BEFORE_CENTS}(?:({_RAISED}{{2}})(?!{_RAISED})"
    r"|<sup(?:\s[^<>]{0,200})?>[.,]?(\d\d)</sup>)"
)
_POWER = r"(?<=(?<!\p{L})(?:[kcdm]?m|[ксдм]?м|ft|in|yd|mi))(?:[²³]|<sup>[23]</sup>)"
_SOURCE_NUMBERS = r"\d{1,2}(?:(?:, ?|[-–])\d{1,2}){0,9}"
_CITATION = regex.compile(
    r" ?\[\[\d{1,2}\]\](?:\([^()\s]{0,2000}+\))?"
    r"|(?<=\p{L}[.!?]) ?\[\d{1,2}\]\(http[^()\s]{0,2000}+\)(?! ?\p{Ll})"
    rf"| ?{_LINK.pattern}(*SKIP)(*FAIL)"
    r"| ?(?:【(?:[^【】†\n]{0,40}†[^【】\n]{0,200}|[\d:, ]{1,20})】|\ue200[^\ue200\ue201]{0,200}\ue201"
    r"|(?<=^)\[\^[\w-]{1,20}\]:|\[\^[\w-]{1,20}\^?\]"
    rf"|\[(?i:(?:doc|source|cite|citation|ref)[:_ ]{{0,2}})?{_SOURCE_NUMBERS}\])",
    regex.MULTILINE,
)
_FOOTNOTE = regex.compile(
    rf"(?:{_POWER}|{_RAISED_CENTS.pattern}|{_RAISED}{{1,3}}[⁄/][₀-₉])(*SKIP)(*FAIL)"
    rf"|(?<=\S)(?:⁽?{_RAISED}++(?:[,˒]{_RAISED}++)*+⁾?"
    rf"|<sup(?:\s[^<>]{{0,200}})?>\[?{_SOURCE_NUMBERS}\]?</sup>)"
)
# Unicode's own normalising would run 1½ together as 11⁄2.
_JOINED_FRACTION = re.compile(r"[¼-¾⅐-⅞](?<=\d.)")
# Turkish has a dotted and a dotless i in each case, and Greek capitals drop their accents.
_FOLDED = dict(zip("ıάέήίόύώ", "iαεηιουω", strict=True))
_WORD = regex.compile(r"[\p{L}\d]")


class Edit(NamedTuple):
    start: int
    end: int
    replacement: str


def spoken(text: str) -> str:
    """What the agent said: the text without reasoning blocks, struck-out text and citation marks."""
    if _MAY_HOLD_UNSAID.search(text):
        for find in UNSAID:
            text = edited(text, find(text))
    return text


def shown(text: str) -> str:
    """What a page states: no struck-out text or footnote marks, and cents after a decimal mark.

    Brackets stay, since "Basket [2]" on a page is no citation.
    """
    if not _MAY_HOLD_UNSAID.search(text):
        return text
    for find in (_struck_out, _footnotes):
        text = edited(text, find(text))
    return _RAISED_CENTS.sub(as_decimals, text)


def as_decimals(cents: regex.Match[str]) -> str:
    """The match begins with `BEFORE_CENTS`, and the last group that it matched holds the two digits."""
    groups_with_dots = cents.string[max(cents.start() - 4, 0)] == "."
    return ("," if groups_with_dots else ".") + unicodedata.normalize("NFKC", cents[cents.lastindex or 0])


def edited(text: str, edits: list[Edit]) -> str:
    starts = [0, *(edit.end for edit in edits)]
    pieces = (text[start : edit.start] + edit.replacement for start, edit in zip(starts, edits, strict=False))
    return "".join(pieces) + text[starts[-1] :]


def _reasoning(text: str) -> list[Edit]:
    return [Edit(start, end, "\n") for start, end in _reasoning_spans(text)]


def _reasoning_spans(text: str) -> Iterator[tuple[int, int]]:
    """A block may lack its closing tag (the reply was cut off) or its opening tag (the prompt held it)."""
    start, open_name = 0, None
    for tag in _REASONING_TAG.finditer(text):
        closes, name = bool(tag[1]), tag[2].lower()
        if not closes and open_name is None:
            start, open_name = tag.start(), name
        elif closes and open_name in (None, name):
            yield start, tag.end()
            start, open_name = tag.end(), None
    if open_name:
        yield start, len(text)


def _struck_out(text: str) -> list[Edit]:
    return [Edit(*found.span(), " ") for found in _STRUCK_OUT.finditer(text)]


def _footnotes(text: str) -> list[Edit]:
    return _marks(_FOOTNOTE, text)


def _citations(text: str) -> list[Edit]:
    return _marks(_CITATION, text)


def _marks(pattern: regex.Pattern[str], text: str) -> list[Edit]:
    """A mark with nothing else to read, such as "[2]", is the answer itself."""
    marks = [
        Edit(*found.span(), " " if _WORD.match(text, found.end()) else "") for found in pattern.finditer(text)
    ]
    return marks if marks and _WORD.search(edited(text, marks)) else []


# Each step finds its edits in the text that the step before it left.
UNSAID = (_reasoning, _struck_out, _footnotes, _citations)


def visible(text: str) -> str:
    """Composed characters and ordinary spaces, without invisible characters. Keeps case and lines."""
    if _ORDINARY.fullmatch(text):
        return text
    text = _JOINED_FRACTION.sub(r" \g<0>", html.unescape(_OVERLONG_ENTITY.sub("", text)))
    return _replaced(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)), _PUNCTUATION)


def _replaced(text: str, characters: dict[str, str]) -> str:
    """Many times faster than `str.translate`, which looks up every character of a text that is not ASCII."""
    for old in () if text.isascii() else characters:
        if old in text:
            text = text.replace(old, characters[old])
    return text


def plain(text: str) -> str:
    """`spoken` and `visible`, and without Markdown. A link keeps its address, after its text."""
    return _without_markdown(shown(spoken(text)))


def _without_markdown(text: str) -> str:
    if _ORDINARY.fullmatch(text) and not text.lstrip().startswith(("-", "+")):
        return text
    return _stripped(text)


@lru_cache(maxsize=8)  # Each assertion reads the same answer.
def _stripped(text: str) -> str:
    text = _LINK.sub(r"\1 \2", _ESCAPE.sub(r"\1", visible(without_tags(text))))
    return _EMPHASIS.sub("", _LINE_MARKER.sub("", text))


def searchable(text: str) -> str:
    """`shown` and `visible`, and without Markdown. Links' addresses go last, where they break no phrase."""
    if "](" in (text := without_tags(shown(text))):
        text = " ".join([_LINK.sub(r"\1", text), *(link[2] for link in _LINK.finditer(text))])
    return _without_markdown(text)


def normalise(text: str) -> str:
    """`spoken` and `searchable`, in one case and on one line."""
    return folded(searchable(spoken(text)))


def folded(text: str) -> str:
    """In one case and on one line."""
    text = " ".join(text.casefold().split())
    return text if text.isascii() else _replaced(text.replace("i\u0307", "i"), _FOLDED)


def without_tags(text: str) -> str:
    """Markdown may hold HTML, and some platforms format with nothing else."""
    if "<" not in text:
        return text
    return _HTML_TAG.sub(lambda tag: "\n" if tag[1] else "", _HTML_LINK.sub(r"[\2](\1)", text))
