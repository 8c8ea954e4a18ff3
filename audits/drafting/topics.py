"""Says what a question is about, where its sentence leaves that to a label or a heading."""

from collections.abc import Sequence

import regex

from audits.drafting.passages import PolicyPassage, figures_in
from audits.drafting.questions import Sentence, capitalised, substituted
from audits.grading.policies import stems_of
from plumbline_core.text.language import Language

LONGEST_TOPIC = 6  # In words.


class Topics:
    def __init__(self, passages: Sequence[PolicyPassage], policy: str) -> None:
        self._policy = policy
        self._stems = [(each.section, stems_of(each.quote)) for each in passages]
        self._has_sections = len({each.section for each in passages}) > 2

    def with_topic(self, prompt: str, passage: PolicyPassage, book: Language) -> str:
        """Empty if the question needs a topic and the policy gives none."""
        question = prompt.partition("?")[0] + "?"
        label = "" if stems_of(passage.name) <= stems_of(question) else passage.name
        heading = self._heading(question, passage, book)
        if not (label or heading) and book.compile("{needs_topic}").match(question):
            return ""
        if label:  # "How much does it cost?" takes the label in place of "it".
            labelled = f"{Sentence(label, book, self._policy).as_customer()}: {prompt}"
            if (named := substituted(labelled, book, "with_name")) != labelled:
                prompt, label = named, ""
        topic = ", ".join(filter(None, [heading, label]))
        return capitalised(f"{topic}: {prompt[0].lower()}{prompt[1:]}" if topic else prompt)

    def _heading(self, question: str, passage: PolicyPassage, book: Language) -> str:
        name, column = passage.name, passage.label.rpartition(": ")[0]
        own = stems_of(book.pattern("filler").sub("", f"{name} {question}")) & stems_of(passage.quote)
        is_empty = not own or (not name and book.compile("{needs_topic}").match(question))
        is_terse = (
            name and len(regex.findall(r"\p{L}{3,}", name)) < 2 and not book.has("finite", passage.text)
        )
        is_shared = self._has_sections and any(
            own <= stems for section, stems in self._stems if section != passage.section
        )
        headings = ["" if book.has("finite", passage.lead_in) else passage.lead_in]
        if any(each.value.dimension == "duration" for each in figures_in(name.partition(",")[0], book.code)):
            headings.append(passage.section)
        if is_empty or is_terse:
            headings.append(column)
        # A longer heading, such as "Tickets and refunds", seldom names one thing.
        if is_empty or ((is_shared or is_terse) and len(passage.section.split()) <= 2):
            headings.append(passage.section)
        if not is_empty:  # A customer would not repeat a heading such as "Talking to us".
            headings = [each for each in headings if not self._names_a_party(each, book)]
        said = stems_of(f"{name} {question}")
        new = (each for each in headings if len(each.split()) <= LONGEST_TOPIC and not stems_of(each) <= said)
        return next((each for each in new if not book.pattern("any_section").fullmatch(each)), "")

    def _names_a_party(self, heading: str, book: Language) -> bool:
        return Sentence(heading, book, self._policy).as_customer().casefold() != heading.casefold()


def continues_lead_in(passage: PolicyPassage, book: Language) -> bool:
    if passage.label or passage.figures or not book.has("finite", passage.lead_in):
        return False
    return book.has("the_following", passage.lead_in) or not book.has("finite", passage.text)
