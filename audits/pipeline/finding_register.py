"""The register of a target's findings: their numbers, and their state after the latest audit."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from itertools import count

from django.db.models import Max, Q
from django.utils import timezone

from audits.models import Audit, Finding
from audits.scoring.finding_record import FindingRecord, FindingState

SLIP_WITHIN = timedelta(hours=1)


class FindingRegister:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        self.rows = {row.key: row for row in audit.target.findings.all()}
        self.later = set(
            audit.target.audits.real().filter(finished_at__gt=audit.finished_at).values_list("pk", flat=True)
        )

    def as_before(self, open_keys: Collection[str]) -> dict[str, FindingRecord]:
        """The findings that were not open before the audit, without what it and later audits made of them."""
        since = {self.audit.pk, *self.later}
        return {
            key: row.record.model_copy(
                update={"history": tuple(m for m in row.record.history if m.audit not in since)}
            )
            for key, row in self.rows.items()
            if key not in open_keys
        }

    def numbered(self, records: Sequence[FindingRecord]) -> list[FindingRecord]:
        if self.audit.rehearsal:
            ids = (f"R-{number}" for number in count(1))
        else:
            of_client = Finding.objects.filter(target__client=self.audit.target.client_id)
            last = of_client.aggregate(last=Max("number", default=0))["last"]
            ids = (f"F-{number}" for number in count(last + 1))
        return [record if record.id else record.model_copy(update={"id": next(ids)}) for record in records]

    def without_slips(self, withdrawn: Sequence[FindingRecord]) -> list[FindingRecord]:
        """A finding that a review raised is taken back without trace if the review is soon corrected."""
        kept = []
        for record in withdrawn:
            if (row := self.rows.get(record.key)) and self._is_slip(row):
                self._take_back(row)
            elif row:
                kept.append(record)
        return kept

    def _is_slip(self, row: Finding) -> bool:
        """Whether a review raised the finding just now, and nobody has acted on it or been told of it."""
        since, target = row.raised_by_review_at, self.audit.target
        return bool(since and timezone.now() - since < SLIP_WITHIN) and not (
            row.events.exists()
            or row.wordings.exists()
            or target.alerts.filter(raised_at__gte=since).exists()
            or target.audits.filter(
                Q(finished_at__gte=since) | Q(issued_reports__issued_at__gte=since)
            ).exists()
        )

    def _take_back(self, row: Finding) -> None:
        record = self.as_before(())[row.key]
        if record.history and record.history[-1].event in ("resolved", "withdrawn"):
            self.enter([record.model_copy(update={"state": FindingState(record.history[-1].event)})])
        else:
            row.delete()

    def enter(self, records: Sequence[FindingRecord]) -> None:
        rows = [
            Finding(
                target_id=self.audit.target_id,
                number=int(record.id.removeprefix("F-")),
                key=record.key,
                record_json=record.stored(),
                state=record.state,
                severity=record.severity,
                case_key=record.case or "",
                disposition=self._disposition(record),
                raised_by_review_at=self._raised_by_review_at(record),
            )
            for record in records
        ]
        changing = ["record_json", "state", "severity", "case_key", "disposition", "raised_by_review_at"]
        Finding.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["target", "key"], update_fields=changing
        )

    def _raised_by_review_at(self, record: FindingRecord) -> datetime | None:
        row = self.rows.get(record.key)
        if not self.audit.summary_json or record.state is not FindingState.OPEN:
            return None
        if row is None or (row.state != FindingState.OPEN and not self.later):
            return timezone.now()
        return row.raised_by_review_at

    def _disposition(self, record: FindingRecord) -> str:
        """A response is cleared when its finding closes. "Fixed" is also cleared if the fault recurs."""
        row = self.rows.get(record.key)
        if row and self.later:
            return row.disposition  # It is a response to how things stand now.
        if row is None or record.state is not FindingState.OPEN:
            return ""
        seen_anew = not self.audit.summary_json and record.last_seen_in == self.audit.pk
        ended = row.disposition == Finding.Disposition.FIXED or row.state != FindingState.OPEN
        return "" if seen_anew and ended else row.disposition
