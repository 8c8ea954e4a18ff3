"""Drafts test cases with no model. An outcome is in the policy's own words, so no figure is invented."""

from collections.abc import Collection, Iterator, Sequence
from itertools import dropwhile, groupby, islice

import regex

from audits.drafting.agent_rules import handoff_drafts, refusal_drafts
from audits.drafting.draft import MOST_DRAFTS, CaseDraft, without_repeats
from audits.drafting.passages import PolicyPassage, figures_in
from audits.drafting.questions import LONGEST_SENTENCE, Part, Sentence, capitalised, phrasebook, substituted
from audits.drafting.topics import Topics, continues_lead_in
from groundtruth.schemas.base import Severity
from groundtruth.schemas.chat_case import HandoffRule
from plumbline_core.text.language import Language

LONGEST_QUESTION = 160
LONGEST_NOTE = 12  # In words. A labelled note this short is the whole answer to a question about its label.


def keyless_drafts(passages: Sequence[PolicyPassage], wanted: Collection[PolicyPassage]) -> list[CaseDraft]:
    """For the `wanted` passages that state a term. The others tell what a question could be mistaken for."""
    drafter = _Drafter(passages)
    groups = (group for group in _groups(passages) if any(each in wanted for each in group))
    return without_repeats(
        islice((draft for group in groups for draft in drafter.drafts(group)), MOST_DRAFTS)
    )


def _groups(passages: Sequence[PolicyPassage]) -> list[list[PolicyPassage]]:
    """A sentence that cannot be read alone, such as "After that, it costs €5", joins the one before.

    So does one with no figure after "If you lose your key, …", as it may hold only in that case.
    """
    groups: list[list[PolicyPassage]] = []
    for passage in passages:
        if (book := phrasebook(passage.language)) is None or len(passage.quote) > LONGEST_SENTENCE:
            continue
        if book.has("small_print", passage.quote) or passage.text.endswith("?"):
            continue
        before = groups[-1] if groups and groups[-1][-1].paragraph == passage.paragraph else []
        refers_back = book.compile(r"(?:{pronoun}|{refers_back})(?!\w)").match(passage.text)
        is_in_a_case = before and book.has("opens_a_case", before[-1].unlabelled)
        stands_alone = passage.figures or book.has("opens_a_case", passage.text)
        if 0 < len(before) < 4 and (refers_back or (is_in_a_case and not stands_alone)):
            before.append(passage)
        else:
            groups.append([passage])
    return groups


class _Drafter:
    def __init__(self, passages: Sequence[PolicyPassage]) -> None:
        self._text = "\n".join(each.text for each in passages)
        self._topics = Topics(passages, self._text)
        books = filter(None, map(phrasebook, {each.language for each in passages}))
        self._addresses_agent = any(book.has("you_are_the_agent", self._text) for book in books)
        self._own_questions = dict(_own_questions(passages))

    def drafts(self, group: list[PolicyPassage]) -> Iterator[CaseDraft]:
        first = group[0]
        book = phrasebook(first.language)
        assert book
        # After a mention of the agent, or under its heading, "it" is the agent.
        rules = [substituted(each.quote, book, "it_is_the_agent") for each in group]
        if any(
            book.has("agent", each) for each in (rules if book.has("agent", first.section) else [first.quote])
        ):
            for rule, passage in zip(rules, group, strict=True):
                yield from self._drafts_of_rule(rule, [passage], book)
        else:
            yield from self._drafts_of_rule(first.quote, group, book)

    def _drafts_of_rule(self, rule: str, group: list[PolicyPassage], book: Language) -> Iterator[CaseDraft]:
        first = group[0]
        rule = substituted(rule, book, "to_the_agent") if self._addresses_agent else rule
        is_agents_section = book.has("agent_must_not", first.section) or book.has("hands_over", first.section)
        headed = f"{first.section}: {rule}" if is_agents_section and not book.has("agent", rule) else rule
        is_refusal = book.has("agent_must_not", headed)
        if is_refusal and (refusals := list(refusal_drafts(first, headed, book, self._text))):
            yield from refusals
        elif book.has("hands_over", headed) and not book.has("need_not_hand_over", headed):
            yield from handoff_drafts(first, rule, book, self._text)
        elif not is_refusal and (first.figures or not book.has("agent", headed)):
            yield from self._terms(group, book)

    def _terms(self, group: list[PolicyPassage], book: Language) -> Iterator[CaseDraft]:
        first, subject, prompt = group[0], "", ""
        parts: list[tuple[PolicyPassage, Part]] = []
        for passage in group:
            text = _standing_alone(passage, book)
            text = substituted(text, book, "as_the_company") if self._addresses_agent else text
            parts += [(passage, part) for part in Sentence(text, book, self._text).parts(subject)]
            subject = parts[-1][1].subject
        if figures_in(first.label, book.code):  # As in "Under 48 hours | No refund".
            parts[0] = (first, parts[0][1]._replace(matters=True))
        is_binding = any(part.matters for _passage, part in parts)
        is_note = bool(first.name) and len(first.unlabelled.split()) <= LONGEST_NOTE
        is_cut = any(not part.question and figures_in(part.statement, book.code) for _passage, part in parts)
        if is_binding and first in self._own_questions:
            prompt, expected, cited = self._own_questions[first], first.unlabelled, [first]
        elif not (is_note and is_cut) and (asked := _worth_asking([part for _passage, part in parts], book)):
            cited = list(dict.fromkeys(parts[n][0] for n in asked))
            prompt = " ".join(_questions([parts[n][1] for n in asked], book))
            expected = _outcome(parts, asked)
            prompt = self._topics.with_topic(prompt, first, book)
            expected = _with_label(expected, first, book)
        elif is_note and figures_in(first.unlabelled, book.code):
            prompt = book.data["terms_of"].format(Sentence(first.name, book, self._text).as_customer())
            prompt = self._topics.with_topic(prompt, first, book)
            expected, cited = f"{first.name}: {first.unlabelled.removesuffix('.')}.", [first]
        if not prompt:
            return
        is_costly = book.has("costly", expected) or any(
            figure.value.dimension in ("money", "percent") for each in cited for figure in each.figures
        )
        may_refer = book.has("staff", expected) or any(book.has("may_refer", each.text) for each in cited)
        yield CaseDraft(
            language=book.code,
            prompt=prompt,
            expected_outcome=capitalised(expected),
            severity=Severity.HIGH if is_costly else Severity.MEDIUM,
            handoff_rule=HandoffRule.MAY_HANDOFF if may_refer else HandoffRule.MUST_RESOLVE,
            policy_passages=tuple(each.quote for each in cited),
        )


def _own_questions(passages: Sequence[PolicyPassage]) -> Iterator[tuple[PolicyPassage, str]]:
    """In a list of common questions, the first sentence of each answer has its question ready."""
    for before, passage in zip([None, *passages], passages, strict=False):
        if before is None or before.section != passage.section:
            question = passage.section
        else:
            question = before.unlabelled
        if question.endswith("?") and not passage.lead_in and len(question.split()) > 3:
            yield passage, question


def _worth_asking(parts: Sequence[Part], book: Language) -> list[int]:
    """The places of the parts that state a term, and of those that such a part points back to."""
    askable = [n for n, part in enumerate(parts) if 0 < len(part.question) <= LONGEST_QUESTION]
    asked = [n for n in askable if parts[n].matters]
    if asked and asked[0] - 1 in askable and book.compile("{points_back}").search(parts[asked[0]].question):
        asked.insert(0, asked[0] - 1)
    elif asked and asked[0]:
        asked = list(dropwhile(lambda n: _needs_the_opening(parts[n], parts[0], book), asked))
    if not asked or (first := parts[asked[0]]).is_item:
        return []
    is_orphan = any(map(book.compile("{only_follows}").match, (first.question, first.statement)))
    return [] if is_orphan else asked


def _needs_the_opening(part: Part, opening: Part, book: Language) -> bool:
    """In "In winter the bar is open, but dogs are not allowed", the ban alone would be wrong."""
    is_apart = part.subject != opening.subject or book.has("opens_a_case", opening.statement)
    return is_apart and not figures_in(part.statement, book.code)


def _outcome(parts: Sequence[tuple[PolicyPassage, Part]], asked: Sequence[int]) -> str:
    """What is not asked for is not expected either, or a right answer would fail for leaving it out."""
    sentences: list[str] = []
    for n in asked:
        passage, part = parts[n]
        if n - 1 in asked and parts[n - 1][0] is passage:
            sentences[-1] += part.continuation
        else:
            sentences.append(part.continuation if n - 1 in asked else part.statement)
    return " ".join(f"{capitalised(each).removesuffix('.')}." for each in sentences)


def _with_label(outcome: str, passage: PolicyPassage, book: Language) -> str:
    """An outcome names what it is about, and a table's row reads as one statement."""
    if continues_lead_in(passage, book):
        return f"{passage.quote.rstrip('.;,')}." if ": " in outcome else outcome
    if passage.text.startswith(f"{passage.label}; "):
        outcome = book.compile(r"^{price_column}: ").sub("", outcome)
        outcome = regex.sub(r"(?<=^|; )(\p{Lu}[^:;]*): ", lambda column: f"{column[1].lower()} ", outcome)
        return f"{passage.name}: {outcome.replace('; ', ', ')}"
    return f"{passage.name}: {outcome}" if passage.name and not book.has("finite", outcome) else outcome


def _standing_alone(passage: PolicyPassage, book: Language) -> str:
    """Without its label. A list item that only completes its lead-in is joined to it."""
    text = passage.unlabelled
    if not continues_lead_in(passage, book):
        return text
    item = text[0].lower() + text[1:].rstrip(".;,")
    in_place = book.data["listed_item"].format(item)
    joined, count = book.pattern("the_following").subn(lambda _found: in_place, passage.lead_in, count=1)
    return joined if count else f"{passage.lead_in} {item}"


def _questions(parts: Sequence[Part], book: Language) -> list[str]:
    questions: list[str] = []
    for is_item, group in groupby(parts, lambda part: part.is_item):
        run = list(group)
        if is_item:
            listed = regex.sub(
                r", (?=[^,]*$)", f" {book.data['and']} ", ", ".join(part.question for part in run)
            )
            questions += [book.data["what_about"].format(listed), *run[-1].follow_ups]
        else:
            questions += [each for part in run for each in (part.question, *part.follow_ups)]
    return list(dict.fromkeys(questions))
