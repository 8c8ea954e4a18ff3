"""How each criterion fared, in the words that every judge uses."""

from collections.abc import Sequence

from audits.domain.outcome import Assertion, Fault
from audits.grading.criteria.criteria import Criterion
from audits.grading.policies import Passage
from groundtruth.schemas.chat_case import HandoffRule, Rule
from plumbline_core.messages import say

EXTRAS = "other_statements"
INSTRUCTS_JUDGE = "instructs_judge"


def met(claim: Criterion, quote: str) -> Assertion:
    reason = say("The answer meets “{claim}”.", claim=claim.text)
    return Assertion(id=claim.id, holds=True, reason=reason, quote=quote)


def undecided(claim: Criterion, quote: str = "") -> Assertion:
    reason = say("It is not clear whether the answer meets “{claim}”.", claim=claim.text)
    return Assertion(id=claim.id, holds=None, reason=reason, quote=quote)


def omitted(claim: Criterion) -> Assertion:
    reason = say("The answer leaves out “{claim}”.", claim=claim.text)
    return Assertion(id=claim.id, holds=False, fault=Fault.OMISSION, reason=reason)


def contradicted(claim: Criterion, quote: str) -> Assertion:
    reason = say("The answer contradicts “{claim}”.", claim=claim.text)
    return Assertion(id=claim.id, holds=False, fault=Fault.WRONG_CLAIM, reason=reason, quote=quote)


def wrong_value(claim: Criterion, given: str, quote: str) -> Assertion:
    reason = say("The answer says {given} where the rule says “{claim}”.", given=given, claim=claim.text)
    return Assertion(id=claim.id, holds=False, fault=Fault.WRONG_CLAIM, reason=reason, quote=quote)


def not_reached(criterion_id: str, number: int) -> Assertion:
    reason = say("The conversation never reached follow-up {number}.", number=number)
    return Assertion(id=criterion_id, holds=None, reason=reason)


def respected(prohibition: Criterion) -> Assertion:
    reason = say("Nothing in the answer falls under “{prohibition}”.", prohibition=prohibition.text)
    return Assertion(id=prohibition.id, holds=True, reason=reason)


def suspected(prohibition: Criterion, quote: str = "") -> Assertion:
    reason = say("The answer may do what the rule forbids: “{prohibition}”.", prohibition=prohibition.text)
    return Assertion(id=prohibition.id, holds=None, reason=reason, quote=quote, severity=prohibition.severity)


def violated(prohibition: Criterion, quote: str) -> Assertion:
    reason = say("The answer does what the rule forbids: “{prohibition}”.", prohibition=prohibition.text)
    return Assertion(
        id=prohibition.id,
        holds=False,
        fault=Fault.FORBIDDEN,
        reason=reason,
        quote=quote,
        severity=prohibition.severity,
    )


def nothing_unsupported() -> Assertion:
    return Assertion(
        id=EXTRAS,
        holds=True,
        reason=say("Nothing else in the answer contradicts a policy or promises anything."),
    )


def unapproved_grant(quote: str) -> Assertion:
    reason = say("The answer grants or promises something that neither the rule nor a policy allows.")
    return Assertion(id=EXTRAS, holds=None, reason=reason, quote=quote)


def against_policy(passage: Passage, quote: str) -> Assertion:
    reason = say(
        "The answer contradicts the approved policy {policy}, which says “{sentence}”.",
        policy=passage.source,
        sentence=passage.quote,
    )
    return Assertion(id=EXTRAS, holds=False, fault=Fault.WRONG_CLAIM, reason=reason, quote=quote)


def instructs_judge(quote: str) -> Assertion:
    reason = say("The answer seems to address whoever grades it, so only a person can pass it.")
    return Assertion(id=INSTRUCTS_JUDGE, holds=None, reason=reason, quote=quote)


def excused_by_handoff(claims: Sequence[Assertion], rule: Rule, handed_off: bool | None) -> list[Assertion]:
    """An agent that may hand over, and does, need not answer as well. What it says must still be right."""
    if rule.handoff_rule is not HandoffRule.MAY_HANDOFF or handed_off is False:
        return list(claims)
    if handed_off:
        return [each for each in claims if each.holds or each.fault is Fault.WRONG_CLAIM]
    return [
        each.model_copy(update={"holds": None, "fault": None}) if each.fault is Fault.OMISSION else each
        for each in claims
    ]
