"""Gives stored runs the outcomes that the reviews now call for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from audits.domain.conversation import Conversation
from audits.domain.outcome import DETERMINISTIC, Outcome
from audits.grading.carry.precedents import references_in
from audits.grading.judgement import Judgement
from audits.models import Audit, Review, Run, StatementReview
from audits.models.verdicts import holding_reviews, reviews_made
from audits.pipeline.carry import Precedents
from audits.pipeline.judge import Assessment
from audits.pipeline.run_store import observations_of
from audits.services.review_queue import current_runs
from groundtruth.models import Client
from groundtruth.revisions.drafts import lock
from groundtruth.revisions.in_force import pinned
from plumbline_core.batches import batches

AnyReview = Review | StatementReview


def apply_reviews(client: Client, changed: Sequence[AnyReview], ended: Iterable[str] = ()) -> None:
    """`changed` were made or undone, and `ended` has the references of those that no longer hold.

    The audits then await `rescore`. The model may run, so this takes the client's lock only to write.
    """
    rows = _affected(client, changed, set(ended))
    while True:
        before = reviews_made(client)
        decided = list(_decided(client, rows))
        with transaction.atomic():
            lock(client)
            if reviews_made(client) == before:  # Otherwise a colleague's review may have been missed.
                Run.objects.bulk_update(decided, Run.OUTCOME_FIELDS, batch_size=100)
                Audit.objects.filter(pk__in={row.audit_id for row in decided}).update(stale=True)
                return
        for row in decided:
            row.refresh_from_db()


def _affected(client: Client, changed: Sequence[AnyReview], ended: set[str]) -> list[Run]:
    """A review is carried over to the audits that bear on today's score, and taken back from all."""
    answers = {(each.revision_id, each.fingerprint) for each in changed if isinstance(each, Review)}
    revisions = {revision for revision, _ in answers}
    has_statements = any(isinstance(each, StatementReview) for each in changed)
    everywhere = Run.objects.filter(audit__target__client=client).exclude(fingerprint="")
    current = current_runs([client]).exclude(judge=DETERMINISTIC)
    rows = [
        row
        for batch in batches(sorted(answers))
        for row in everywhere.filter(
            revision__in={each for each, _ in batch}, fingerprint__in={each for _, each in batch}
        )
    ]
    rows += [
        row for row in current if row.revision_id in revisions or (has_statements and row.machine.unconfirmed)
    ]
    if ended:
        amended: QuerySet[Run] = everywhere.exclude(amended_json="").filter(
            Q() if has_statements else Q(revision__in=revisions)
        )
        rows += [row for row in amended.iterator() if references_in(row.outcome) & ended]
    return [
        row
        for row in {row.pk: row for row in rows}.values()
        if row.machine.needs_review or row.machine.by_model
    ]


def _decided(client: Client, rows: Sequence[Run]) -> Iterable[Run]:
    """The rows whose outcome changes."""
    pins = {pin.id: pin for pin in pinned({row.revision_id for row in rows})}
    by_audit = defaultdict(list)
    for row in rows:
        by_audit[row.audit_id].append(row)
    audits = Audit.objects.select_related("target").in_bulk(by_audit)
    # Equal answers have equal words, so one whose evidence is gone can borrow another's.
    said = {
        row.fingerprint: seen
        for audit, own in by_audit.items()
        for observations in [observations_of(audits[audit], own)]
        for row in own
        if isinstance(seen := observations.get(row.pk), Conversation)
    }
    direct = {
        audit: holding_reviews((row.fingerprint for row in own), audits[audit].policies)
        for audit, own in by_audit.items()
    }
    precedents: dict[tuple[int, ...], Precedents] = {}
    for row in rows:
        pin, machine, conversation = pins[row.revision_id], row.machine, said.get(row.fingerprint)
        amended: Outcome | None = None
        policies = tuple(audits[row.audit_id].policies)
        if review := direct[row.audit_id].get((pin.id, row.fingerprint)):
            if conversation is None:
                continue
            amended = Assessment(pin, conversation, review=Judgement.model_validate_json(review)).reviewed
        elif conversation:
            if policies not in precedents:
                precedents[policies] = Precedents(client, pinned(policies))
            amended = precedents[policies].carry(pin, conversation, machine)
        if (amended or machine) != row.outcome:
            row.decide(machine, amended)
            yield row
