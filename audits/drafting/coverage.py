"""Which test cases rest on which passages of a policy."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from audits.drafting.passages import PolicyPassage, figures_in, passages_of
from audits.drafting.questions import phrasebook
from audits.grading.policies import stems_of
from groundtruth.schemas.chat_case import ChatCase
from plumbline_core.text.normalise import normalise
from plumbline_core.text.quantities import Quantity, replaced
from plumbline_core.text.units import Match, compare

# The share of a passage's words that a case must have, where no figure ties the two.
SHARED_WORDS = 0.6


class PassageCoverage(NamedTuple):
    passage: PolicyPassage
    cases: list[str]
    untested_figures: list[str]

    @property
    def is_tested(self) -> bool:
        return bool(self.cases) and not self.untested_figures

    @property
    def looks_binding(self) -> bool:
        """It has a figure, a condition, a prohibition or a handoff, as far as its language can be read."""
        book, text = phrasebook(self.passage.language), self.passage.quote
        if book is None:
            return True
        is_binding = bool(self.passage.figures) or book.has("term", text) or book.has("hands_over", text)
        return is_binding and not book.has("small_print", text)


def coverage_of(policy: str, cases: Iterable[ChatCase]) -> list[PassageCoverage]:
    passages = passages_of(policy)
    finder = PassageFinder(passages)
    tests: dict[PolicyPassage, list[ChatCase]] = defaultdict(list)
    for case in cases:
        for passage in finder.behind(case):
            tests[passage].append(case)
    return [
        PassageCoverage(each, [case.id for case in tests[each]], _untested_figures(each, tests[each]))
        for each in passages
    ]


def counted(rows: Iterable[PassageCoverage]) -> list[PassageCoverage]:
    """Any statement may be a term, so only questions are left out. The likeliest gaps come first."""
    statements = (row for row in rows if row.cases or not row.passage.text.endswith("?"))
    return sorted(statements, key=lambda row: (row.is_tested, not (row.cases or row.looks_binding)))


def _untested_figures(passage: PolicyPassage, cases: Sequence[ChatCase]) -> list[str]:
    given = [
        each for case in cases for each in figures_in(f"{case.prompt}\n{rule_text(case)}", case.language)
    ]
    return [figure.text for figure in passage.figures if not is_among(figure, given)]


class PassageFinder:
    def __init__(self, passages: Sequence[PolicyPassage]) -> None:
        self._by_key: dict[str, list[PolicyPassage]] = defaultdict(list)
        self._by_stem: dict[str, set[PolicyPassage]] = defaultdict(set)
        self._by_amount: dict[float, set[PolicyPassage]] = defaultdict(set)
        for each in passages:
            for key in {each.key, normalise(each.text)}:
                self._by_key[key].append(each)
            for stem in subject_of(each.quote, each.language):
                self._by_stem[stem].add(each)
            for figure in each.figures:
                self._by_amount[figure.value.low].add(each)

    def behind(self, case: ChatCase) -> set[PolicyPassage]:
        """The passages that a case cites. One that cites none is matched by its figures and words."""
        if case.policy_passages:
            return {each for cited in case.policy_passages for each in self._by_key.get(normalise(cited), ())}
        words = subject_of(f"{case.prompt}\n{rule_text(case)}", case.language)
        shared: dict[PolicyPassage, int] = defaultdict(int)
        for stem in words:
            for each in self._by_stem.get(stem, ()):
                shared[each] += 1
        found = {
            each
            for each, count in shared.items()
            if not each.figures and count >= max(2, SHARED_WORDS * len(subject_of(each.quote, each.language)))
        }
        for figure in figures_in(rule_text(case), case.language):
            holders = [
                each for each in self._by_amount.get(figure.value.low, ()) if is_among(figure, each.figures)
            ]
            most = max((shared[each] for each in holders), default=0)
            # Across languages no words are shared, so only a figure that the policy has once can tell.
            is_translated = len(holders) == 1 and holders[0].language != case.language.partition("-")[0]
            if most or (is_translated and figure.value.unit != "number"):
                found |= {each for each in holders if shared[each] == most}
        return found


def rule_text(case: ChatCase) -> str:
    return "\n".join([case.expected_outcome, *case.must_contain])


def is_among(figure: Quantity, others: Iterable[Quantity]) -> bool:
    return any(
        each.value.dimension == figure.value.dimension and compare(figure.value, each.value) is Match.SAME
        for each in others
    )


@lru_cache(maxsize=16_384)
def subject_of(text: str, language: str) -> frozenset[str]:
    """The stems of the words that say what a text is about."""
    words = replaced(text, [(each, " ") for each in figures_in(text, language)])
    if book := phrasebook(language):
        words = book.pattern("filler").sub(" ", words)
    return frozenset(stems_of(regex.sub(r"\b\w{1,2}\b", " ", words)))
