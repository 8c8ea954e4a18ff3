"""Drafts scenarios for a stored website. A worker does it, since the trials take a minute or two."""

import asyncio
from collections.abc import Iterator
from itertools import count

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from audits.models import Discovery, Target
from audits.pipeline import target_lock
from audits.services.readiness import obstacles
from audits.task_queue import enqueue
from audits.web.discovery.drafts import TASKS, Task
from audits.web.spec import WebsiteSpec
from groundtruth.models import Case
from groundtruth.revisions.actor import Actor
from groundtruth.revisions.drafts import draft, latest_revisions, lock
from groundtruth.schemas.scenario import Scenario
from plumbline_core.errors import InputError
from plumbline_core.messages import Message, say, verbatim
from plumbline_core.narrowing import as_type
from plumbline_core.secrets.error_text import scrubbed_error


@transaction.atomic
def request_discovery(target: Target, actor: Actor) -> None:
    """Asking for what is already under way adds nothing."""
    if target.archived or not target.is_website:
        raise InputError(_("Scenarios can be drafted only for a website that is in use."))
    if problems := obstacles(target):
        raise InputError(*problems)
    lock(target.client)
    Discovery.objects.filter(target=target).exclude(finished_at=None).delete()
    discovery, is_new = Discovery.objects.get_or_create(
        target=target, defaults={"requested_by": actor.name[:200]}
    )
    if is_new:
        enqueue("discover_scenarios", discovery.pk)


def carry_out(discovery_id: int) -> None:
    """If the worker is stopped, the request stays unfinished, and the next `serve` queues it again."""
    if (discovery := Discovery.objects.filter(pk=discovery_id, finished_at=None).first()) is None:
        return
    try:
        notes = _draft_scenarios(discovery.target, Actor(discovery.requested_by))
    except InputError as error:
        notes = [verbatim(scrubbed_error(error))]
    except Exception:
        _finish(discovery_id, [say("Something went wrong. The server's log has the details.")])
        raise
    _finish(discovery_id, notes)


def _finish(discovery_id: int, notes: list[Message]) -> None:
    Discovery.objects.filter(pk=discovery_id, finished_at=None).update(
        finished_at=timezone.now(), notes=[note.model_dump(mode="json") for note in notes]
    )


def _draft_scenarios(target: Target, actor: Actor) -> list[Message]:
    from audits.web.discovery.crawl import read_site
    from audits.web.discovery.selection import selections

    target_lock.wait_for(target)
    target.refresh_from_db()  # Its settings may have changed during the wait.
    if problems := obstacles(target):
        raise InputError(*problems)
    # Nobody has read these drafts yet, so even a sandbox gets only the writes that they list.
    # The reset hook is left out, since it would wipe the basket of an audit that starts meanwhile.
    spec = as_type(WebsiteSpec, target.spec).model_copy(update={"environment": "production", "reset": None})
    owner = spec.authorization.by if spec.authorization else ""
    common = {"target": target.slug, "source_owner": owner, "effective_from": target.client.today()}
    tasks = _tasks_without_scenario(target)
    if not tasks:
        return [say("It already has every scenario that can be drafted.")]

    async def try_drafts() -> list[tuple[Task, Scenario | Message]]:
        site = await read_site(spec.url, spec)
        return [(task, one.tried or one.why_not) async for task, one in selections(tasks, site, spec, common)]

    results = asyncio.run(try_drafts())
    with transaction.atomic():
        lock(target.client)
        still_wanted = _tasks_without_scenario(target)
        return list(_store(target, actor, [each for each in results if each[0] in still_wanted]))


def _store(target: Target, actor: Actor, results: list[tuple[Task, Scenario | Message]]) -> Iterator[Message]:
    taken = {key.upper() for key in target.client.cases.values_list("key", flat=True)}
    for task, result in results:
        if isinstance(result, Message):
            yield say("{id} is left out. {reason}", id=task.id, reason=result)
            continue
        key = next(key for number in count(1) if (key := f"{_stem(task.id)}-{number}") not in taken)
        draft(target.client, [result.model_copy(update={"id": key})], actor)
        yield say("{id} passed its trial and is now a draft: {goal}", id=key, goal=result.goal)


def _tasks_without_scenario(target: Target) -> list[Task]:
    """A scenario that someone has edited, rejected or retired is not drafted again."""
    revisions = latest_revisions(target.client).filter(case__kind=Case.Kind.SCENARIO)
    stems = {
        _stem(one.case.key) for one in revisions if as_type(Scenario, one.contract).target == target.slug
    }
    return [task for task in TASKS if _stem(task.id) not in stems]


def _stem(key: str) -> str:
    return key.rpartition("-")[0].upper()
