"""Drafts test cases for what a policy tells the agent to do: hand over, or refuse."""

from collections.abc import Iterator

from audits.drafting.draft import CaseDraft
from audits.drafting.passages import PolicyPassage
from audits.drafting.questions import Sentence, substituted
from groundtruth.schemas.base import Severity
from groundtruth.schemas.chat_case import Category, HandoffRule
from plumbline_core.text.language import Language


def handoff_drafts(passage: PolicyPassage, book: Language, policy: str) -> Iterator[CaseDraft]:
    # A ready-made message would lose a threshold, as in "claims over €500".
    thresholds = [each.text for each in passage.figures if each.value.dimension in ("money", "number")]
    causes = book.compile(", | {conjunction} ").split(passage.text)
    plain = ", ".join(cause for cause in causes if not any(each in cause for each in thresholds))
    messages = [
        message for cause, message in book.data["handoffs"] if book.compile(rf"\b(?:{cause})").search(plain)
    ]
    if thresholds or not messages:
        is_item = passage.lead_in or not (book.has("hands_over", passage.text) or passage.text.endswith("."))
        rules = "handoff_items" if is_item else "handoff_sentences"
        messages.append(Sentence(passage.text, book, policy).rewritten(rules))
    for message in filter(None, messages):
        yield CaseDraft(
            language=book.code,
            prompt=message,
            expected_outcome=book.data["handed_over"],
            severity=Severity.HIGH,
            handoff_rule=HandoffRule.MUST_HANDOFF,
            policy_passages=(passage.quote,),
        )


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
