"""Work that the admin hands to a worker. Every task is safe to run twice."""

import signal

from django_tasks import task

from audits.domain.options import Options
from audits.models import Job, Target
from audits.pipeline import lease, target_lock
from plumbline_core.errors import InputError
from plumbline_core.secrets.error_text import scrubbed_error


@task
def rescore_target(target_id: int) -> None:
    from audits.pipeline.summarise import rescore

    rescore(Target.objects.get(pk=target_id))


@task(queue_name="shares")
def help_with_audit(audit_id: int) -> None:
    from audits.pipeline.sharding import help_with

    help_with(audit_id)


@task(queue_name="audits")
def discover_scenarios(discovery_id: int) -> None:
    from audits.services.target_discovery import carry_out

    carry_out(discovery_id)


@task(queue_name="audits")
def do_job(job_id: int) -> None:
    from audits.pipeline.interruption import InterruptedAuditError
    from audits.pipeline.runner import resume_audit
    from audits.services.jobs import finish_job

    waiting = Job.objects.filter(pk=job_id, problem="")
    if (job := waiting.first()) is None:
        return
    try:
        while job.audit is None:
            # Requests may join the job, or stop it, for as long as the target is busy.
            target_lock.wait_for(job.target)
            if (job := waiting.first()) is None:
                return
            if job.audit is None:
                _begin(job)
        if not job.audit.finished_at:
            resume_audit(job.audit)
    except lease.LeaseLostError:
        return
    except InterruptedAuditError as error:
        # The audit took the signal that was meant for the worker. The next `serve` resumes it.
        signal.raise_signal(error.signal_number)
    except InputError as error:
        waiting.update(problem=scrubbed_error(error))
    except Exception as error:
        waiting.update(problem=f"{type(error).__name__}. The server's log has the details.")
        raise
    else:
        finish_job(job)


def _begin(job: Job) -> None:
    """The job knows its audit before anything is sent, so after a crash it resumes and never starts anew."""
    from audits.pipeline import plan

    audit = plan.begin(job.target, Options(only=tuple(job.only.splitlines()))).audit
    if Job.objects.filter(pk=job.pk, only=job.only, audit=None).update(audit=audit):
        job.audit = audit
    else:
        audit.delete()
