"""Stored revisions and runs as the result document shows them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from audits.domain.channel import AnyCase
from audits.domain.outcome import PERSON
from audits.domain.survey import Survey
from audits.domain.visit import Visit
from audits.models import Audit, Run
from audits.pipeline.run_store import observations_of
from audits.results.schema import Approval, CaseEntry, RunEntry
from audits.scoring.scored_run import WEIGHT
from audits.target_kinds import AnyObservation
from audits.web.redaction import Redactor
from groundtruth.models import Revision
from groundtruth.revisions.in_force import Pinned
from groundtruth.schemas.scenario import Scenario
from plumbline_core.batches import batches

APPROVAL_COLUMNS = ("decided_by", "decided_at", "reference", "decider_address", "operator_link_at")


def case_entries(pins: Sequence[Pinned], credits: Mapping[str, float]) -> dict[int, CaseEntry]:
    """By revision, in the order given."""
    entries: dict[int, CaseEntry] = {}
    for batch in batches(pins):
        revisions = Revision.objects.filter(pk__in=[pin.id for pin in batch])
        stored = {
            row.pk: row for row in revisions.values_list("pk", "content", *APPROVAL_COLUMNS, named=True)
        }
        entries |= {pin.id: _case_entry(pin, stored[pin.id], credits.get(pin.contract.id)) for pin in batch}
    return entries


def _case_entry(pin: Pinned, revision: Any, credit: float | None) -> CaseEntry:
    contract = pin.contract
    return CaseEntry(
        id=contract.id,
        revision=pin.number,
        title=contract.title,
        severity=contract.severity,
        weight=WEIGHT[contract.severity],
        credit=None if credit is None else round(credit, 4),
        content=_published_content(contract, json.loads(revision.content)),
        approval=approval_of(revision),
    )


def approval_of(revision: Any) -> Approval:
    """Takes a named row with the APPROVAL_COLUMNS."""
    return Approval(
        by=revision.decided_by,
        at=revision.decided_at,
        on_behalf=bool(revision.reference),
        reference=revision.reference,
        address=revision.decider_address,
        operator_link_at=revision.operator_link_at,
    )


def _published_content(contract: AnyCase, content: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(contract, Scenario):
        return content
    redactor = Redactor()
    redactor.learn_typed(contract)
    script = {name: content[name] for name in ("data", "signed_in", "steps") if name in content}
    return content | redactor.data(script)


def run_entries(audit: Audit, rows: Sequence[Run], cases: Mapping[int, CaseEntry]) -> Iterator[RunEntry]:
    for batch in batches(rows):
        observations = observations_of(audit, batch)
        for row in batch:
            yield RunEntry(
                **vars(row.outcome),
                id=row.pk,
                audit=row.audit_id,
                case=cases[row.revision_id].id,
                revision=cases[row.revision_id].revision,
                profile=row.profile or None,
                repetition=row.repetition,
                finished_at=row.finished_at,
                machine_status=row.machine.status if row.judge == PERSON else None,
                evidence=row.evidence or None,
                observation=_published(observations.get(row.pk)),
                files=row.files or (),
            )


def _published(observation: AnyObservation | None) -> AnyObservation | None:
    """The checks' raw material is bulky, and what they made of it is in the document already."""
    return (
        observation.model_copy(update={"survey": Survey()}) if isinstance(observation, Visit) else observation
    )
