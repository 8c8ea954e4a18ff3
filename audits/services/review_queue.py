"""Which answers and statements a person should look at, the most urgent first."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from django.db import models
from django.db.models import Exists, F, Max, OuterRef, Q, QuerySet, Subquery, Value, When
from pydantic_core import from_json

from audits.domain.outcome import DETERMINISTIC, PASSED, PERSON, ExtraStatement, Outcome, Status
from audits.grading.verdicts import EXTRAS
from audits.models import Audit, Finding, Run
from audits.scoring.severity import CAPS
from groundtruth.models import Client
from groundtruth.schemas.base import Severity
from plumbline_core.batches import batches
from plumbline_core.hashing import digest
from plumbline_core.text.normalise import normalise

# About this many of each audit's runs are spot checks, if a model passed them.
SAMPLE = 20
GRAVEST_FIRST = (Severity.CRITICAL, Severity.HIGH, Severity.MEDIUM, Severity.LOW)
_BY_MODEL = ~Q(judge__in=[DETERMINISTIC, PERSON, ""])
# Only an answer reaches a judge or a reviewer: an outage ends as a deterministic "inconclusive".
_ANSWERED = ~Q(judge=DETERMINISTIC, status=Status.INCONCLUSIVE, needs_review=False)
# An outcome's JSON has this key only if it has such statements, so the others need no parsing.
_UNCONFIRMED = '"unconfirmed"'


class Urgency(IntEnum):
    CAPS_SCORE = 0
    UNDECIDED = 1
    FAILED_BY_MODEL = 2
    SPOT_CHECK = 3
    UNCONFIRMED = 4

    @property
    def term(self) -> str:
        return self.name.lower()

    @property
    def is_required(self) -> bool:
        """It keeps a run undecided or a cap provisional."""
        return self <= Urgency.UNDECIDED


class QueueItem(NamedTuple):
    """One answer under one revision, or one statement, however many runs gave it."""

    urgency: Urgency
    gravity: int
    revision: int
    run: int
    answer: str  # Its fingerprint.
    client: int
    statement: str = ""  # Empty where the whole answer is in question.

    @property
    def severity(self) -> Severity:
        return GRAVEST_FIRST[self.gravity]

    @property
    def statement_id(self) -> str:
        return statement_id(self.statement) if self.statement else ""

    @property
    def identity(self) -> tuple[int, str]:
        return (-self.client, self.statement_id) if self.statement else (self.revision, self.answer)

    def stands_for(self, run: Run, statement: str) -> bool:
        if statement or self.statement:
            return statement == self.statement_id
        return self.identity == (run.revision_id, run.fingerprint)


def statement_id(text: str) -> str:
    return digest(normalise(text))[:10]


def review_queue(clients: Sequence[Client], *, unconfirmed: bool = False) -> list[QueueItem]:
    """With `unconfirmed`, also the terms in passing answers that nothing confirms. They hold up no run."""
    capping, everything = _capping_runs(clients), current_runs(clients)
    current = everything.filter(rerun=False)
    waiting = _sampled(current.filter(Q(needs_review=True) | _BY_MODEL))
    cited = [
        Run.objects.filter(_BY_MODEL, pk__in=batch).exclude(fingerprint="")
        for batch in batches(sorted(capping))
    ]
    awaited = [Run.objects.filter(needs_review=True, pk__in=batch) for batch in batches(_awaited(everything))]
    items = [
        item._replace(statement=text) if text else item
        for rows in (waiting, *cited, *awaited)
        for item, outcome in _items(rows, capping)
        for text in (item.urgency is Urgency.UNDECIDED and _only_statements(outcome)) or [""]
    ]
    if unconfirmed:
        stating = Q(machine_json__contains=_UNCONFIRMED) | Q(amended_json__contains=_UNCONFIRMED)
        items += [
            item._replace(urgency=Urgency.UNCONFIRMED, statement=each.text)
            for item, outcome in _items(current.filter(stating).exclude(judge=DETERMINISTIC), capping)
            for each in Outcome.model_validate_json(outcome).unconfirmed
        ]
    first: dict[tuple[int, str], QueueItem] = {}
    for item in sorted(items):
        first.setdefault(item.identity, item)
    return list(first.values())


def queue_lengths(clients: Sequence[Client]) -> tuple[Counter[int], Counter[int]]:
    """For each client, how many reviews are required and how many are optional."""
    queue = review_queue(clients)
    required = Counter(item.client for item in queue if item.urgency.is_required)
    return required, Counter(item.client for item in queue) - required


def current_runs(clients: Sequence[Client]) -> QuerySet[Run]:
    """From each target's latest whole audit onwards. Older answers no longer bear on today's score.

    Where a case got no answer in that audit, its last answers stand, so that an outage empties no queue.
    """
    whole = Audit.objects.real().filter(target=OuterRef("target"), partial=False).reverse()
    audits = (
        Audit.objects.finished()
        .filter(target__client__in=clients, target__archived=False)
        .alias(since=Subquery(whole.values("finished_at")[:1]))
        .filter(Q(since=None) | Q(finished_at__gte=F("since")))
    )
    ids = list(audits.values_list("pk", flat=True))
    answered = Run.objects.filter(_ANSWERED, revision=OuterRef("revision"), audit=OuterRef("audit"))
    silent = Run.objects.filter(~_ANSWERED, audit__in=ids, audit__partial=False).exclude(Exists(answered))
    missed = set(silent.values_list("audit__target", "revision"))
    earlier = Run.objects.filter(
        _ANSWERED, audit__in=Audit.objects.real(), revision__in=silent.values("revision")
    )
    revisions = defaultdict(list)
    for target, revision, audit in (
        earlier.values_list("audit__target", "revision").annotate(Max("audit")) if missed else ()
    ):
        if (target, revision) in missed:
            revisions[audit].append(revision)
    last_answers = [Q(audit=audit, revision__in=each) for audit, each in revisions.items()]
    return Run.objects.filter(Q(Q(audit__in=ids), *last_answers, _connector=Q.OR)).exclude(fingerprint="")


def _items(rows: QuerySet[Run], capping: set[int]) -> Iterator[tuple[QueueItem, str]]:
    """Each with its outcome as JSON, which is seldom worth parsing."""
    columns = (
        "pk",
        "audit__target__client",
        "revision",
        "fingerprint",
        "needs_review",
        "status",
        "revision__severity",
    )
    for pk, client, revision, answer, undecided, status, severity, machine, amended in rows.values_list(
        *columns, "machine_json", "amended_json"
    ):
        urgency = _urgency(pk in capping, undecided, status)
        yield (
            QueueItem(urgency, GRAVEST_FIRST.index(severity), revision, pk, answer, client),
            amended or machine,
        )


def _only_statements(outcome_json: str) -> list[str]:
    """The statements that keep a run undecided, if nothing else does."""
    if _UNCONFIRMED not in outcome_json:
        return []
    outcome = Outcome.model_validate_json(outcome_json)
    by_quote: dict[str, ExtraStatement] = {each.quote: each for each in outcome.unconfirmed}
    doubts = [each for each in outcome.assertions if each.holds is None]
    if all(each.id == EXTRAS and each.quote in by_quote for each in doubts):
        return [by_quote[each.quote].text for each in doubts]
    return []


def _urgency(caps: bool, undecided: bool, status: str) -> Urgency:
    if undecided:
        return Urgency.UNDECIDED
    if status in PASSED:
        return Urgency.SPOT_CHECK
    return Urgency.CAPS_SCORE if caps else Urgency.FAILED_BY_MODEL


def _sampled(rows: QuerySet[Run]) -> QuerySet[Run]:
    """Fingerprints are hashes, so those below a limit are a random sample that reviewing does not shift."""
    planned: Iterable[int] = set(rows.values_list("audit__planned_runs", flat=True).distinct())
    limits = [
        When(audit__planned_runs=each, then=Value(f"{16**6 * SAMPLE // each:06x}"))
        for each in planned
        if each > SAMPLE
    ]
    return rows.filter(~Q(status__in=PASSED) | Q(fingerprint__lt=models.Case(*limits, default=Value("g"))))


def _awaited(runs: QuerySet[Run]) -> list[int]:
    """The reruns that a suspected break or a retest waits for."""
    audits = Audit.objects.filter(pk__in=runs.filter(rerun=True, needs_review=True).values("audit"))
    return [run for listed in audits.values_list("awaited_reruns", flat=True) for run in listed]


def _capping_runs(clients: Sequence[Client]) -> set[int]:
    blockers = Finding.objects.filter(
        target__client__in=clients, target__archived=False, state=Finding.State.OPEN, severity__in=list(CAPS)
    )
    records = map(from_json, blockers.values_list("record_json", flat=True))
    return {run for record in records if record.get("unreviewed") for run in record.get("runs", ())}
