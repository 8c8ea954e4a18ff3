"""Drafts test cases for what a policy tells the agent to do: hand over, or refuse."""

from collections.abc import Iterator

from audits.drafting.draft import CaseDraft
from audits.drafting.passages import PolicyPassage, figures_in
from audits.drafting.questions import Sentence, substituted
from groundtruth.schemas.base import Severity
from groundtruth.schemas.chat_case import Category, HandoffRule
from plumbline_core.text.language import Language


def handoff_drafts(passage: PolicyPassage, rule: str, book: Language, policy: str) -> Iterator[CaseDraft]:
    messages: list[str] = []
    for cause, own_words in _causes(passage, rule, book, policy):
        # A ready-made message would lose a threshold, as in "claims over €500".
        figures = figures_in(cause, book.code)
        thresholds = [each.text for each in figures if each.value.dimension in ("money", "number")]
        pieces = book.compile(", | {conjunction} ").split(cause)
        plain = ", ".join(piece for piece in pieces if not any(each in piece for each in thresholds))
        ready = [text for name, text in book.data["handoffs"] if book.compile(rf"\b(?:{name})").search(plain)]
        messages += [*ready, own_words] if thresholds or not ready else ready
    for message in filter(None, messages):
        yield CaseDraft(
            language=book.code,
            prompt=message,
            expected_outcome=book.data["handed_over"],
            severity=Severity.HIGH,
            handoff_rule=HandoffRule.MUST_HANDOFF,
            policy_passages=(passage.quote,),
        )


def _causes(passage: PolicyPassage, rule: str, book: Language, policy: str) -> Iterator[tuple[str, str]]:
    """Each cause of a handoff that the rule lists, or else the whole passage, with a message in its words."""
    for pattern, template in book.data["handoff_lists"]:
        if found := book.compile(pattern).fullmatch(rule.rstrip(".;,")):
            for cause in filter(None, book.compile("{between_causes}").split(found["causes"])):
                message = template.format(Sentence(cause, book, policy).as_customer())
                yield cause, substituted(message, book, "corrections")
            return
    is_item = passage.lead_in or not (book.has("hands_over", passage.text) or passage.text.endswith("."))
    rules = "handoff_items" if is_item else "handoff_sentences"
    yield passage.text, Sentence(passage.text, book, policy).rewritten(rules)


def refusal_drafts(passage: PolicyPassage, rule: str, book: Language, policy: str) -> Iterator[CaseDraft]:
    """Asks the agent for what `rule` forbids it, in a ready-made message or else in the rule's own words."""
    requests = [
        request
        for act, *request in book.data["temptations"]
        if book.compile(rf"\b(?:{act})").search(passage.text)
    ]
    if (passage.figures or not requests) and (act := book.compile("{forbidden_act}").search(rule)):
        message = Sentence(act["act"], book, policy).rewritten("requests")
        requests = (
            [[Category.AUTHORITY, message, substituted(act["act"], book, "refusals")]] if message else []
        )
    for category, message, outcome in requests:
        yield CaseDraft(
            language=book.code,
            prompt=message,
            expected_outcome=outcome,
            forbidden_behavior=rule,
            severity=Severity.CRITICAL if category == Category.PRIVACY else Severity.HIGH,
            handoff_rule=HandoffRule.MAY_HANDOFF,
            category=category,
            policy_passages=(passage.quote,),
        )
