"""How the retests of a finding went, and how far the one under way has come."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from audits.domain.outcome import PASSED, Status
from audits.models import Audit, Finding, FindingEvent, Job, Run
from audits.scoring.finding_record import FindingRecord
from plumbline_core.messages import Message

MOST_LISTED = 10
ASKING = (FindingEvent.Action.RETEST, FindingEvent.Action.FIXED)


@dataclass(frozen=True)
class RetestResult:
    """The result of a retest that left the finding open."""

    audit: int
    at: datetime
    result: Literal["failed", "awaits_review", "unanswered", "elsewhere", "unfinished"]
    record: FindingRecord  # As that audit left it.
    run: Run | None = None  # The one that explains the result.

    @property
    def reason(self) -> Message | None:
        return self.run.outcome.reason if self.run else None


def retest_results(finding: Finding) -> list[RetestResult]:
    """A retest is a partial audit of the finding's cases, or the first audit after a request or a fix."""
    audits = finding.target.audits.real()
    of_its_cases = Run.objects.filter(audit__target=finding.target_id, audit__partial=True)
    numbers = set(
        of_its_cases.filter(revision__case__key__in=_cases(finding.record)).values_list("audit", flat=True)
    )
    for asked_at in finding.events.filter(action__in=ASKING).values_list("at", flat=True):
        following = audits.filter(started_at__gt=asked_at).values_list("pk", "partial")
        numbers.update([pk for pk, partial in following[:MOST_LISTED] if not partial or pk in numbers][:1])
    return [
        _result(audit, record)
        for audit in audits.filter(pk__in=numbers).reverse()[:MOST_LISTED]
        for record in audit.summary.findings
        if record.key == finding.key and record.opened_in != audit.pk
    ]


def retest_job(finding: Finding) -> Job | None:
    """The latest request that covers the finding."""
    if finding.state != Finding.State.OPEN:
        return None
    cases = _cases(finding.record)
    jobs = finding.target.jobs.current().reverse()
    return next((job for job in jobs if not job.only or cases <= set(job.only.splitlines())), None)


def passes_so_far(finding: Finding, job: Job | None) -> int:
    """With those of the audit under way."""
    record = finding.record
    if not (job and job.audit_id) or record.check or record.found_at:
        return record.passes
    runs = Run.objects.filter(audit=job.audit_id).exclude(status=Status.INCONCLUSIVE)
    counts = [record.passes_needed]
    for retest in record.retests:
        own = runs.filter(revision__case__key=retest.case, profile=retest.profile or "")
        counts.append(0 if own.exclude(status__in=PASSED).exists() else retest.passes + own.count())
    return min(counts)


def _result(audit: Audit, record: FindingRecord) -> RetestResult:
    assert audit.finished_at
    cells = {(retest.case, retest.profile or "") for retest in record.retests}
    rows = audit.runs.filter(revision__case__key__in=_cases(record)).select_related("revision__case")
    runs = [run for run in rows.order_by("pk") if (run.revision.case.key, run.profile) in cells]
    undecided = [run for run in runs if run.status == Status.INCONCLUSIVE]
    head = (audit.pk, audit.finished_at)
    if record.found_at:
        return RetestResult(*head, "elsewhere", record)
    failing = [run for run in runs if run.status not in (*PASSED, Status.INCONCLUSIVE)]
    if failing or record.last_seen_in == audit.pk:
        return RetestResult(*head, "failed", record, next(iter(failing), None))
    if waiting := [run for run in undecided if run.needs_review]:
        return RetestResult(*head, "awaits_review", record, waiting[0])
    if unanswered := [run for run in undecided if run.outcome.unavailable]:
        return RetestResult(*head, "unanswered", record, unanswered[0])
    return RetestResult(*head, "unfinished", record, next(iter(undecided), None))


def _cases(record: FindingRecord) -> set[str]:
    return {retest.case for retest in record.retests}
