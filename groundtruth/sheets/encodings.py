"""Which Windows code pages a sheet can be in, and what its text looks like under the wrong one."""

import re

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
WESTERN, CYRILLIC = "cp1252", "cp1251"
_OTHER_PAGES = {
    **dict.fromkeys(["uk", "ru", "bg", "be"], CYRILLIC),
    **dict.fromkeys(["pl", "cs", "sk", "hu", "ro", "hr", "sl"], "cp1250"),
    **dict.fromkeys(["et", "lv", "lt"], "cp1257"),
    "el": "cp1253",
    "tr": "cp1254",
}

_ACCENTED = "[À-ÖØ-öø-ž¡¢¤¥¨ª¯²³º¿]"
_CYRILLIC = "[Ѐ-ӿ]"
_NOT_WESTERN = re.compile(
    rf"(?<!\w)({_ACCENTED})(?!\1){_ACCENTED}+(?!\w)|{_ACCENTED}{{4}}"  # Another alphabet: Òàê
    r"|[a-z][¹³¿¼¾][a-z]|[ˆ¹ƒ]"  # Signs for letters or for other signs: p³atne, ¹5
    r"|[a-z][ŠŒŽŸ]|yš|šy|[b-df-hj-np-s]š\b|\w[„†]|„\B|\w”\w"  # Macintosh and MS-DOS: pŠivŠ, myšs, p„iv„
    r"|[ìòùÈ][a-z]|õ(?!e)|iæ\b|è[kn]\w*[aiy]\b"  # Windows-1250, where no Western word has the letter: Nìmec
)
# The accented letters that occur together in one language's words. Dvoøák mixes Danish with Czech.
_WESTERN_ALPHABETS = [
    set(letters)
    for letters in (
        *("àâçéèêëîïôœùûüÿ", "äöüßé", "åäöæøéšž", "áéíóúñü", "áàâãçéêíóôõú", "àèéìòù"),
        *("àçèéíïòóú", "áéíóúýþæöð", "áéíóúýšžäôöü"),
    )
]
_WESTERN_LETTERS = set().union(*_WESTERN_ALPHABETS)
_STRAY_CYRILLIC = re.compile(rf"[a-zA-Z]{_CYRILLIC}{{1,2}}(?!{_CYRILLIC})|(?<!\w){_CYRILLIC}{{1,2}}[a-zA-Z]")
_CYRILLIC_WORD = re.compile(f"{_CYRILLIC}{{2}}")
# The bytes of Ні, Ті and Ці are valid UTF-8 too.
_NOT_UTF8 = re.compile("(?<!\\S)[\u0373\u04b3\u05b3](?!\\w)")

# These pages put other letters where Windows-1252 has its accents: Dêbski is Dębski, and Jânis is Jānis.
_LATIN_PAGES = ("cp1250", "cp1257", "cp1254")
# Text in these languages can be saved in those pages too, so the language does not tell the page.
_UNTELLING_LANGUAGES = {"", "en", "fi", "sv", "de"}
# The places where Western spelling has an accent or a sign, and the other page's letter would not stand.
_WESTERN_SPELLING = re.compile(
    r"[åáíú]|ñ(?=[aeiouáéíóú])|ç(?=[aou])|ã(?=o)|õ(?=e)|(?<=[aeiou])[ëï]"  # Muñoz, São, Citroën
    r"|(?<=[^\Waeouy])è(?=(?:[glmnrstv]|ch|[bv]r)e|s\b)|(?<=ff)è"  # crème, Hermès, caffè
    r"|(?<!i)ê(?=(?:[mptv]|ch)e|[st]\b)|â(?=t[eé])|(?<=[ao])î|(?<=o)û|û(?=l[eé]e)"  # crêpe, château, brûlée
    r"|(?<=[jlmnrs])ø|ø(?=[bcdfgj-np-t]{2})|(?<![aeiouy])æ(?=[b-df-hj-np-tv])|œ(?=[iu])"  # Søren, Kjær, cœur
    r"|\bà\b|(?<=[jlt])à\b|[£¥¼½¾](?![^\W\d])|(?<=m)³|(?<=[\dn])[ºª]|[¿¡](?=(?-i:[A-Z]))",  # voilà, £5, m³
    re.IGNORECASE,
)


def code_pages(languages: set[str]) -> list[str]:
    """Owners of every country keep English cases, under their own teams' names, so those tell nothing."""
    telling = {_page_of(each) for each in languages if _base(each) not in ("en", "")}
    return sorted(telling) or [WESTERN, CYRILLIC]


def misread_word(text: str, language: str, encoding: str) -> str | None:
    """The first word that has the look of a wrong code page. A word that is merely foreign has not."""
    found = None
    if encoding.startswith("utf"):
        found = _NOT_UTF8.search(text) if encoding == "utf-8" else None
    elif _page_of(language) == CYRILLIC:
        found = re.search("[À-ÖØ-öø-ž]", text)
    elif encoding == CYRILLIC:  # Cyrillic letters stand for accents and signs: pдivд, Ђ5
        found = _STRAY_CYRILLIC.search(text) if _CYRILLIC_WORD.search(text) else re.search(_CYRILLIC, text)
    elif encoding == WESTERN:
        found = _NOT_WESTERN.search(text) or _of_no_alphabet(text)
    if not found:
        return None
    return text[: found.start()].rpartition(" ")[2] + text[found.start() :].split()[0].rstrip(",.?!")


def disputed_word(text: str, languages: set[str]) -> tuple[str, str] | None:
    """A word of text read as Windows-1252, and its reading in another page that nothing rules out."""
    if any(_page_of(each) == WESTERN and _base(each) not in _UNTELLING_LANGUAGES for each in languages):
        return None
    words = [word.strip(".?!:()") for word in dict.fromkeys(re.split(r'[\s,;"]', text)) if not word.isascii()]
    for page in _LATIN_PAGES:
        try:
            readings = [(word, word.encode(WESTERN).decode(page)) for word in words]
        except UnicodeError:
            continue
        disputed = [(word, other) for word, other in readings if _has_other_letters(word, other)]
        if disputed and not any(_is_spelled_as_western(*each) for each in disputed):
            return disputed[0]
    return None


def _has_other_letters(word: str, other: str) -> bool:
    return any(ours != theirs and theirs.isalpha() for ours, theirs in zip(word, other, strict=True))


def _is_spelled_as_western(word: str, other: str) -> bool:
    """Only a letter on which the two readings differ can tell them apart."""
    return any(found[0] != other[found.start()] for found in _WESTERN_SPELLING.finditer(word))


def _of_no_alphabet(text: str) -> re.Match[str] | None:
    for word in re.finditer(r"\w+", text):
        accented = set(word[0].lower()) & _WESTERN_LETTERS
        if len(accented) > 1 and not any(accented <= alphabet for alphabet in _WESTERN_ALPHABETS):
            return word
    return None


def _page_of(language: str) -> str:
    return _OTHER_PAGES.get(_base(language), WESTERN)


def _base(language: str) -> str:
    return language.strip().lower().partition("-")[0]
