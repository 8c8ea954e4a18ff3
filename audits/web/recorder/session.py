"""A visible browser behind the stop gate, and the operator's say over its writes."""

import asyncio
import re
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TextIO
from urllib.parse import urlsplit

from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Page, async_playwright

from audits.gate.chromium import start
from audits.gate.policy.rules import GatePolicy
from audits.gate.proxy.relay import GATE_HEADER
from audits.gate.self_test import self_test
from audits.gate.session import Gate, GateSession
from audits.web.browser.scripts import script
from audits.web.recorder.naming import replayable
from audits.web.recorder.steps import StepLog
from audits.web.recorder.writes import Write, Writes
from audits.web.spec import WebsiteSpec
from plumbline_core.errors import InputError
from plumbline_core.secrets.environment import PLACEHOLDER

POLL_SECONDS = 0.1
ORDER = re.compile(r"(allow|stop) ([0-9]{1,6})")
HELP = "Type “allow N” to let write N through, “stop N” to make it the stopping point, or “done”."


@dataclass(frozen=True)
class Recording:
    step_log: StepLog
    writes: Writes
    title: str  # Of the last page.
    path: str


@dataclass(frozen=True)
class Terminal:
    orders: TextIO
    tell: Callable[[str], None]


async def record(
    site: WebsiteSpec, address: str, stop_before: Sequence[str], step_log: StepLog, terminal: Terminal
) -> Recording:
    policy = GatePolicy(hosts=site.hosts, environment=site.environment, stop_before=tuple(stop_before))
    policy = policy.with_recipe_of(site.platform)
    access = site.access_from_environment()
    async with Gate() as gate, async_playwright() as playwright:
        browser = await start(playwright.chromium, gate.dead_end_url, visible=True)
        await self_test(gate, browser)
        async with gate.session(policy, ca_file=site.ca_file, access=access) as session:
            sitting = RecordingSession(site, session, step_log, terminal)
            try:
                await sitting.open(browser, address)
                await sitting.attend()
            finally:
                session.seal()
    stops = [write.after_steps for write in sitting.writes.met if write.fate == "stop_before"]
    step_log.end = min(stops, default=None)  # A run ends at the gate, so later steps could never be replayed.
    return Recording(step_log, sitting.writes, sitting.title, sitting.path)


class RecordingSession:
    def __init__(self, site: WebsiteSpec, gate: GateSession, step_log: StepLog, terminal: Terminal) -> None:
        self.writes, self.title, self.path = Writes(gate.guard), "", "/"
        self._site, self._gate, self._notebook, self._terminal = site, gate, step_log, terminal
        self._done = False
        self._in_order = asyncio.Lock()  # A typed address takes longer to make out than what is done next.

    async def open(self, browser: Browser, address: str) -> None:
        self._context: BrowserContext = await browser.new_context(
            proxy=self._gate.proxy, no_viewport=True, accept_downloads=False
        )
        # With a listener, dialogs are left for the operator to answer.
        self._context.on("dialog", lambda _: None)
        await self._context.expose_function("plumblineHeard", self._hear)
        await self._context.expose_binding("plumblineName", self._name)
        await self._context.add_init_script(f"({script('listen')})({script('describe')})")
        page = await self._context.new_page()
        try:
            answer = await page.goto(self._site.address(address), wait_until="domcontentloaded")
        except Error:
            answer = None
        if not answer or GATE_HEADER in answer.headers:
            raise InputError(f"{self._site.address(address)} could not be opened through the stop gate.")
        await self._watch(page)
        self._context.on("page", self._watch)
        self._terminal.tell(f"Recording. Use the browser as a customer would.\n{HELP}")

    async def _hear(self, report: object) -> None:
        async with self._in_order:
            self._notebook.hear(report)

    async def _name(self, source: dict[str, Any], number: object, ways: object) -> None:
        name = await replayable(source["page"], str(number), ways)
        if name and not PLACEHOLDER.search(name.model_dump_json()):
            self._notebook.names[str(number)] = name

    async def _watch(self, page: Page) -> None:
        with suppress(Error):
            protocol = await self._context.new_cdp_session(page)
            history = await protocol.send("Page.getNavigationHistory")
            visited = [entry["id"] for entry in history["entries"]]
            page.on("domcontentloaded", lambda _: self._arrived(page, protocol, visited))
            self.title = await page.title()

    async def _arrived(self, page: Page, protocol: CDPSession, visited: list[int]) -> None:
        """Typing an address, or going back, makes no event in the page."""
        with suppress(Error):
            async with self._in_order:
                history = await protocol.send("Page.getNavigationHistory")
                entry = history["entries"][history["currentIndex"]]
                by_hand = entry["id"] in visited or entry["transitionType"] == "typed"
                if by_hand and entry["id"] not in visited[-1:]:
                    address = re.sub(f"^{re.escape(self._site.address('/'))}", "/", entry["url"])
                    self._notebook.hear({"action": "goto", "value": address})
                visited.append(entry["id"])
            self.title = await page.title()

    async def attend(self) -> None:
        """Until the operator says so, presses Ctrl-C, or closes the browser."""
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, self._obey, "done")
        threading.Thread(target=self._read_orders, args=[loop], daemon=True).start()
        while not self._done and self._context.pages:
            await asyncio.sleep(POLL_SECONDS)
            if self._context.pages:
                self.path = urlsplit(self._context.pages[-1].url).path
            for number, write in self.writes.news():
                with suppress(Error):  # This round trip lets the action that made the write arrive first.
                    await self._context.cookies()
                write.after_steps = len(self._notebook)
                self._terminal.tell(
                    f"[{number}] {self._notebook.redactor.text(write.line)}: {self._fate(write)}"
                )

    def _read_orders(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError):  # The recording has ended.
            for line in self._terminal.orders:
                loop.call_soon_threadsafe(self._obey, line.strip().lower())

    def _fate(self, write: Write) -> str:
        if write.fate == "stop_before":
            return "held, as the platform or another scenario stops before it."
        return "sent, as this is a sandbox." if write.was_sent else "refused."

    def _obey(self, order: str) -> None:
        given = ORDER.fullmatch(order)
        if order == "done":
            self._done = True
        elif not given:
            self._terminal.tell(HELP)
        elif not self.writes.decide(int(given[2]), "allow" if given[1] == "allow" else "stop_before"):
            self._terminal.tell("There is no such write, or it is a stopping point and stays one.")
        elif given[1] == "allow":
            self._notebook.expect_repeat()
            self._terminal.tell("Allowed. If it was refused, repeat the action in the browser.")
        else:
            self._terminal.tell("It is the stopping point.")
