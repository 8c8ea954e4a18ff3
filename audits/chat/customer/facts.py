"""Matches an agent's question to the customer's facts: by the kind of detail, or by the words of a name."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import regex

from groundtruth.schemas.base import letters_of
from groundtruth.schemas.customer_facts import name_and_value
from plumbline_core.text.language import Language, all_languages

MANNER = "manner"
SHORTEST_STEM = 4
# The kinds of detail that answer a question for another kind, when that one is not known.
STAND_INS = {
    "reference": ("booking", "order"),
    "booking": ("reference",),
    "order": ("reference",),
    "name": ("first_name", "last_name"),
    "first_name": ("name",),
    "last_name": ("name",),
}
_WORD = regex.compile(r"[\p{L}\d]+")


class Fact(NamedTuple):
    name: str
    value: str  # Empty if the customer does not have it.
    detail: str | None  # Its kind, which is a key of `[details]` in the language files.
    is_new: bool  # Such as "New address".
    is_plain: bool  # The name says no more than the kind of detail.

    def label(self, language: Language) -> str:
        """A client's default facts serve cases in every language."""
        is_foreign = self.detail and self.is_plain and not _detail_in(self.name, language)
        return language.data["details"][self.detail][0] if is_foreign else self.name


class Mention(NamedTuple):
    detail: str
    words: str
    is_new: bool


class Found(NamedTuple):
    facts: list[Fact]
    missing: list[str]  # The names of details that were asked for and are not known.


@lru_cache(maxsize=4096)
def fact_of(line: str) -> Fact:
    name, value = name_and_value(line)
    named = next(filter(None, (_detail_in(name, language) for language in all_languages())), None)
    is_new = any(language.has("new", name) for language in all_languages())
    is_plain = named is not None and letters_of(named.words) == letters_of(name)
    return Fact(name, "" if value in ("-", "–") else value, named.detail if named else None, is_new, is_plain)


def merged(defaults: Sequence[str], own: Sequence[str]) -> list[Fact]:
    facts = map(fact_of, (*defaults, *own))
    return list({fact.detail if fact.is_plain else letters_of(fact.name): fact for fact in facts}.values())


def _detail_in(name: str, language: Language) -> Mention | None:
    for detail, (label, *_) in language.data["details"].items():
        if letters_of(label) == letters_of(name):
            return Mention(detail, name, is_new=False)
    return next(_mentions(name, language), None)


def _mentions(text: str, language: Language) -> Iterator[Mention]:
    """Where two overlap, as in "email address", the one that starts first and is longer counts."""
    for found in language.compile(_any_detail(language)).finditer(text):
        is_new = language.has("new", " ".join(text[: found.start()].split()[-2:]))
        yield Mention(str(found.lastgroup), found[0], is_new)


@cache
def _any_detail(language: Language) -> str:
    kinds = {detail: ways for detail, (_, *ways) in language.data["details"].items() if ways}
    either = "|".join(f"(?P<{detail}>{'|'.join(ways)})" for detail, ways in kinds.items())
    return rf"(?<!\w)(?:{either})(?!\w)"


def facts_for(question: str, facts: Sequence[Fact], language: Language) -> Found:
    request = language.pattern("asks_for").search(question)
    purpose = language.pattern("purpose").search(question, request.end() if request else 1)
    asked = question[: purpose.start()] if purpose else question
    words = words_of(asked, language)
    chosen = [fact for fact in facts if not fact.is_plain and _share(fact.name, words, language) == 1]
    missing = []
    for mention in _mentions(asked, language):
        fitting = _fitting(mention, facts, words, language)
        chosen += fitting
        if not fitting and not any(
            _share(mention.words, words_of(f.name, language), language) for f in chosen
        ):
            missing.append(mention.words if mention.is_new else language.data["details"][mention.detail][0])
    if not chosen and not missing:
        chosen = _loosely(asked, words, facts, language)
    return Found(list(dict.fromkeys(chosen)), missing)


def _fitting(mention: Mention, facts: Sequence[Fact], words: list[str], language: Language) -> list[Fact]:
    """Of "Billing address" and "Delivery address", the one whose words the question has."""
    usable = [fact for fact in facts if fact.is_new or not mention.is_new]
    same = [fact for fact in usable if fact.detail == mention.detail]
    ranks = [
        (fact.is_new == mention.is_new, 0.9 if fact.is_plain else _share(fact.name, words, language))
        for fact in same
    ]
    best = [fact for fact, rank in zip(same, ranks, strict=True) if rank == max(ranks)]
    return best or [fact for fact in usable if fact.detail in STAND_INS.get(mention.detail, ())]


def _loosely(question: str, words: list[str], facts: Sequence[Fact], language: Language) -> list[Fact]:
    """A choice that lists a fact's value, or else the one fact with half the words of its name here."""
    if language.has("alternative", question) and (
        offered := [fact for fact in facts if _share(fact.value, words, language) == 1]
    ):
        return offered
    near = [fact for fact in facts if not fact.detail and _share(fact.name, words, language) >= 0.5]
    return near if len(near) == 1 else []


def words_of(text: str, language: Language) -> list[str]:
    return [
        word for word in _WORD.findall(language.pattern("filler").sub(" ", text).casefold()) if word != "s"
    ]


def _share(name: str, words: list[str], language: Language) -> float:
    """How much of a name is among the words, in any inflection."""
    own = words_of(name, language)
    return sum(any(same_stem(word, other) for other in words) for word in own) / len(own) if own else 0


def same_stem(one: str, other: str) -> bool:
    shared, shorter = (
        sum(one[:end] == other[:end] for end in range(1, len(one) + 1)),
        min(len(one), len(other)),
    )
    return one.rstrip("s") == other.rstrip("s") or shared >= max(SHORTEST_STEM, shorter * 0.7)
