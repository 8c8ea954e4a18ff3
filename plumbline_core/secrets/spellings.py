"""Finds a text again after an address, JSON, HTML or YAML has escaped it."""

import re
from contextlib import suppress
from functools import cached_property, lru_cache
from html.entities import html5

# Older sites encode a form in their page's code page.
_FORM_ENCODINGS = ("utf-8", "cp1252", "cp1251")
_SHORT_ESCAPES = {" ": r"\+", "'": "''", "\n": r"\\+n|%0[dD]%0[aA]", "\r": r"\\+r", "\t": r"\\+t"}


class Spellings:
    """Each character may be escaped or not, since PHP, .NET and browsers each escape different ones."""

    def __init__(self, text: str, *, whole_word: bool = False) -> None:
        self._text, self._whole_word = text, whole_word
        # Every spelling has this part, and looking for it first is far quicker.
        self._plain_part = max(re.findall("[A-Za-z0-9]+", text), key=len, default="")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """It is slow to compile, and most of a site's cookies and tokens never turn up in any text."""
        pattern = "".join(map(_character, self._text))
        if self._whole_word:
            pattern = rf"(?:(?<![^\W_])|(?<=%[0-9A-F]{{2}})){pattern}(?![^\W_])"
        return re.compile(pattern)

    def found_in(self, text: str) -> list[str]:
        return self._pattern.findall(text) if self._plain_part in text else []

    def replace(self, text: str, mark: str) -> tuple[str, int]:
        """The text with `mark` in place of each spelling, and how many there were."""
        return self._pattern.subn(lambda _: mark, text) if self._plain_part in text else (text, 0)


@lru_cache(maxsize=1024)
def _character(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    code, units = ord(character), character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    coded = ["".join(rf"\\+u{unit}" for unit in units), f"&#0*{code};", f"&#x0*{code:x};"]
    for encoding in _FORM_ENCODINGS:
        with suppress(UnicodeEncodeError):
            coded.append("".join(f"%(?:25)?{byte:02x}" for byte in character.encode(encoding)))
    named = [f"&{name}" for name, meaning in html5.items() if meaning == character and name.endswith(";")]
    short = [_SHORT_ESCAPES[character]] if character in _SHORT_ESCAPES else []
    # The character itself comes last, or "&" would match only the start of "&amp;".
    plain = rf"\\{{0,7}}{re.escape(character)}"
    return "(?:" + "|".join([f"(?i:{'|'.join(dict.fromkeys(coded))})", *named, *short, plain]) + ")"
