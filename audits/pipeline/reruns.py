"""The runs that an audit adds to its plan: to confirm a suspected regression, or to retest a finding."""

from audits.domain.channel import Attempt
from audits.models import Audit
from audits.pipeline.previous_audit import PreviousAudit
from audits.scoring.finding_lifecycle import AuditResults, cells_to_retest
from audits.scoring.scored_run import WEIGHT, ScoredRun, grouped

# A cell is left for the next audit when this many reruns in a row give nothing that anyone could judge.
MOST_FRUITLESS = 2
# A small budget decides nothing if it is spread over every cell.
CELLS_AT_ONCE = 4


def next_reruns(audit: Audit, earlier: PreviousAudit, so_far: AuditResults) -> list[Attempt]:
    """One more run for each cell that is still undecided."""
    cells = earlier.comparison(audit, so_far.runs).cells_to_confirm()
    if not audit.rehearsal:
        cells |= cells_to_retest(earlier.findings, so_far)
    made = grouped((run for run in so_far.runs if run.cell in cells), lambda run: run.cell)
    return [
        Attempt(so_far.in_force[case], max(run.repetition for run in runs) + 1, profile)
        for (case, profile), runs in made.items()
        if not _is_fruitless(runs)
    ]


def within_budget(reruns: list[Attempt], left: int | None) -> list[Attempt]:
    """Those of the gravest cases come first."""
    if left is None:
        return reruns
    gravest = sorted(
        reruns, key=lambda one: (-WEIGHT[one.contract.severity], one.contract.id, one.profile or "")
    )
    return gravest[: min(left, CELLS_AT_ONCE)]


def _is_fruitless(runs: list[ScoredRun]) -> bool:
    last = sorted(runs, key=lambda run: run.repetition)[-MOST_FRUITLESS:]
    return all(run.rerun and not (run.conclusive or run.outcome.needs_review) for run in last)
