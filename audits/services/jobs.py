"""Asks a worker for an audit or for new scores, and stops audits."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext as _

from audits.models import Discovery, Finding, Job, Schedule, Target
from audits.monitoring.schedules import move_on
from audits.pipeline import lease, target_lock
from audits.task_queue import enqueue
from groundtruth.models import Client
from groundtruth.revisions.drafts import lock
from groundtruth.revisions.in_force import covering
from plumbline_core.errors import InputError


@transaction.atomic
def request_audit(target: Target, only: Iterable[str] = (), findings: Iterable[int] = ()) -> None:
    """Requests that have not begun become one, and asking for what is already running adds nothing."""
    client, cases = target.client, set(only)
    if target.archived:
        raise InputError(_("This target is archived, so it cannot be audited."))
    if not covering(client.today()).filter(case__client=client, case__kind=target.case_kind).exists():
        raise InputError(_("There is nothing to audit yet: no approved rule is in force today."))
    lock(client)
    target.jobs.filter(~Q(problem="") | Q(audit__finished_at__isnull=False)).delete()
    wanted = "\n".join(sorted(cases))
    job = target.jobs.filter(only=wanted).first() or target.jobs.filter(audit=None).first()
    if job is None:
        enqueue("do_job", target.jobs.create(only=wanted, findings=list(findings)).pk)
        return
    job.only = "\n".join(sorted({*job.only.splitlines(), *cases})) if job.only and cases else ""
    job.findings = sorted({*job.findings, *findings})
    job.save(update_fields=["only", "findings"])


def request_retest(finding: Finding) -> None:
    """A technical check has no cases of its own, so it takes a whole audit."""
    record = finding.record
    request_audit(
        finding.target, [] if record.check else [each.case for each in record.retests], [finding.pk]
    )


@transaction.atomic
def finish_job(job: Job) -> None:
    """A retest that has come closer but needs another audit, as a technical check's does, gets one."""
    lock(job.target.client)
    done = Job.objects.filter(pk=job.pk, audit__finished_at__isnull=False).first()
    if done is None or done.audit is None:
        return
    audit, previous = done.audit, done.audit.previous()
    before = {each.key: each.passes for each in previous.summary.findings} if previous else {}
    asked_for = list(done.target.findings.filter(pk__in=done.findings, state=Finding.State.OPEN))
    done.delete()
    if not (audit.halted or audit.runs.filter(needs_review=True).exists()):
        for finding in asked_for:
            if finding.record.passes > before.get(finding.key, 0):
                request_retest(finding)


@transaction.atomic
def stop_audits(target: Target) -> None:
    """Ends what runs and what waits. The runs made so far are kept, and they change no score or finding."""
    lock(target.client)
    target.jobs.all().delete()
    for audit in target_lock.held(target):
        lease.release(audit)
        audit.shares.all().delete()
    for schedule in Schedule.objects.filter(target=target, audit__isnull=False, audit__finished_at=None):
        move_on(schedule)


def request_rescore(target: Target) -> None:
    enqueue("rescore_target", target.pk)


def request_rescores(client: Client) -> None:
    """For each target whose audits a review has changed."""
    for target in client.targets.filter(audits__stale=True).distinct():
        request_rescore(target)


def requeue_abandoned() -> None:
    """A task whose worker was killed stays claimed for ever, so its work is queued anew."""
    for job in Job.objects.filter(problem=""):
        enqueue("do_job", job.pk)
    for discovery in Discovery.objects.filter(finished_at=None):
        enqueue("discover_scenarios", discovery.pk)
    for target in Target.objects.filter(audits__stale=True).distinct():
        request_rescore(target)
