"""Grades answers by another audit's standard, so that a new rule or grader is not blamed on the agent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from audits.domain.outcome import Outcome
from audits.models import Audit, Run
from audits.pipeline.judge import Assessment, Judges
from audits.pipeline.previous_audit import PreviousAudit
from audits.pipeline.regrade import by_id, reassess
from audits.scoring.changes import Comparison
from audits.scoring.scored_run import Cell, ScoredRun
from groundtruth.revisions.in_force import pinned
from plumbline_core.batches import batches


def second_opinions(
    audit: Audit, earlier: PreviousAudit, runs: Sequence[ScoredRun], judges: Judges
) -> dict[str, Any]:
    """Adds what these runs call for to the opinions that the audit has. It may run the model."""
    comparison = earlier.comparison(audit, runs)
    meets_old_rule = {**comparison.meets_old_rule, **dict(_under_old_rule(audit, earlier, comparison))}
    regraded = {**comparison.regraded, **_by_todays_standard(audit, comparison, judges)}
    return {
        "meets_old_rule": list(meets_old_rule.items()),
        "regraded": [[*cell, results] for cell, results in regraded.items()],
    }


def _under_old_rule(
    audit: Audit, earlier: PreviousAudit, comparison: Comparison
) -> Iterator[tuple[int, bool | None]]:
    """The old rule is the case's earlier revision together with the policies of its time."""
    by_policies = defaultdict(list)
    for run in comparison.under_new_rule():
        if comparison.meets_old_rule.get(run.id) is None:
            standard = earlier.standards.get(comparison.standings[run.cell].audit)
            by_policies[tuple(standard.policies if standard else audit.policies)].append(run)
    for policies, runs in by_policies.items():
        old = {audit.in_force[run.case]: comparison.standings[run.cell].revision for run in runs}
        pins, rows = by_id(old.values()), audit.runs.in_bulk([run.id for run in runs])
        judges = Judges(audit.target.client, pinned(policies))
        graded = reassess(audit, list(rows.values()), {new: pins[pk] for new, pk in old.items()}, judges)
        for pk, assessment in graded.items():
            yield pk, _meets_old_rule(rows[pk], assessment)


def _meets_old_rule(row: Run, old: Assessment) -> bool | None:
    if old.pin.id != row.revision_id:
        return _is_met(old.reviewed or old.machine, row.outcome)
    # Only the policies differ. A review does not say under which it was given, so the judge alone is asked.
    return False if row.machine.status.passed else _is_met(old.machine, row.outcome)


def _is_met(old: Outcome, new: Outcome) -> bool | None:
    """Whether the answer meets the old rule. If undecided, it does when the words now at fault met it."""
    if old.status.conclusive:
        return old.status.passed
    meeting = {each.quote for each in old.assertions if each.holds and each.quote}
    return True if any(each.quote in meeting for each in new.broken) else None


def _by_todays_standard(audit: Audit, comparison: Comparison, judges: Judges) -> dict[Cell, list[bool]]:
    """An earlier pass that is now undecided counts as no pass: the agent may have said this all along."""
    by_audit = defaultdict(set)
    for cell in comparison.cells_to_regrade().difference(comparison.regraded):
        by_audit[comparison.standings[cell].audit].add(cell)
    results = defaultdict(list)
    for older in Audit.objects.light().filter(pk__in=by_audit):
        cells = by_audit[older.pk]
        cases = {audit.in_force[case]: case for case, _ in cells}
        rows = {
            row: cell
            for batch in batches(list(cases))
            for row in older.runs.filter(revision__in=batch, rerun=False).order_by("repetition")
            if (cell := (cases[row.revision_id], row.profile or None)) in cells
            and row.outcome.status.conclusive
        }
        graded = reassess(older, list(rows), by_id(cases), judges)
        for row, cell in rows.items():
            if each := graded.get(row.pk):
                results[cell].append((each.reviewed or each.machine).status.passed)
    return dict(results)
