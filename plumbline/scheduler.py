"""Finds what is due and gives each piece a process, so that one client's trouble stays its own."""

import logging
import signal
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from django.conf import settings
from django.core.management import call_command
from django.db import close_old_connections
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone
from django_tasks import task

from audits.models import Audit, Schedule, Target
from audits.monitoring import alerts, schedules
from audits.monitoring.delivery import due_deliveries, send_pending
from audits.monitoring.due_work import attend, work_for
from audits.monitoring.monitor_lock import is_attended, may_queue
from audits.pipeline.interruption import InterruptedAuditError
from audits.pipeline.summarise import rescore
from audits.services.policy_sources import check_policies, due_policies
from groundtruth.management.base import BY_SIGNAL
from groundtruth.models import Client
from plumbline import processes

SECONDS_BETWEEN_ROUNDS = 20
# This many audits, and as many senders, start at once. One that takes longer stops holding the others up.
AT_ONCE = 4
SECONDS_OF_PATIENCE = 300

logger = logging.getLogger("plumbline")

Tell = Callable[[str], object]


@dataclass(frozen=True)
class ScheduledWork:
    client: int
    target: int | None = None  # Without one, the work is the client's alerts and watched policies.


def monitor(tell: Tell) -> bool:
    """Does what is due now. Returns whether all of it went well."""
    work_items = due_work_items()
    if len({work_item.client for work_item in work_items}) <= 1:
        went_well = [do(work_item, tell) for work_item in work_items]
        return all(went_well)
    with _ProcessPool() as pool:
        while (work_items := pool.start(work_items)) or pool.at_work:
            pool.wait()
    return pool.all_well


def keep_monitoring() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    swept_on = None
    with _ProcessPool() as pool:
        while True:
            try:
                close_old_connections()
                if (today := timezone.localdate()) != swept_on:
                    swept_on = today
                    _sweep()
                waiting = pool.start(due_work_items())
            except Exception:
                logger.exception("The scheduler will try again.")
                waiting = []
            next_round = time.monotonic() + SECONDS_BETWEEN_ROUNDS
            while (seconds := next_round - time.monotonic()) > 0:
                pool.wait(seconds)
                waiting = pool.start(waiting)


def _sweep() -> None:
    """Expired sessions, and tasks that ended two weeks ago. A cluster's queue forgets its own."""
    call_command("clearsessions")
    if not settings.PLUMBLINE_CLUSTER:
        call_command("prune_db_task_results", queue_name="*", verbosity=0)


def due_work_items() -> list[ScheduledWork]:
    """The due work for this machine. In a cluster, audits go to its workers instead."""
    audits = list(_due_audits())
    if settings.PLUMBLINE_CLUSTER:
        for work_item in audits:
            if work_item.target and may_queue(work_item.target):
                do_on_worker.enqueue(work_item.client, work_item.target)
        audits = []
    with_alerts = {
        *due_deliveries().values_list("destination__client", flat=True),
        *alerts.targets_behind().values_list("client", flat=True),
        *due_policies().values_list("case__client", flat=True),
    }
    return [*map(ScheduledWork, sorted(with_alerts)), *audits]


def _due_audits() -> Iterator[ScheduledWork]:
    unfinished = Audit.objects.filter(target=OuterRef("pk"), finished_at=None).exclude(worker="")
    for target in Target.objects.filter(Q(schedule__isnull=False) | Exists(unfinished)).order_by("pk"):
        try:
            if schedule := Schedule.objects.filter(target=target).first():
                schedules.follow_time_zone(schedule)
                schedules.alert_if_missed(schedule)
            if work_for(target) and not is_attended(target):
                yield ScheduledWork(target.client_id, target.pk)
        except Exception:
            logger.exception("The schedule of %s/%s could not be read.", target.client.slug, target.slug)


def do(work_item: ScheduledWork, tell: Tell) -> bool:
    client = Client.objects.get(pk=work_item.client)
    try:
        if work_item.target:
            return _audit(client.targets.get(pk=work_item.target), tell)
        return all([_alert(client, tell), _check_policies(client, tell)])
    except InterruptedAuditError:
        raise
    except Exception:
        logger.exception("The work for %s broke off, and will be tried again.", client.slug)
        return False


def _audit(target: Target, tell: Tell) -> bool:
    from plumbline.scheduled_reports import file_report

    well = True
    for done in attend(target, file_report):
        tell(f"{target.client.slug}/{target.slug}: {done.text}")
        if done.failed:
            well = False
            send_pending(target.client)
    return _all_sent(target.client, tell) and well


def _alert(client: Client, tell: Tell) -> bool:
    try:
        for target in alerts.targets_behind().filter(client=client):
            rescore(target)
            alerts.catch_up(target)
    finally:
        send_pending(client)
    return _all_sent(client, tell)


def _check_policies(client: Client, tell: Tell) -> bool:
    well = True
    for line, failed in check_policies(client):
        tell(f"{client.slug}/{line}")
        well = well and not failed
    return well


def _all_sent(client: Client, tell: Tell) -> bool:
    refusing = client.destinations.filter(
        paused=False, deliveries__next_try_at__isnull=False, deliveries__problem__gt=""
    )
    problems = dict(refusing.values_list("name", "deliveries__problem"))
    for name, problem in problems.items():
        tell(f"{client.slug}: an alert to {name} will be tried again. {problem}")
    return not problems


@task(queue_name="audits")
def do_on_worker(client: int, target: int) -> None:
    try:
        do(ScheduledWork(client, target), partial(print, flush=True))
    except InterruptedAuditError as error:
        signal.raise_signal(error.signal_number)  # The audit took the signal that was meant for the worker.


def do_and_exit(client: int, target: int | None) -> None:
    try:
        sys.exit(0 if do(ScheduledWork(client, target), partial(print, flush=True)) else 1)
    except InterruptedAuditError as error:
        sys.exit(BY_SIGNAL + error.signal_number)


class _ProcessPool:
    def __init__(self) -> None:
        self.at_work: dict[ScheduledWork, tuple[BaseProcess, float]] = {}
        self.all_well = True

    def __enter__(self) -> "_ProcessPool":
        return self

    def __exit__(self, *error: object) -> None:
        processes.stop([process for process, _started in self.at_work.values()])

    def start(self, work_items: list[ScheduledWork]) -> list[ScheduledWork]:
        """Returns those that must wait. Clients take turns."""
        waiting = [work_item for work_item in work_items if work_item not in self.at_work]
        while ready := [work_item for work_item in waiting if self._has_room_for(work_item)]:
            work_item = min(
                ready, key=lambda each: sum(other.client == each.client for other in self.at_work)
            )
            work = partial(processes.call, f"{__name__}.do_and_exit", work_item.client, work_item.target)
            self.at_work[work_item] = processes.start(str(work_item), work), time.monotonic()
            waiting.remove(work_item)
        return waiting

    def _has_room_for(self, work_item: ScheduledWork) -> bool:
        recent = time.monotonic() - SECONDS_OF_PATIENCE
        started = [
            at for other, (_, at) in self.at_work.items() if bool(other.target) == bool(work_item.target)
        ]
        return sum(at > recent for at in started) < AT_ONCE

    def wait(self, seconds: float = SECONDS_BETWEEN_ROUNDS) -> None:
        ended = wait([process.sentinel for process, _started in self.at_work.values()], seconds)
        for work_item, (process, _started) in list(self.at_work.items()):
            if process.sentinel in ended:
                process.join()
                self.all_well &= process.exitcode == 0
                del self.at_work[work_item]
