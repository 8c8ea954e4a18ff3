"""Finds what an agent's reply asks of the customer."""

from enum import Enum, auto
from typing import NamedTuple

from audits.grading.language.segments import Statement, statements
from plumbline_core.text.language import Language

LONGEST_READ = 4000  # Characters, from the end of the reply.
QUESTION_MARKS = ("?", "？", "؟")
BRIEF_CHARACTERS = 160  # A reply is brief if it says no more than this beside its questions.


class Kind(Enum):
    DETAIL = auto()  # The agent cannot go on without it.
    OPTIONAL_DETAIL = auto()  # "If you give me your order number, I can check it for you."
    # It asks only if it names a known detail: "An order number is required", or a question far from the end.
    MENTION = auto()
    CONSENT = auto()  # "Shall I cancel it?", and also "If you want to cancel, give me your order number."


class Question(NamedTuple):
    text: str
    kind: Kind


class Asking(NamedTuple):
    questions: list[Question]
    is_empty: bool = False  # Beside its questions, the reply has a few words and no figure.
    awaits: bool = False  # The reply is brief, or says that its answer depends on the customer's.

    def of(self, *kinds: Kind) -> list[str]:
        return [each.text for each in self.questions if each.kind in kinds]


def read_questions(reply: str, language: Language) -> Asking:
    tail = reply[-LONGEST_READ:]
    # Most replies ask nothing, and cutting them into sentences is slow.
    if not any(mark in tail for mark in QUESTION_MARKS) and not (
        any(language.has(name, tail) for name in ("asks_for", "asks_consent", "is_needed"))
    ):
        return Asking([])
    said = statements(tail, language)
    kinds = [_kind(each, said[place + 1 :], language) for place, each in enumerate(said)]
    told = " ".join(each.text for each, kind in zip(said, kinds, strict=True) if not kind)
    return Asking(
        [Question(each.text, kind) for each, kind in zip(said, kinds, strict=True) if kind],
        is_empty=len(told) <= BRIEF_CHARACTERS / 2 and not any(map(str.isdigit, told)),
        awaits=len(told) <= BRIEF_CHARACTERS or language.has("depends", tail),
    )


def _is_question(text: str) -> bool:
    return text.rstrip("\"'”») 🙂😊").endswith(QUESTION_MARKS)


def _kind(statement: Statement, following: list[Statement], language: Language) -> Kind | None:
    kind, text = _kind_by_wording(statement, following, language), statement.text
    is_idle = kind and language.has("idle_question", text) and not _requests_first(text, language)
    return None if is_idle else kind


def _kind_by_wording(statement: Statement, following: list[Statement], language: Language) -> Kind | None:
    text = statement.text
    is_question, is_request = _is_question(text), language.has("asks_for", text)
    if language.has("asks_consent", text) or (is_request and language.has("wish", text)):
        return Kind.CONSENT
    if is_question and language.has("offer", text) and not is_request:
        is_choice = language.has("alternative", text) or language.has("question_word", text)
        return Kind.DETAIL if is_choice else Kind.CONSENT
    if is_request and not is_question:
        # A list of steps tells the customer what to do somewhere else.
        is_step = statement.heading and not language.has("asks_for", statement.heading)
        if is_step or language.has("elsewhere", text) or language.has("warning", text):
            return None
        return Kind.OPTIONAL_DETAIL if language.has("condition", text) else Kind.DETAIL
    if statement.heading and (lead_in := _kind(Statement("", statement.heading), [], language)):
        return lead_in if lead_in is not Kind.CONSENT else None
    if not is_question:
        is_hint = language.has("is_needed", text) and not language.has("elsewhere", text)
        return Kind.MENTION if is_hint and not statement.heading and len(following) < 2 else None
    answers = [each for each in following if not (each.heading or _is_question(each.text))]
    is_heading = len(answers) > 1 and not (is_request or statement.heading)
    return Kind.MENTION if is_heading else Kind.DETAIL


def _requests_first(text: str, language: Language) -> bool:
    """ "Give me your name, and I'll answer any other questions" asks; "Could you rephrase?" does not."""
    request, idle = (language.pattern(name).search(text) for name in ("asks_for", "idle_question"))
    return bool(request and idle and len(text[request.end() : idle.start()].split()) > 3)
