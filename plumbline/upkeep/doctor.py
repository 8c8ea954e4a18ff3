"""Checks an installation. Each check returns what it found in order, or raises with the cause."""

import asyncio
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone

from audits.grading.judges.model.files import FOLDER_VARIABLE, converted_model, model_folder
from audits.models import Destination, Evidence, Schedule, Target
from audits.monitoring.schedules import overdue_since
from audits.services.readiness import obstacles
from audits.storage.evidence import file_name
from groundtruth.models import Client
from plumbline.auto_migrate import ensure_schema
from plumbline.upkeep.backups import applied_migrations
from plumbline.upkeep.connectivity import SECONDS_TO_CONNECT, check_target
from plumbline.upkeep.database import is_sqlite
from plumbline_core.errors import InputError
from plumbline_core.secrets.environment import Secrets
from plumbline_core.secrets.error_text import scrubbed_error
from reports.pdf import typesetting

LEAST_FREE_BYTES = 10**9
FILES_SAMPLED = 20
LONGEST_WAIT = timedelta(minutes=5)

# For a failure that does not itself say how to mend it.
REMEDIES = {
    "database": "Check DATABASE_URL and its server, or PLUMBLINE_HOME. If the data is damaged, `restore` a "
    "backup into a new one.",
    "storage": "Check PLUMBLINE_S3_BUCKET and the AWS_… variables, or that PLUMBLINE_HOME can be written.",
    "queue": "Check REDIS_URL and its server.",
    "model": f"Allow huggingface.co, or set {FOLDER_VARIABLE} to a copy. If the cached model is damaged, "
    "delete it and run `doctor --fetch-model`.",
    "browser": "Run `playwright install chromium-headless-shell`, or set PLUMBLINE_CHROMIUM.",
    "fonts": "Install Pango: libpango-1.0-0, libpangoft2-1.0-0 and libharfbuzz-subset0 on Debian.",
}


class Caution(InputError):
    """Worth knowing, but audits can run."""


@dataclass(frozen=True)
class HealthCheck:
    subject: str
    state: Literal["ok", "note", "FAULT"]
    lines: tuple[str, ...]


def examine(*, fetch_model: bool) -> Iterator[HealthCheck]:
    yield (database := _diagnose("database", _database))
    readable = database.state != "FAULT"
    yield _diagnose("storage", partial(_storage, readable))
    yield _diagnose("queue", partial(_queue, readable))
    yield _diagnose("browser", _browser)
    yield _diagnose("fonts", _fonts)
    yield _diagnose("model", partial(_model, fetch_model))
    if not readable:
        yield HealthCheck("secrets, targets", "note", ("Not checked, since they are named in the database.",))
        return
    yield _diagnose("secrets", _secrets)
    in_use = Target.objects.filter(archived=False).select_related("client")
    for target in in_use.order_by("client__slug", "slug"):
        yield _diagnose(f"target {target.client.slug}/{target.slug}", partial(check_target, target))
        if not target.archived and (found := obstacles(target)):
            yield HealthCheck(f"rules for {target.client.slug}/{target.slug}", "note", tuple(found))


def _diagnose(subject: str, check: Callable[[], str]) -> HealthCheck:
    try:
        return HealthCheck(subject, "ok", (check(),))
    except InputError as error:
        return HealthCheck(subject, "note" if isinstance(error, Caution) else "FAULT", error.problems)
    except Exception as error:
        cause = " ".join(scrubbed_error(error).split()) or type(error).__name__
        return HealthCheck(
            subject, "FAULT", (cause, REMEDIES.get(subject, "Correct the client file and `load` it."))
        )


def _database() -> str:
    if not is_sqlite():
        connection.settings_dict["OPTIONS"].setdefault("connect_timeout", SECONDS_TO_CONNECT)
    applied_migrations()
    ensure_schema()
    # On SQLite a transaction takes the write lock, which shows whether another program holds it.
    with transaction.atomic():
        clients = Client.objects.count()
    if is_sqlite():
        with connection.cursor() as cursor:
            (verdict,) = cursor.execute("PRAGMA quick_check(1)").fetchone()
        if verdict != "ok":
            raise ValueError(verdict)
    return f"{connection.display_name}, {connection.settings_dict['NAME']}. Clients: {clients}."


def _storage(database_is_readable: bool) -> str:
    name = default_storage.save(f"doctor-{uuid.uuid4().hex}", ContentFile(b"test"))
    default_storage.open(name).close()
    default_storage.delete(name)
    latest = Evidence.objects.filter(content=None).order_by("-pk").values_list("client", "digest")
    names = [file_name(*piece) for piece in latest[:FILES_SAMPLED]] if database_is_readable else []
    if lost := [name for name in names if not default_storage.exists(name)]:
        raise InputError(
            f"{len(lost)} of the latest {len(names)} evidence files are not there, such as {lost[0]}.",
            "Give every machine the same PLUMBLINE_S3_BUCKET, or `restore` a backup.",
        )
    if (free := shutil.disk_usage(settings.PLUMBLINE_HOME).free) < LEAST_FREE_BYTES:
        raise Caution(f"Only {free // 10**6} MB is free in {settings.PLUMBLINE_HOME}. Make room, or `prune`.")
    return (
        f"Files can be kept in {os.environ.get('PLUMBLINE_S3_BUCKET') or settings.PLUMBLINE_HOME / 'files'}."
    )


def _queue(database_is_readable: bool) -> str:
    found = _shared_queue() if settings.PLUMBLINE_CLUSTER else "Tasks are queued in the database."
    if not database_is_readable:
        return found
    from django_tasks_db.models import DBTaskResult

    # An audit may wait long for another to end, but a worker takes these at once.
    if DBTaskResult.objects.ready().filter(
        queue_name="default", enqueued_at__lt=timezone.now() - LONGEST_WAIT
    ):
        raise InputError("Tasks are waiting and nothing takes them. Start `serve` or `worker`.")
    if late := [str(each) for each in Schedule.objects.all() if overdue_since(each)]:
        raise InputError(f"Scheduled audits are overdue: {', '.join(late)}. Start `serve`, or run `monitor`.")
    return found


def _shared_queue() -> str:
    from redis import Redis
    from rq import Worker

    workers = Worker.count(Redis.from_url(os.environ["REDIS_URL"], socket_timeout=SECONDS_TO_CONNECT))
    shared = ("DATABASE_URL", "PLUMBLINE_S3_BUCKET", "PLUMBLINE_KEY")
    notes = [
        f"Several machines must share one {name}. Set it." for name in shared if not os.environ.get(name)
    ]
    if not workers:
        notes.append("Redis answers, but no worker listens. Start `serve` or `worker`.")
    if notes:
        raise Caution(*notes)
    return f"Redis answers. Workers: {workers}."


def _browser() -> str:
    from playwright.async_api import async_playwright

    from audits.gate.chromium import launch
    from audits.gate.self_test import self_test
    from audits.gate.session import Gate

    async def try_out() -> str:
        async with Gate() as gate, async_playwright() as playwright:
            browser = await launch(playwright, gate.dead_end_url)
            await self_test(gate, browser)
            return f"Chromium {browser.version} starts, and the stop gate holds it."

    found = asyncio.run(try_out())
    if not shutil.which("ffmpeg"):
        raise Caution(found, "Website runs will have no video. Install ffmpeg.")
    return found


def _fonts() -> str:
    sheet = settings.ASSETS / "static/plumbline/fonts.css"
    names = re.findall(
        r"fonts/([\w.-]+)\)", sheet.read_text() + (sheet.parents[1] / "reports/paper.css").read_text()
    )
    if lost := [name for name in names if not (sheet.parent / "fonts" / name).is_file()]:
        raise InputError(f"These fonts are missing: {', '.join(lost)}. Install Plumbline again.")
    page = f'<link rel=stylesheet href="{sheet.as_uri()}"><p style="font-family: Plex Sans">Aä Її'
    try:
        with tempfile.TemporaryDirectory() as folder, typesetting(page, Path(folder)):
            pass
    except InputError as error:
        raise InputError(*error.problems, REMEDIES["fonts"]) from None
    return "A PDF can be made with the reports' own fonts."


def _model(fetch: bool) -> str:
    if not (fetch or os.environ.get(FOLDER_VARIABLE) or model_folder().is_dir()):
        raise Caution("The first audit of a prose rule will download it. `doctor --fetch-model` does so now.")
    from audits.grading.criteria.criteria import Field
    from audits.grading.judges.model.query import Query, Relation
    from audits.grading.judges.model.reader import Reader
    from audits.grading.judges.model.runtime import OnnxNetwork
    from plumbline_core.text.language import language_of

    folder, english = converted_model(), language_of("en")
    assert english
    try:
        criteria = (("Returns are free.", Field.EXPECTED), ("Returns cost €5.", Field.EXPECTED))
        reading = Reader(folder, OnnxNetwork(folder)).read(
            Query("", ("Returns are free.",), criteria, english)
        )
        if reading.relation.argmax(1).tolist() != [Relation.MET, Relation.CONTRADICTED]:
            raise ValueError("it misreads a plain sentence")
    except Exception as error:
        raise InputError(
            f"It is damaged: {error}", f"Delete {folder} and run `doctor --fetch-model`."
        ) from None
    return f"The embedded judge reads, from {folder}."


def _secrets() -> str:
    users = [
        *((f"Target {each.client.slug}/{each.slug}", each.config) for each in Target.objects.all()),
        *((f"The judge of {each.slug}", each.judge) for each in Client.objects.all()),
        *((f"An alert destination of {each.client.slug}", each.url) for each in Destination.objects.all()),
    ]
    names: set[str] = set()
    problems: list[str] = []
    for user, configuration in users:
        try:
            names.update(Secrets(str(configuration)).values)
        except InputError as error:
            problems += [f"{user}: {problem}" for problem in error.problems]
    if problems:
        raise InputError(*problems, "Set each one wherever `serve`, `worker`, `monitor` or `audit` runs.")
    return f"All that are named are set ({len(names)})."
