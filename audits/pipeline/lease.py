"""Which process holds an audit, a share or a watch, so that another takes over only when it dies."""

import asyncio
import socket
import threading
import uuid
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.files import locks
from django.db import DatabaseError, connection
from django.db.models import QuerySet
from django.utils import timezone

from audits.models import Audit, Share, Watch
from audits.models.leased import Leased
from plumbline_core.errors import InputError
from plumbline_core.hashing import digest

HEARTBEAT_SECONDS = 2  # An audit that is stopped in the admin goes on for this long at most.
# A process on another machine counts as dead after this much silence. Here, a file lock tells at once.
SILENCE = timedelta(seconds=90)


class LeaseLostError(InputError):
    def __init__(self, work: Audit | Share) -> None:
        number = work.audit_id if isinstance(work, Share) else work.pk
        super().__init__(f"Audit {number} was stopped in the admin, or is being run by another process.")


@contextmanager
def as_worker() -> Iterator[str]:
    """A name that counts as alive for as long as the block runs and the process lives."""
    worker = f"{_machine()}-{uuid.uuid4().hex}"
    file = _lock_file(worker)
    with file.open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        try:
            yield worker
        finally:
            file.unlink()


def is_running(work: Leased) -> bool:
    if getattr(work, "finished_at", None) or not work.worker or not work.heartbeat_at:
        return False
    if not work.worker.startswith(_machine()):
        return timezone.now() - work.heartbeat_at < SILENCE
    try:
        with _lock_file(work.worker).open() as lock:
            return not locks.lock(lock, locks.LOCK_SH | locks.LOCK_NB)
    except FileNotFoundError:
        return False


def claim(work: Leased, worker: str) -> bool:
    """Of two processes that try at once, one succeeds."""
    if is_running(work) or not _as_read(work).update(worker=worker, heartbeat_at=timezone.now()):
        return False
    if work.worker:
        _lock_file(work.worker).unlink(missing_ok=True)
    work.worker = worker
    return True


def renew(work: Audit | Share) -> None:
    if not _as_read(work).update(heartbeat_at=timezone.now()):
        raise LeaseLostError(work)


def release(work: Leased) -> None:
    """Marks work as stopped on purpose. An audit then waits for a person to resume it."""
    _as_read(work).update(worker="")


def expire_all() -> None:
    """For a restored database, against which the processes that it names never ran."""
    for held in (Audit.objects.filter(finished_at=None), Share.objects.all(), Watch.objects.all()):
        held.update(heartbeat_at=None)


async def holding(work: Audit | Share, doing: Awaitable[None]) -> None:
    """Renews the lease until `doing` is done, and cancels that if the lease is lost."""
    task = asyncio.ensure_future(doing)
    try:
        while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
            if not await sync_to_async(_beat)(work):
                raise LeaseLostError(work)
    finally:
        task.cancel()
        await asyncio.wait([task])
    task.result()


@contextmanager
def held_in_background(work: Leased) -> Iterator[None]:
    """Renews the lease from a thread while the block runs, and then releases it."""
    done = threading.Event()

    def keep() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            _beat(work)
            connection.close()

    threading.Thread(target=keep, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        release(work)


def _beat(work: Leased) -> bool:
    """False once another process has the work. A busy database only costs one beat of many."""
    try:
        return bool(_as_read(work).update(heartbeat_at=timezone.now()))
    except DatabaseError:
        return True


def _as_read(work: Leased) -> QuerySet:
    rows = (
        Audit.objects.filter(finished_at=None)
        if isinstance(work, Audit)
        else work._meta.model._default_manager.all()
    )
    return rows.filter(pk=work.pk, worker=work.worker)


def _machine() -> str:
    return digest(f"{socket.gethostname()} {settings.PLUMBLINE_HOME}")[:16]


def _lock_file(worker: str) -> Path:
    folder = settings.PLUMBLINE_HOME / "workers"
    folder.mkdir(exist_ok=True)
    return folder / worker
