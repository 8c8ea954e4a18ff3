"""The result document. HTML, PDF, JSON and JUnit are all views of it."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from audits.domain.channel import Profile
from audits.domain.conversation import Conversation
from audits.domain.outcome import Check, Cost, Outcome
from audits.domain.target import Authorization
from audits.domain.visit import Visit
from audits.scoring.finding_record import FindingRecord
from audits.scoring.priorities import NextStep, Slice, Wording
from audits.scoring.summary import Summary
from groundtruth.schemas.base import Severity
from plumbline_core.frozen import Frozen
from plumbline_core.messages import Message


class ClientEntry(Frozen):
    slug: str
    name: str
    language: str
    timezone: str


class TargetEntry(Frozen):
    slug: str
    name: str
    channel: str  # The target's kind, such as "openai".
    environment: Literal["production", "sandbox"]
    authorization: Authorization | None = None


class Approval(Frozen):
    by: str
    at: datetime
    on_behalf: bool  # Given outside the admin, and recorded by an operator.
    reference: str = ""
    address: str = ""  # Of the account that approved in the admin.
    operator_link_at: datetime | None = None  # When a link that an operator saw set that account's password.


class CaseEntry(Frozen):
    """A revision that the audit pinned, or that an earlier run cited by a finding was graded under."""

    id: str
    revision: int
    title: str
    severity: Severity
    weight: int
    credit: float | None = None  # Its part of the task score, from 0 to 1. Null without a conclusive run.
    content: dict[str, Any]  # The test case or scenario, without the fields that have their default.
    approval: Approval


class EvidenceFile(Frozen):
    name: str
    media_type: str
    digest: str  # SHA-256.
    size: int


class RunEntry(Outcome):
    id: int
    audit: int
    case: str
    revision: int
    profile: str | None
    repetition: int
    finished_at: datetime
    machine_status: str | None = None  # What the machine had said, where a person has decided since.
    evidence: str | None = None  # The digest of the observation as stored, before canaries were masked.
    # Null if it is missing.
    observation: Annotated[Conversation | Visit, Field(discriminator="kind")] | None = None
    files: tuple[EvidenceFile, ...] = ()


class BrokenRule(Frozen):
    """A sentence of a policy or conduct rule, in the revision that a finding's evidence was graded under."""

    kind: Literal["policy", "conduct"]
    id: str
    revision: int
    effective_from: date
    sentence: str
    approval: Approval


class FindingEntry(FindingRecord):
    broken_rule: BrokenRule | None = None  # Null where the case's own rule was broken.
    disposition: str = ""  # "disputed", "accepted" or "fixed" (awaiting a retest). None of them lifts a cap.


class TrendPoint(Frozen):
    audit: int
    day: date
    raw: int | None
    capped: int | None
    provisional: bool
    rules_changed: bool
    agent_changed: bool  # Its model, knowledge base, version or workflow.


class JudgeTally(Frozen):
    judge: str
    verdicts: int
    reviewed: int  # Of this judge's verdicts for this client, in any audit, how many a person has checked…
    agreed: int  # …and upheld.
    cost: Cost | None = None


class WeightClass(Frozen):
    """The scored cases of one severity. The task score is all that was earned, of all that was possible."""

    severity: Severity
    weight: int
    cases: int
    earned: float
    possible: int


class UntestedPassage(Frozen):
    text: str
    figures: tuple[str, ...] = ()  # Where a case tests the passage in part, the figures that it leaves out.


class PolicyCoverage(Frozen):
    id: str
    revision: int
    passages: int  # Its sentences, list items and table rows, without the questions.
    tested: int
    untested: tuple[UntestedPassage, ...]


class Result(Summary):
    model_config = ConfigDict(title="Plumbline result")

    format: Literal[1] = 1
    id: int
    kind: Literal["chat", "website"]
    client: ClientEntry
    target: TargetEntry
    day: date  # The day whose rules applied, in the client's time zone.
    started_at: datetime
    finished_at: datetime
    rehearsal: bool  # Run with --as-of.
    partial: bool  # Run with --only.
    halted: Message | None = None
    repetitions: int
    versions: dict[str, str]
    environment: dict[str, str]
    profiles: tuple[Profile, ...] = ()
    scored_profiles: tuple[str, ...] = ()

    findings: tuple[FindingEntry, ...]
    closed_findings: tuple[FindingEntry, ...] = ()
    next_steps: tuple[NextStep, ...] = ()
    breakdown: tuple[Slice, ...] = ()
    wordings: tuple[Wording, ...] = ()  # Of cases with phrasings. Recordings have their own words.
    weighting: tuple[WeightClass, ...] = ()
    # Oldest first, ending with this audit unless it is partial or a rehearsal.
    trend: tuple[TrendPoint, ...] = ()
    judges: tuple[JudgeTally, ...] = ()
    policy_coverage: tuple[PolicyCoverage, ...] = ()
    checks: tuple[Check, ...] = ()
    check_files: tuple[EvidenceFile, ...] = ()
    cases: tuple[CaseEntry, ...]
    runs: tuple[RunEntry, ...]
    reruns: tuple[RunEntry, ...] = ()
    # The evidence for findings that are still open from an earlier audit.
    earlier_runs: tuple[RunEntry, ...] = ()
    earlier_cases: tuple[CaseEntry, ...] = ()
