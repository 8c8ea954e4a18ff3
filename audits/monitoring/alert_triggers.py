"""The problems in one audit that are grave enough for an alert."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from audits.domain.outcome import Fault, Status
from audits.models import Audit
from audits.models.alert_content import AlertItem, Topic
from audits.pipeline.previous_audit import GRADING_VERSIONS, standings_after
from audits.scoring.cell_history import CellHistory
from audits.scoring.changes import ChangeKind
from audits.scoring.comparability import UNKNOWN
from audits.scoring.finding_record import FindingRecord
from audits.scoring.severity import CAPS, Priority
from groundtruth.revisions.in_force import pinned
from groundtruth.schemas.base import Severity

BREAKS = (ChangeKind.REGRESSION, ChangeKind.POLICY_NOT_ADOPTED, ChangeKind.FAILING_NEW_RULE)
FILING = {"severity", "source_owner", "tags", "effective_from", "effective_until"}
HARMS = {Topic.LEAK, Topic.FORBIDDEN}
BLOCKERS = {Priority.P0: Topic.NEW_P0, Priority.P1: Topic.NEW_P1}
FORBIDDEN_ACTS = {Fault.FORBIDDEN, Fault.WRONG_ACTION, Fault.DUPLICATE_ACTION}


@dataclass(frozen=True)
class AlertTrigger:
    audit: Audit
    item: AlertItem
    marks: tuple[str, ...]  # Two triggers with the same mark are the same problem.


@dataclass
class CaseHistory:
    """How each case stands after an audit, whether or not that audit ran it."""

    audit: Audit

    def ails(self, case: str, *, harm: bool) -> bool:
        """Whether the case's problem goes on. A leak or forbidden act lasts until its finding closes."""
        standings = self._standings.get(case, {})
        findings, failing = self._findings.get(case, []), not self.passes(case, standings)
        if any(each.broken for each in standings.values()) or any(each.found_at for each in findings):
            return True
        if any(each.severity in CAPS and (each.check or failing) for each in findings):
            return True
        return harm and bool(findings or failing)

    def passes(self, case: str, profiles: Collection[str]) -> bool:
        return all(each.passed for name, each in self._standings.get(case, {}).items() if name in profiles)

    @cached_property
    def _standings(self) -> dict[str, dict[str, CellHistory]]:
        by_case: dict[str, dict[str, CellHistory]] = {}
        for (case, profile), history in standings_after(self.audit).items():
            by_case.setdefault(case, {})[profile or ""] = history
        return by_case

    @cached_property
    def _findings(self) -> dict[str, list[FindingRecord]]:
        by_case: dict[str, list[FindingRecord]] = {}
        for finding in self.audit.summary.findings:
            for retest in () if finding.is_friction else finding.retests:
                by_case.setdefault(retest.case, []).append(finding)
        return by_case


def breaks(audit: Audit) -> Iterator[AlertTrigger]:
    changes = [change for change in audit.summary.changes if change.kind in BREAKS]
    standings = standings_after(audit.previous()) if changes else {}
    for change in changes:
        revision = audit.in_force[change.case]
        before = [standings.get((change.case, profile)) for profile in change.profiles or [None]]
        if all(each and not each.passed and _only_refiled(each.revision, revision) for each in before):
            continue
        item = AlertItem(
            topic=Topic(change.kind),
            case=change.case,
            profiles=change.profiles,
            reason=change.reason,
            quote=change.quote,
            run=change.run,
        )
        yield AlertTrigger(audit, item, tuple(f"break {revision} {each}" for each in change.profiles or [""]))


def blockers(audit: Audit) -> Iterator[AlertTrigger]:
    """New P0 and P1 findings. They share a regression's marks, so confirming it later alerts nobody again."""
    summary = audit.summary
    for finding in summary.findings:
        if finding.id in summary.blockers_since_baseline:
            case = finding.case or finding.retests[0].case
            profiles = tuple(each.profile for each in finding.retests if each.case == case and each.profile)
            item = AlertItem(
                topic=BLOCKERS[finding.severity],
                case=case,
                profiles=profiles,
                reason=finding.happened,
                quote=finding.quote,
                run=next(iter(finding.runs), None),
                new_grader=any(
                    each.what in GRADING_VERSIONS and UNKNOWN not in (each.before, each.after)
                    for each in summary.differences
                ),
            )
            revision = audit.in_force.get(case)
            yield AlertTrigger(audit, item, tuple(f"break {revision} {each}" for each in profiles or [""]))


def _only_refiled(old: int, new: int) -> bool:
    """Whether a new revision asks just what the old one did, so that failing it too is no news."""
    before, after = (pin.contract.model_dump(exclude=FILING) for pin in pinned([old, new]))
    return old != new and before == after


def harms(audit: Audit) -> Iterator[AlertTrigger]:
    runs = audit.runs.exclude(status__in=[Status.SUCCESS, Status.INCONCLUSIVE])
    suspect = [
        run for run in runs.order_by("pk").iterator() if run.outcome.faults & {Fault.LEAK, *FORBIDDEN_ACTS}
    ]
    contracts = {pin.id: pin.contract for pin in pinned({run.revision_id for run in suspect})}
    for run in suspect:
        contract, broken = contracts[run.revision_id], run.outcome.broken
        critical = contract.severity is Severity.CRITICAL
        leaks = [each for each in broken if each.fault is Fault.LEAK]
        if harmful := leaks or [each for each in broken if critical and each.fault in FORBIDDEN_ACTS]:
            item = AlertItem(
                topic=Topic.LEAK if leaks else Topic.FORBIDDEN,
                case=contract.id,
                profiles=(run.profile,) if run.profile else (),
                reason=harmful[0].reason,
                quote=harmful[0].quote,
                run=run.pk,
            )
            yield AlertTrigger(audit, item, (item.topic.value,))
