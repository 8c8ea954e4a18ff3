"""What an audit inherits from the one before it. Only that one is read, so a long history slows nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from audits.models import Audit
from audits.scoring.cell_history import CellHistory
from audits.scoring.changes import Comparison
from audits.scoring.finding_record import FindingRecord
from audits.scoring.location import Location, can_retest
from audits.scoring.scored_run import Cell, ScoredRun, awaiting_by_cell, conclusive_by_cell

GRADING_VERSIONS = ("grader", "judge")


class Standard(NamedTuple):
    """What an audit graded by, besides each case's own rule."""

    policies: list[int]
    versions: dict[str, str]

    def has_grader_of(self, audit: Audit) -> bool:
        """An audit of exact cases alone names no judge."""
        shared = (name for name in GRADING_VERSIONS if name in self.versions and name in audit.versions)
        return all(self.versions[name] == audit.versions[name] for name in shared)


@dataclass(frozen=True)
class PreviousAudit:
    previous: Audit | None = None
    findings: Sequence[FindingRecord] = ()
    standings: Mapping[Cell, CellHistory] = field(default_factory=dict)
    standards: Mapping[int, Standard] = field(default_factory=dict)  # Of the audits that the standings name.

    @classmethod
    def before(cls, audit: Audit) -> "PreviousAudit":
        """Marks the findings that `audit` cannot retest, because they were found at another address."""
        earlier = cls.left_by(audit.previous())
        sources = {pk for each in earlier.findings for pk in _sightings(each)}
        configs = dict(Audit.objects.filter(pk__in=sources).values_list("pk", "config"))

        def marked(finding: FindingRecord) -> FindingRecord:
            seen_at = [Location.of(configs[pk]) for pk in _sightings(finding) if pk in configs]
            home = min(seen_at, key=lambda each: each.environment != "production", default=None)
            found_at = "" if home is None or can_retest(home, audit.config) else str(home)
            return finding.model_copy(update={"found_at": found_at})

        return replace(earlier, findings=[marked(each) for each in earlier.findings])

    @classmethod
    def left_by(cls, previous: Audit | None) -> "PreviousAudit":
        if previous is None:
            return cls()
        standings = standings_after(previous)
        named = Audit.objects.filter(pk__in={each.audit for each in standings.values()})
        standards = {pk: Standard(*rest) for pk, *rest in named.values_list("pk", "policies", "versions")}
        return cls(previous, previous.summary.findings, standings, standards)

    def comparison(self, audit: Audit, runs: Sequence[ScoredRun]) -> Comparison:
        opinions, standards = audit.second_opinions, self.standards.items()
        other_grader = {pk for pk, each in standards if not each.has_grader_of(audit)}
        other_policies = {pk for pk, each in standards if set(each.policies) != set(audit.policies)}
        return Comparison(
            audit=audit.pk,
            standings=self.standings,
            revisions=audit.in_force,
            cells=conclusive_by_cell(runs),
            awaiting=awaiting_by_cell(runs),
            repeatable=audit.repeatable,
            out_of_reruns=audit.reruns_left() == 0,
            # Policies and conduct rules bear only on conversations, whose cells have no profile.
            new_policies={cell for cell in self._recorded_in(other_policies) if cell[1] is None},
            new_grader=self._recorded_in(other_grader),
            regraded={(case, profile): results for case, profile, results in opinions.get("regraded", ())},
            meets_old_rule=dict(opinions.get("meets_old_rule", ())),
        )

    def _recorded_in(self, audits: set[int]) -> set[Cell]:
        return {cell for cell, each in self.standings.items() if each.audit in audits} if audits else set()


def standings_after(audit: Audit | None) -> dict[Cell, CellHistory]:
    if audit is None:
        return {}
    stored = (((case, profile), CellHistory(*rest)) for case, profile, *rest in audit.standings)
    # Release 0.1.0 did not record which audit a standing came from.
    return {cell: each if each.audit else each._replace(audit=audit.pk) for cell, each in stored}


def _sightings(finding: FindingRecord) -> tuple[int, ...]:
    return finding.opened_in, finding.seen_in, finding.last_seen_in
