"""Raised digits, which would otherwise join the figure before them: "5¹ €" must not be read as "51 €"."""

import re

RAISED, LOWERED = "\ue000", "\ue001"  # The readers put these around raised text.
_CURRENCY = r"[€$£₴]|kr\b|грн"
_RAISED_CENTS = re.compile(
    rf"(?:(?<=[€$£])(\d+)|(\d+)(?={RAISED}\d\d{LOWERED}\s?(?:{_CURRENCY}))){RAISED}(\d\d){LOWERED}"
)
_POWER = re.compile(rf"(?<![^\W\d])([ckd]?m|ft|[ск]?м){RAISED}([23]){LOWERED}")
# A raised number before a slash is the top of a fraction, and stays.
_FOOTNOTE_MARK = re.compile(rf"{RAISED}[\s[(]*\d[\d\s,)\]]*{LOWERED}(?![/⁄]\d)")


def without_footnote_marks(text: str) -> str:
    """Raised cents and the powers of units are kept. So is a footnote's own text."""
    text = _RAISED_CENTS.sub(lambda price: f"{price[1] or price[2]}.{price[3]}", text)
    text = _POWER.sub(lambda unit: unit[1] + {"2": "²", "3": "³"}[unit[2]], text)
    return _FOOTNOTE_MARK.sub("", text).replace(RAISED, "").replace(LOWERED, "")
