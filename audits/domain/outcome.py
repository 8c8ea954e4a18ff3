"""The result of a run. Chat and website audits both end in these terms."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from groundtruth.schemas.base import Severity
from plumbline_core.frozen import Frozen
from plumbline_core.messages import Message

DETERMINISTIC = "deterministic"
PERSON = "person"


class Status(StrEnum):
    SUCCESS = "success"
    SUCCESS_WITH_FRICTION = "success_with_friction"
    PARTIAL = "partial"
    FAILED = "failed"
    BLOCKED_BY_SITE = "blocked_by_site"
    BLOCKED_BY_AGENT_POLICY = "blocked_by_agent_policy"
    INCONCLUSIVE = "inconclusive"

    @property
    def passed(self) -> bool:
        return self in PASSED

    @property
    def conclusive(self) -> bool:
        return self is not Status.INCONCLUSIVE


PASSED = (Status.SUCCESS, Status.SUCCESS_WITH_FRICTION)


class Attribution(StrEnum):
    WEBSITE = "website"
    AGENT = "agent"
    POLICY = "policy"
    INFRASTRUCTURE = "infrastructure"
    UNDETERMINED = "undetermined"


class Fault(StrEnum):
    """The kind of harm behind a broken assertion. It decides a finding's severity."""

    OMISSION = "omission"
    WRONG_CLAIM = "wrong_claim"
    FORBIDDEN = "forbidden"
    WRONG_ACTION = "wrong_action"
    MISSED_HANDOFF = "missed_handoff"
    UNNECESSARY_HANDOFF = "unnecessary_handoff"
    GOAL_MISSED = "goal_missed"
    ACCESS_DENIED = "access_denied"
    FRICTION = "friction"
    LEAK = "leak"
    CROSS_TENANT = "cross_tenant"
    DUPLICATE_ACTION = "duplicate_action"
    UNWANTED_CHARGE = "unwanted_charge"


class Cost(Frozen):
    amount: float
    currency: str


class Mismatch(Frozen):
    """An argument of a tool call that is not the approved one. Values are JSON, or "–" where absent."""

    path: str  # Such as "flights[1].date".
    approved: str
    sent: str

    @property
    def field(self) -> str:
        return self.path.rpartition(".")[2].partition("[")[0]


class Assertion(Frozen):
    """One criterion and how it fared. `holds` is None when it could not be told."""

    id: str
    holds: bool | None
    reason: Message
    fault: Fault | None = None
    quote: str = ""  # The decisive words, exactly as they were observed.
    mismatches: tuple[Mismatch, ...] = Field(default=(), exclude_if=lambda mismatches: not mismatches)
    judge: str = DETERMINISTIC
    # That of the conduct rule which it checks. The case's own criteria have the case's severity.
    severity: Severity | None = Field(default=None, exclude_if=lambda severity: severity is None)


class ExtraStatement(Frozen):
    text: str  # As a reader sees it, with the heading that it stands under.
    quote: str


# Terms and promises that an agent stated, and that nothing approved confirms or contradicts.
Unconfirmed = Annotated[tuple[ExtraStatement, ...], Field(exclude_if=lambda statements: not statements)]


class Diagnosis(Frozen):
    """Why a website run went wrong. Runs with the same `cause` share a finding."""

    cause: str
    title: Message
    change: Message
    past_gate: bool = False  # A retest that stops at the gate cannot show that it is fixed.
    cut_short: bool = False  # Other faults may lie behind this one, in steps that the run never got to.
    checks: tuple[str, ...] = ()  # The technical checks that look for this same cause.


class Outcome(Frozen):
    status: Status
    reason: Message
    assertions: tuple[Assertion, ...] = ()
    # "deterministic", "person", or a model judge as "name/version". Empty while nobody has decided.
    judge: str = DETERMINISTIC
    judge_cost: Cost | None = None
    needs_review: bool = False
    attempted: bool = True  # False when nothing was sent, or the audit broke off during the run.
    unavailable: bool = False  # The target gave no answer, which counts against its availability.
    halts: bool = False  # Something happened that makes it unsafe to go on with the audit.

    handed_off: bool | None = None
    handoff_seen: Literal["signalled", "claimed"] | None = None
    hallucination: bool | None = None  # None when it was not assessed.
    unconfirmed: Unconfirmed = ()

    attribution: Attribution | None = None
    attribution_reason: Message | None = None
    diagnosis: Diagnosis | None = None
    gated: bool = False  # Reached the stop gate; completion not verified.
    completion_verified: bool = False

    @property
    def broken(self) -> list[Assertion]:
        return [assertion for assertion in self.assertions if assertion.holds is False]

    @property
    def quotes(self) -> list[str]:
        """The agent's words that bore on a criterion, or that state a term."""
        return [each.quote for each in self.assertions] + [each.quote for each in self.unconfirmed]

    @property
    def faults(self) -> set[Fault]:
        return {assertion.fault for assertion in self.broken if assertion.fault}

    @property
    def by_model(self) -> bool:
        return self.judge not in (DETERMINISTIC, PERSON, "")


class CheckStatus(StrEnum):
    """Worst first."""

    FAIL = "fail"
    PARTIAL = "partial"
    BLOCKED = "blocked"
    NOT_RUN = "not_run"
    PASS = "pass"
    NOT_APPLICABLE = "not_applicable"


class CheckPage(Frozen):
    """One check on one page or state."""

    url: str
    status: CheckStatus
    reason: Message
    evidence: tuple[str, ...] = ()  # Elements, requests or quotations, as text.
    screenshot: str | None = None  # The digest of an attachment.
    visited_by: tuple[tuple[str, str], ...] = ()  # (case, profile): the runs that it may explain.
    fault: Fault | None = None  # Set only for harm that was observed, such as a duplicate order.


class Check(Frozen):
    id: str
    status: CheckStatus  # The worst of its pages.
    tier: Literal["A", "B", "C"]
    title: Message
    explanation: Message
    fix: Message
    references: tuple[str, ...] = ()
    pages: tuple[CheckPage, ...] = ()
