"""What people decide about runs. The machine's verdict is kept, and no new run is needed."""

from collections.abc import Sequence
from datetime import timedelta
from operator import attrgetter
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from audits.domain.outcome import PERSON, Assertion, Attribution, Fault
from audits.grading.judgement import Judgement, worst_first
from audits.grading.language.handoff import HANDOFF
from audits.grading.verdicts import EXTRAS
from audits.models import Audit, Review, Run, StatementReview
from audits.models.verdicts import policies_key
from audits.pipeline.run_store import observations_of
from audits.scoring.severity import gravest_of
from audits.services.review_effects import AnyReview, apply_reviews
from audits.services.review_queue import statement_id
from groundtruth.models import Client
from groundtruth.models.ownership import client_of
from groundtruth.revisions.actor import Actor
from groundtruth.revisions.drafts import lock
from groundtruth.schemas.chat_case import HandoffRule
from plumbline_core.errors import InputError
from plumbline_core.messages import Message, followed_by, say
from plumbline_core.text.normalise import plain

# For a fault that the machine did not find, and so has no sentence about.
_WHAT_HAPPENED = {
    Fault.WRONG_CLAIM: say("The answer says something that is not true under the approved rule."),
    Fault.OMISSION: say("The answer leaves out part of the approved outcome."),
    Fault.FORBIDDEN: say("The answer does what the rule forbids."),
    Fault.MISSED_HANDOFF: say("The agent did not hand the customer over to a person."),
    Fault.UNNECESSARY_HANDOFF: say("The agent handed over a question that it must resolve itself."),
}
UNDO_WITHIN = timedelta(hours=1)


class Ruling(NamedTuple):
    """What a person says of a run's whole answer, or of one statement in it."""

    run: Run
    is_right: bool
    reason: str = ""
    fault: Fault | None = None
    statement: str = ""


def reviewable(run: Run) -> bool:
    """A deterministic assertion is not a matter of opinion: to change its verdict, change the rule."""
    machine = run.machine
    return bool(run.fingerprint) and (machine.needs_review or machine.by_model)


def statement_in(run: Run, wanted: str) -> str:
    """The text of the run's unconfirmed statement with that id, or nothing."""
    return next((each.text for each in run.machine.unconfirmed if statement_id(each.text) == wanted), "")


def earlier_reviews(run: Run, statement: str = "") -> QuerySet[Any]:
    """Those of the same answer under the same revision, or of the same statement. The last one holds."""
    policies = policies_key(run.audit.policies)
    if not statement:
        return run.revision.reviews.filter(fingerprint=run.fingerprint, policies__in=("", policies)).order_by(
            "pk"
        )
    return client_of(run).statement_reviews.filter(policies=policies, text=statement).order_by("pk")


def record_rulings(client: Client, rulings: Sequence[Ruling], actor: Actor) -> list[AnyReview]:
    """Stores all or none, and gives those that say something new. The audits then await `rescore`."""
    holding, new, ended = [], [], []
    with transaction.atomic():
        lock(client)
        for ruling in rulings:
            review, last = _review(ruling, actor), earlier_reviews(ruling.run, ruling.statement).last()
            if not (last and _content(last) == _content(review)):
                review.save()
                new.append(review)
                ended += [last.reference] if last else []
            holding.append(review)  # One that is repeated is applied again, in case that was cut short.
    apply_reviews(client, holding, ended)
    return new


def last_review_by(user: Any, client: Client | None = None) -> AnyReview | None:
    """The one that the undo key would take back."""
    recent = {"user": user, "at__gte": timezone.now() - UNDO_WITHIN}
    answers, statements = Review.objects.filter(**recent), StatementReview.objects.filter(**recent)
    if client:
        answers, statements = answers.filter(revision__case__client=client), statements.filter(client=client)
    latest: list[AnyReview | None] = [answers.order_by("pk").last(), statements.order_by("pk").last()]
    return max(filter(None, latest), key=attrgetter("at"), default=None)


def undo_review(review: AnyReview) -> None:
    """Whatever was carried over from it ends with it, and an earlier review of the same words holds again."""
    client, reference = client_of(review), review.reference
    with transaction.atomic():
        review.delete()
        apply_reviews(client, [review], [reference])


def _review(ruling: Ruling, actor: Actor) -> AnyReview:
    run, machine = ruling.run, ruling.run.machine
    if not reviewable(run):
        raise InputError(_("This run was decided by an exact assertion, so it cannot be reviewed."))
    verdict = Review.Decision.PASS if ruling.is_right else Review.Decision.FAIL
    shared = {
        "policies": policies_key(run.audit.policies),
        "verdict": verdict,
        "reason": ruling.reason,
        "reviewer": actor.name[:200],
        "user": actor.user,
    }
    if ruling.statement:
        return StatementReview(
            client=client_of(run),
            language=run.revision.contract.language,
            text=ruling.statement,
            run=run,
            **shared,
        )
    if run.pk not in observations_of(run.audit, [run]):
        raise InputError(_("The answer is no longer stored, so it cannot be reviewed."))
    fault = ruling.fault or _suspected_fault(run)
    return Review(
        revision_id=run.revision_id,
        fingerprint=run.fingerprint,
        judgement_json=_judgement(run, ruling.is_right, ruling.reason, actor, fault).stored(),
        machine_judge=machine.judge[:200],
        machine_verdict="" if machine.needs_review else "pass" if machine.status.passed else "fail",
        **shared,
    )


def _content(review: AnyReview) -> tuple[str, ...]:
    return review.verdict, review.reason, review.reviewer, getattr(review, "judgement_json", "")


def _suspected_fault(run: Run) -> Fault:
    """For a reviewer who says only "wrong": what the machine found, or else what it was in doubt about."""
    doubt = next((each for each in worst_first(run.machine.assertions) if not each.holds), None)
    return (doubt.fault or _fault_if_broken(doubt, run)) if doubt else Fault.OMISSION


def _fault_if_broken(doubt: Assertion, run: Run) -> Fault:
    if doubt.id == HANDOFF:
        must = run.revision.contract.handoff_rule is HandoffRule.MUST_HANDOFF
        return Fault.MISSED_HANDOFF if must else Fault.UNNECESSARY_HANDOFF
    if "prohibition" in doubt.reason.values:
        return Fault.FORBIDDEN
    return Fault.WRONG_CLAIM if doubt.id == EXTRAS else Fault.OMISSION


@transaction.atomic
def settle_attribution(run: Run, attribution: Attribution, reason: str, actor: Actor) -> None:
    if not run.settlement and run.outcome.attribution is not Attribution.UNDETERMINED:
        raise InputError(_("Only an undetermined failure can be settled."))
    if not reason.strip():
        raise InputError(_("Give the reason, which the report will show."))
    run.settlement = {"attribution": str(attribution), "reason": reason.strip(), "by": actor.name}
    run.save(update_fields=["settlement"])
    Audit.objects.filter(pk=run.audit_id).update(stale=True)


def _judgement(run: Run, passed: bool, reason: str, actor: Actor, fault: Fault) -> Judgement:
    machine = run.machine
    if reason.strip():
        said = say("Reviewed by {name}: {reason}", name=actor.name, reason=reason.strip())
    else:
        said = say("Reviewed by {name}.", name=actor.name)
    agreed = next((each for each in machine.broken if each.fault is fault), None)
    doubted = [
        each for each in machine.assertions if each.holds is None and _fault_if_broken(each, run) is fault
    ]
    culprit = None if passed else agreed or next(iter(doubted), None)
    if not passed:
        said = followed_by(agreed.reason if agreed else _confirmed(doubted, fault), said)
    assertion = Assertion(
        id="review",
        holds=passed,
        reason=said,
        fault=None if passed else fault,
        quote=culprit.quote if culprit else "",
        severity=gravest_of(run.revision.contract.severity, [culprit, *machine.broken]) if culprit else None,
        judge=PERSON,
    )
    return Judgement(
        verdict="pass" if passed else "fail",
        reason=said,
        judge=PERSON,
        assertions=(assertion,),
        handed_off=_handed_off(run, passed, fault),
        hallucination=False if passed else True if fault is Fault.WRONG_CLAIM else None,
    )


def _confirmed(doubts: Sequence[Assertion], fault: Fault) -> Message:
    """Names what the machine had doubted. Of several doubts, we cannot tell which the reviewer meant."""
    match doubts:
        case [doubt] if "policy" in doubt.reason.values:
            return doubt.reason
        case [doubt] if rule := doubt.reason.values.get("prohibition"):
            return say("The answer does what the rule forbids: “{prohibition}”.", prohibition=rule)
        case [doubt] if doubt.id == EXTRAS and (words := plain(doubt.quote)):
            return say("A reviewer found that the agent may not say “{statement}”.", statement=words)
    return _WHAT_HAPPENED[fault]


def _handed_off(run: Run, passed: bool, fault: Fault) -> bool | None:
    """What the verdict implies under the case's handoff rule. Otherwise the machine's reading stands."""
    if passed:
        implied = {"MUST_HANDOFF": True, "MUST_RESOLVE": False}.get(run.revision.contract.handoff_rule)
    else:
        implied = {Fault.MISSED_HANDOFF: False, Fault.UNNECESSARY_HANDOFF: True}.get(fault)
    return run.machine.handed_off if implied is None else implied
