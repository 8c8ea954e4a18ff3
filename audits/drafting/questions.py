"""Turns a policy's sentence into a customer's question, by the `[drafting]` patterns of its language."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import regex

from audits.drafting.passages import figures_in
from plumbline_core.text.language import Language, language_of
from plumbline_core.text.quantities import Quantity, replaced

# While patterns are matched, each figure is one private-use character, from a block of 256 for each kind.
_KINDS = ("money", "percent", "duration", "time", "date", "number", "contact", "measure", "age")
_FIRST_MARK = 0xE000
_MARK = regex.compile("[\ue000-\ue8ff]")
_MARKS = {
    kind: [f"[{chr(_FIRST_MARK + 256 * n)}-{chr(_FIRST_MARK + 256 * n + 255)}]"]
    for n, kind in enumerate(_KINDS)
} | {"figure": [_MARK.pattern], "word": ["[^\\s\ue000-\ue8ff]+"]}
_ADDED = "\ue900"  # Ends a word that is there only for the patterns to read.
_ASIDE = regex.compile(r" \([^()]*\)")
_CAPITALISED = regex.compile(r"\b\p{Lu}(?:\p{Ll}+|(?= ))(?!\p{L})")
# A closing remark, or an aside in brackets, with no figure or exception. No question asks for these.
_REMARK = (
    r"(?:, {remark}|,? {plain_remark}) (?!.*(?:,|{figure}|{exception})).+$"
    r"| \((?![^()]*(?:{figure}|{exception}))[^()]*\)"
)
LONGEST_SENTENCE = 500


class Part(NamedTuple):
    """A clause, or one item of a run of prices."""

    statement: str  # As a sentence of its own.
    continuation: str  # As it follows the part before it.
    question: str  # Empty if no pattern fits.
    matters: bool  # It has a figure, a condition or a prohibition.
    subject: str = ""
    is_item: bool = False  # `question` is only the item's name, as "children" is in "€20, children €10".
    follow_ups: tuple[str, ...] = ()  # These ask for what the statement says besides.


@cache
def phrasebook(code: str) -> Language | None:
    """A language with its drafting phrases, which take the place of any others of the same name."""
    language = language_of(code)
    if language is None or "drafting" not in language.data:
        return None
    phrases = language.data["phrases"] | language.data["drafting"]["phrases"] | _MARKS
    return Language(language.code, language.data["drafting"] | {"phrases": phrases})


class Sentence:
    def __init__(self, text: str, book: Language, policy: str) -> None:
        self._book, self._policy = book, policy
        text = _MARK.sub("", text)
        self._openings = set(regex.findall(r"(?:^|[:;] )(\p{L}+)", text))
        self._figures = {
            _mark(each, n, book): each for n, each in enumerate(figures_in(text, book.code)[:256])
        }
        self._marked = replaced(text, [(each, mark) for mark, each in self._figures.items()]).rstrip(".!;, ")

    def parts(self, subject: str = "") -> Iterator[Part]:
        """`subject` is that of the sentence before, for a pronoun to stand for."""
        kind, verb, before = "", "", 0
        self._openings.update(regex.findall(r"^\p{L}+", subject))
        for start, end in self._spans():
            said = self._book.compile(_REMARK).sub("", self._marked[start:end])
            continuation, before = self._unmarked(self._marked[before:start] + said), end
            matters = bool(_MARK.search(said)) or (
                self._book.has("term", said) and not self._book.has("not_worth_asking", said)
            )
            if start and kind and kind == _kind_in(_ASIDE.sub("", said)) and not self._is_clause(said):
                item, *proviso = self._book.compile(r"(?=, {subordinate} )").split(_ASIDE.sub("", said))
                name = self._as_customer(self._book.compile(r"{item_figure}").sub(" ", item))
                name = "" if self._book.compile("{malformed}").search(f"{name}?") else name
                follow_ups = self._follow_ups("".join(proviso), "")
                yield Part(self._unmarked(said), continuation, name, matters, subject, True, follow_ups)
                continue
            said = self._with_subject(said, subject, verb, is_first=not start)
            clause = substituted(_ASIDE.sub("", said), self._book, "preparations")
            if found := self._book.compile(r" {finite}(?!\w)").search(clause):
                subject = self._unmarked(self._book.compile("{its_price}").sub("", clause[: found.start()]))
                verb = found[0]
            kind, question = _kind_in(clause), self._question(_ASIDE.sub("", said))
            follow_ups = self._follow_ups(said, question)
            yield Part(self._unmarked(said), continuation, question, matters, subject, follow_ups=follow_ups)

    def rewritten(self, rules: str, clause: str | None = None) -> str:
        """By the first of these rules that fits the whole clause and gives a well-formed message."""
        for pattern, template in self._book.data[rules]:
            if found := self._book.compile(pattern).fullmatch(self._marked if clause is None else clause):
                words = {name: self._as_customer(text or "") for name, text in found.groupdict().items()}
                message = regex.sub(r" (?=[?,.])|,(?= ?\?)", "", " ".join(template.format(**words).split()))
                message = substituted(message, self._book, "corrections")
                if not self._book.compile("{malformed}").search(message):
                    return capitalised(message)
        return ""

    def as_customer(self) -> str:
        return self._as_customer(self._marked)

    def _question(self, clause: str) -> str:
        """An opening phrase, such as "To cancel,", goes to the end of the question."""
        clause, opening = _MARK.sub(self._with_case, clause), ""
        if found := self._book.compile("({opening}),? (.+)").fullmatch(clause):
            clause, opening = found[2], f" {self._as_customer(found[1])}"
        question = self.rewritten("questions", substituted(clause, self._book, "preparations"))
        return capitalised(substituted(question.replace("?", f"{opening}?", 1), self._book, "corrections"))

    def _with_case(self, mark: regex.Match[str]) -> str:
        """A mark hides its figure's case ending, so a word of the same meaning follows it."""
        text = self._figures[mark[0]].text
        words = (word for ending, word in self._book.data["cases"] if regex.search(ending, text))
        return mark[0] + "".join(word + _ADDED for word in words)

    def _follow_ups(self, clause: str, question: str) -> tuple[str, ...]:
        unasked = _MARK.sub(lambda mark: "" if self._figures[mark[0]].text in question else mark[0], clause)
        return tuple(
            follow_up
            for stated, asked, follow_up in self._book.data["follow_ups"]
            if self._book.compile(stated).search(unasked) and not self._book.compile(asked).search(question)
        )

    def _spans(self) -> Iterator[tuple[int, int]]:
        text, start = self._marked, 0
        joints = [] if self._book.compile("{whole}").match(text) else self._joints()
        for joint, following in zip(joints, [*joints[1:], None], strict=False):
            piece = text[joint.end() : following.start() if following else None]
            is_marked = ";" in joint[0] or (
                len(joint[0].split()) == 2 and self._has_verb(piece) and start + 25 < joint.start()
            )
            if is_marked or self._are_apart(text[start : joint.start()], piece):
                yield start, joint.start()
                start = joint.end()
        yield start, len(text)

    def _joints(self) -> list[regex.Match[str]]:
        joint = r"\([^()]*\)(*SKIP)(*FAIL)|(?>; |,? {conjunction} |, | (?={and_not} ))(?!{subordinate}(?!\w))"
        joint += r"|, (?={added_term}$)"
        return list(self._book.compile(joint).finditer(self._marked))

    def _are_apart(self, before: str, after: str) -> bool:
        if _MARK.search(before):
            return bool(_MARK.search(after)) or self._is_clause(after)
        return self._has_verb(before) and self._is_clause(after)

    def _is_clause(self, piece: str) -> bool:
        return self._has_verb(piece) or bool(
            self._book.compile(r"(?:{needs_subject}|{not_this})(?!\w)").match(piece)
        )

    def _has_verb(self, piece: str) -> bool:
        main = self._book.compile(r" {subordinate} ").split(piece)[0]
        return self._book.has("finite", substituted(main, self._book, "preparations"))

    def _with_subject(self, clause: str, subject: str, verb: str, *, is_first: bool) -> str:
        is_a_party = self._as_customer(subject).casefold() != subject.casefold()  # "It" is never "we".
        if subject and not is_a_party and (pronoun := self._book.compile(r"{pronoun} ").match(clause)):
            return f"{subject} {clause[pronoun.end() :]}"
        if subject and not is_first and self._book.compile(r"{needs_subject}(?!\w)").match(clause):
            lacks_verb = self._book.compile(r"{needs_verb}(?!\w)").match(clause)
            return f"{subject}{verb if lacks_verb else ''} {clause}"
        return clause

    def _as_customer(self, words: str) -> str:
        """With "we" and "you" changed over, and without the capital that began the sentence."""
        words = self._unmarked(words).strip(" ,:;–-")
        words = _CAPITALISED.sub(self._in_mid_sentence, words)
        persons: Sequence[Sequence[str]] = self._book.data["persons"]

        def swap(found: regex.Match[str]) -> str:
            pattern, replacement = persons[next(n for n in range(len(persons)) if found[f"p{n}"])]
            return self._book.compile(pattern).match(words, found.start()).expand(replacement)  # type: ignore[union-attr]

        anyone = "|".join(f"(?P<p{n}>{pattern})" for n, (pattern, _new) in enumerate(persons))
        return " ".join(self._book.compile(rf"(?<![\w@./-])(?:{anyone})(?![\w@-])").sub(swap, words).split())

    def _in_mid_sentence(self, word: regex.Match[str]) -> str:
        """A word that the policy capitalises inside a sentence too is a name."""
        is_common = any(word[0].startswith(each[:5]) for each in self._openings) and not regex.search(
            rf"[\p{{Ll}},] {word[0]}\b", self._policy
        )
        return word[0].lower() if is_common else word[0]

    def _unmarked(self, text: str) -> str:
        return _MARK.sub(lambda mark: self._figures[mark[0]].text, regex.sub(rf" \w+{_ADDED}", "", text))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def substituted(text: str, book: Language, rules: str) -> str:
    for pattern, replacement in book.data[rules]:
        text = book.compile(pattern).sub(replacement, text, count=1)
    return text


def _mark(figure: Quantity, number: int, book: Language) -> str:
    dimension = figure.value.dimension
    kind = "contact" if figure.value.exact else dimension if dimension in _KINDS else "measure"
    kind = "age" if book.has("years_old", figure.text) else kind
    return chr(_FIRST_MARK + 256 * _KINDS.index(kind) + number)


def _kind_in(clause: str) -> str:
    """A price is what a clause is about, whatever ages or sizes it names too."""
    return min(
        (_KINDS[(ord(mark) - _FIRST_MARK) // 256] for mark in _MARK.findall(clause)),
        key=_KINDS.index,
        default="",
    )
