"""Grades stored evidence again, without touching the target."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction

from audits.domain.outcome import Outcome
from audits.models import Audit, Run
from audits.models.verdicts import reviews_made
from audits.pipeline.judge import Assessment, Judges
from audits.pipeline.run_store import observations_of
from groundtruth.revisions.drafts import lock
from groundtruth.revisions.in_force import Pinned, pinned


class Regraded(NamedTuple):
    changes: Counter[tuple[str, str]]  # How many runs went from each old status to each new one.
    without_evidence: int


def reassess(
    audit: Audit, rows: Sequence[Run], pins: Mapping[int, Pinned], judges: Judges
) -> dict[int, Assessment]:
    """By run, where the evidence is still there. `pins` says what to grade each revision's runs under."""
    observations = observations_of(audit, rows)
    assessments = {
        row.pk: judges.assessment(pins[row.revision_id], observations[row.pk])
        for row in rows
        if row.pk in observations
    }
    judges.complete(list(assessments.values()))
    return assessments


def regrade(audit: Audit) -> Regraded:
    """Gives the audit today's verdicts, keeping reviews."""
    pins = by_id(audit.pins)
    judges = Judges(audit.target.client, pinned(audit.policies))
    versions = judges.versions([pin.contract for pin in pins.values()])
    reviews = reviews_made(audit.target.client)
    rows = list(audit.runs.all())
    assessments = reassess(audit, rows, pins, judges)
    changes: Counter[tuple[str, str]] = Counter()
    changed = []
    for row in rows:
        if (assessment := assessments.get(row.pk)) and not _loses_its_judge(row.machine, assessment.machine):
            machine, before = assessment.machine, row.machine
            if machine.judge == before.judge and not machine.judge_cost:
                machine = machine.model_copy(update={"judge_cost": before.judge_cost})
            if machine != before or (assessment.reviewed or machine) != row.outcome:
                row.decide(machine, assessment.reviewed)
                changed.append(row)
            if machine.status != before.status:
                changes[before.status, machine.status] += 1
    with transaction.atomic():
        lock(audit.target.client)
        if reviews_made(audit.target.client) == reviews:
            Run.objects.bulk_update(changed, Run.OUTCOME_FIELDS, batch_size=100)
            audit.versions |= versions
            audit.stale, audit.second_opinions = True, {}
            audit.save(update_fields=["versions", "stale", "second_opinions"])
            return Regraded(changes, sum(bool(row.evidence) and row.pk not in assessments for row in rows))
    return regrade(audit)  # A review was made meanwhile. The verdicts are remembered, so this is quick.


def _loses_its_judge(before: Outcome, now: Outcome) -> bool:
    """If the judge is unavailable now, its earlier verdict is kept."""
    return before.by_model and now.needs_review and not now.judge


def by_id(revision_ids: Iterable[int]) -> dict[int, Pinned]:
    return {pin.id: pin for pin in pinned(revision_ids)}
