"""How each target stands today: its score, its trend, its open findings and the work under way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import Count, F, OuterRef, QuerySet, Subquery, Window
from django.db.models.functions import RowNumber

from audits.models import Audit, Finding, Job, Run, Target
from audits.pipeline import lease
from audits.scoring.severity import CAPS, Priority
from groundtruth.admin.permissions import Access
from groundtruth.models.people import ANY_BUT_VIEWER
from plumbline_core.messages import Message

WORST_NAMED = 3
TREND_LENGTH = 12
TREND_WIDTH, TREND_HEIGHT = 120, 44
COLUMNS = ("pk", "target", "finished_at", "day", "raw", "capped", "provisional", "stale", "overall", "outage")

AuditRow = dict[str, Any]


@dataclass(frozen=True)
class Outage:
    since: datetime
    cause: Message


@dataclass
class TargetStatus:
    target: Target
    may_run: bool
    latest: AuditRow | None = None  # The latest whole audit.
    scored: list[AuditRow] = field(default_factory=list)  # Whole ones with a score, oldest first.
    retest: AuditRow | None = None  # The latest partial one.
    outage: Outage | None = None
    findings: list[tuple[str, int]] = field(default_factory=list)
    worst: list[Finding] = field(default_factory=list)
    jobs: list[Job] = field(default_factory=list)  # Those that wait or have failed.
    running: Audit | None = None

    @property
    def busy(self) -> bool:
        return bool(self.running) or any(not job.problem for job in self.jobs)

    @property
    def basis(self) -> AuditRow | None:
        """The whole audit that the score rests on."""
        return self.scored[-1] if self.scored else self.latest

    @property
    def is_retested(self) -> bool:
        basis, retest = self.basis, self.retest
        return bool(basis and retest and retest["overall"] and retest["finished_at"] > basis["finished_at"])

    @property
    def score(self) -> AuditRow | None:
        """Under the cap of the findings that are open now."""
        stale = any(each["stale"] for each in (self.basis, self.latest, self.retest) if each)
        today = self.retest["overall"] if self.retest and self.is_retested else self.basis
        if today is None or today["raw"] is None:
            return today
        limit = min((CAPS.get(Priority(severity), 100) for severity, _ in self.findings), default=100)
        return today | {"stale": stale, "capped": min(today["raw"], limit)}

    @property
    def scores(self) -> list[int]:
        """Ending with today's, where a retest has moved it."""
        scores = [audit["capped"] for audit in self.scored]
        today = self.score
        return [*scores, today["capped"]] if scores and today and today["capped"] != scores[-1] else scores

    @property
    def change(self) -> str:
        scores = self.scores
        moved = scores[-1] - scores[-2] if len(scores) > 1 else 0
        return f"{moved:+}".replace("-", "−") if moved else ""

    @property
    def trend(self) -> list[tuple[int, int]]:
        """The capped scores as points, on a scale that always runs from 0 to 100."""
        scores = self.scores
        if len(scores) < 2:
            return []
        return [
            (TREND_WIDTH * index // (len(scores) - 1), TREND_HEIGHT * (100 - score) // 100)
            for index, score in enumerate(scores)
        ]


def standings(access: Access) -> list[TargetStatus]:
    in_use = Target.objects.filter(archived=False).select_related("client").order_by("client__name", "slug")
    found = {
        each.pk: TargetStatus(each, access.may(ANY_BUT_VIEWER, each.client)) for each in access.scope(in_use)
    }
    # Jobs are read before audits. Otherwise one that ends in between would show as done, with the old score.
    _add_work(found)
    _add_audits(found)
    open_findings = Finding.objects.filter(target__in=found, state=Finding.State.OPEN)
    for target, *tally in (
        open_findings.values_list("target", "severity").annotate(Count("pk")).order_by("severity")
    ):
        found[target].findings.append(tuple(tally))
    if len(access.clients()) == 1:
        rank = Window(RowNumber(), partition_by="target", order_by=["severity", "number"])
        for finding in open_findings.annotate(rank=rank).filter(rank__lte=WORST_NAMED).order_by("rank"):
            found[finding.target_id].worst.append(finding)
    return list(found.values())


def _add_work(found: Mapping[int, TargetStatus]) -> None:
    jobs = list(Job.objects.current().filter(target__in=found))
    stored = Run.objects.filter(audit=OuterRef("pk"), rerun=False).values("audit").annotate(n=Count("pk"))
    held = Audit.objects.light().filter(target__in=found, finished_at=None).exclude(worker="")
    for audit in filter(lease.is_running, held.annotate(stored=Subquery(stored.values("n")))):
        found[audit.target_id].running = audit
    for job in jobs:
        status = found[job.target_id]
        if not (status.running and status.running.pk == job.audit_id):
            status.jobs.append(job)


def _add_audits(found: Mapping[int, TargetStatus]) -> None:
    real = Audit.objects.real().filter(target__in=found)
    for audit in _latest(real.filter(partial=False), 1):
        found[audit["target"]].latest = audit
    for audit in _latest(real.filter(partial=True), 1):
        found[audit["target"]].retest = audit
    for audit in _latest(real.scoring(), TREND_LENGTH):
        found[audit["target"]].scored.append(audit)
    for status in found.values():
        if status.latest and status.latest["outage"]:
            status.outage = _outage(status.target)


def _latest(audits: QuerySet[Audit], most: int) -> Iterable[Any]:
    age = Window(RowNumber(), partition_by="target", order_by=F("finished_at").desc())
    return audits.annotate(age=age).filter(age__lte=most).values(*COLUMNS)


def _outage(target: Target) -> Outage | None:
    """None if a retest has got answers since."""
    audits = target.audits.real()
    if answered_at := audits.filter(outage__isnull=True).values_list("finished_at", flat=True).last():
        audits = audits.filter(finished_at__gt=answered_at)
    down = list(audits.values_list("started_at", "outage"))
    return Outage(down[0][0], Message.model_validate(down[-1][1])) if down else None
