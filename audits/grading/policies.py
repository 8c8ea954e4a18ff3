"""Finds the sentences of the client's approved policies that bear on a statement."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from textwrap import wrap
from typing import NamedTuple

import regex

from audits.grading.criteria.criteria import sentences_of
from audits.grading.language.segments import statements
from groundtruth.schemas.base import Policy
from plumbline_core.text.language import language_of

STEM = 5  # So many letters of a word are compared, because endings vary.
LONGEST_PASSAGE = 600
_WORD = regex.compile(r"[\p{L}\d]+")


class Passage(NamedTuple):
    source: str  # Such as a policy's id.
    text: str
    heading: str = ""  # The headings that the text begins with. They help a judge, but are not quoted.

    @property
    def quote(self) -> str:
        return self.text.removeprefix(self.heading)


class PassageIndex:
    """Ranks passages by BM25, on the beginnings of their words."""

    def __init__(self, passages: Iterable[Passage]) -> None:
        self.passages = list(passages)
        self._holders: dict[str, list[int]] = defaultdict(list)
        stems = [stems_of(passage.text) for passage in self.passages]
        for number, each in enumerate(stems):
            for stem in each:
                self._holders[stem].append(number)
        usual = sum(map(len, stems)) / max(len(stems), 1) or 1
        self._dampers = [0.6 + 0.4 * len(each) / usual for each in stems]

    def about(self, text: str, limit: int) -> list[Passage]:
        """Best first, by the rarer words that they share with the text."""
        scores: dict[int, float] = defaultdict(float)
        for stem in sorted(stems_of(text)):
            holders = self._holders.get(stem, [])
            for number in holders:
                scores[number] += math.log(1 + len(self.passages) / len(holders)) / self._dampers[number]
        return [self.passages[number] for number in nlargest(limit, scores, key=scores.__getitem__)]


class Policies:
    def __init__(self, policies: Sequence[Policy]) -> None:
        self._policies = policies
        self._indexes: dict[str, PassageIndex] = {}

    def index(self, language: str) -> PassageIndex:
        if language not in self._indexes:
            readable = language if language_of(language) else "en"
            self._indexes[language] = PassageIndex(
                passage for policy in self._policies for passage in _passages(policy, readable)
            )
        return self._indexes[language]


def _passages(policy: Policy, language: str) -> Iterator[Passage]:
    """`sentences_of` joins a lone word to the next sentence. With no full stop, that word is a heading."""
    known = language_of(language)
    written = {each.with_heading for each in statements(policy.text, known)} if known else set()
    for sentence in sentences_of(policy.text, language):
        own = sentence
        while own not in written and (word := own.partition(" ")[0]).isalpha() and word in written:
            own = own.partition(" ")[2]
        for number, piece in enumerate(wrap(sentence, LONGEST_PASSAGE)):
            yield Passage(policy.id, piece, "" if number else sentence.removesuffix(own))


def stems_of(text: str) -> set[str]:
    return {word[:STEM] for word in _WORD.findall(text.casefold())}
