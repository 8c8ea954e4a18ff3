"""Raised digits, which would otherwise join the figure before them: "5¹ €" must not be read as "51 €"."""

import re

import regex

from plumbline_core.text.normalise import BEFORE_CENTS, as_decimals

RAISED, LOWERED = "\ue000", "\ue001"  # The readers put these around raised text.
_RAISED_CENTS = regex.compile(rf"{BEFORE_CENTS}{RAISED}[.,]?(\d\d){LOWERED}")
_POWER = re.compile(rf"(?<![^\W\d])([ckd]?m|ft|[ск]?м){RAISED}([23]){LOWERED}")
# A raised number before a slash is the top of a fraction, and stays.
_FOOTNOTE_MARK = re.compile(rf"{RAISED}[\s[(]*\d[\d\s,)\]]*{LOWERED}(?![/⁄]\d)")


def without_footnote_marks(text: str) -> str:
    """Raised cents and the powers of units are kept. So is a footnote's own text."""
    text = _RAISED_CENTS.sub(as_decimals, text)
    text = _POWER.sub(lambda unit: unit[1] + {"2": "²", "3": "³"}[unit[2]], text)
    return _FOOTNOTE_MARK.sub("", text).replace(RAISED, "").replace(LOWERED, "")
