"""Writes a client file for a website, with the draft scenarios that passed their trial or its chat widget."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import yaml
from django.utils.text import slugify
from pydantic import ValidationError
from yarl import URL

from audits.services.new_targets import TEST_MESSAGE
from audits.services.trials import Tell
from audits.services.widget_discovery import propose_widget
from audits.web.discovery.crawl import read_site
from audits.web.discovery.drafts import TASKS, Fields
from audits.web.discovery.selection import selections
from audits.web.spec import WebsiteSpec
from groundtruth.schemas.platforms import recipe
from plumbline_core.errors import InputError, explain
from plumbline_core.files import check_writable, write_whole

TARGET = "site"
WIDGET_TARGET = "chat"
AUTHORIZED_DAYS = 30
HEADING = """\
# Drafted by `plumbline discover`. Each scenario passed once, and expects what the site showed then.
# Check the client's name, the authorization, and each severity, price and time limit before approval.
"""
WIDGET_HEADING = """\
# Found by `plumbline discover --widget`. Check the client's name and the authorization before loading it.
"""


@dataclass(frozen=True)
class DiscoveryRequest:
    url: str
    authorized_by: str
    out: Path


def discover(wanted: DiscoveryRequest, tell: Tell) -> list[str]:
    """Returns the ids of the scenarios that it wrote. With none, it writes no file."""
    _check_new(wanted.out)
    _as_spec(_target(wanted.url, wanted.authorized_by))
    document = asyncio.run(_client_file(wanted, tell))
    if document["scenarios"]:
        _write(wanted.out, HEADING, document, flow_style=None)
    return [scenario["id"] for scenario in document["scenarios"]]


def discover_widget(
    wanted: DiscoveryRequest, allow: Sequence[str], tell: Tell, confirm: Callable[[str], bool]
) -> list[str]:
    """Returns the slug of the target that it wrote. Unless the answer is confirmed, it writes no file."""
    _check_new(wanted.out)
    target = _target(wanted.url, wanted.authorized_by) | {"slug": WIDGET_TARGET, "kind": "widget"}
    target |= {"allow": list(allow)} if allow else {}
    proposal = propose_widget(target, str(TEST_MESSAGE), "en", date.today())
    for key, selector in proposal.selectors.items():
        tell(f"{key:<9} {selector}")
    if "busy" not in proposal.selectors:
        tell("No busy mark was seen. If the agent pauses within an answer, raise the target's `quiet`.")
    if proposal.trial.outage:
        tell(f"A second visit could not use these. {proposal.trial.outage}")
        return []
    tell(f"Customer  {TEST_MESSAGE}")
    for line in proposal.trial.answer.splitlines():
        tell(f"Agent     {line}")
    if not confirm("Is that the agent's whole answer, and nothing else?"):
        return []
    document = {"client": _client(URL(wanted.url)), "targets": [target | proposal.selectors]}
    _write(wanted.out, WIDGET_HEADING, document, flow_style=False)
    return [WIDGET_TARGET]


def _check_new(out: Path) -> None:
    if out.exists():
        raise InputError(f"{out} exists already. Name a new file.")
    check_writable(out)


def _write(out: Path, heading: str, document: Fields, *, flow_style: bool | None) -> None:
    text = yaml.dump(
        document,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        width=1000,
        default_flow_style=flow_style,
    )
    write_whole(out, (heading + text).encode())


async def _client_file(wanted: DiscoveryRequest, tell: Tell) -> Fields:
    site = await read_site(wanted.url)
    for page in site.read:
        tell(f"Read {page.url}")
    tell(f"Platform: {recipe(site.platform).name if site.platform else 'not recognised'}")
    target = _target(str(site.home.url.with_query(None)), wanted.authorized_by)
    target |= {"platform": site.platform} if site.platform else {}
    common = {"target": TARGET, "source_owner": wanted.authorized_by, "effective_from": date.today()}
    scenarios = []
    async for task, selection in selections(TASKS, site, _as_spec(target), common):
        if selection.scenario:
            scenarios.append(selection.scenario)
            tell(f"✓ {task.id}: {selection.scenario['goal']}")
        else:
            tell(f"✗ {task.id} is left out. {selection.why_not}")
    return {"client": _client(site.home.url), "targets": [target], "scenarios": scenarios}


def _client(url: URL) -> Fields:
    name, ascii_name = ((host or "").removeprefix("www.") for host in (url.host, url.raw_host))
    return {"slug": slugify(ascii_name.replace(".", "-"))[:40].strip("-"), "name": name}


def _target(url: str, authorized_by: str) -> Fields:
    """It is a production target, where the gate refuses every write that no line allows."""
    authorization = {"by": authorized_by, "until": date.today() + timedelta(AUTHORIZED_DAYS)}
    return {"slug": TARGET, "kind": "website", "url": url, "authorization": authorization}


def _as_spec(target: Fields) -> WebsiteSpec:
    try:
        return WebsiteSpec.model_validate(target)
    except ValidationError as error:
        raise InputError(*explain(error, "discover")) from None


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        """Scenarios share values such as their date, and each must be editable alone."""
        return True
