"""The browser tab of one run. Profiles act through it, and it records each step that they take."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from playwright.async_api import BrowserContext, Error, Locator, Page, Response
from playwright.async_api import TimeoutError as PlaywrightTimeout

from audits.domain.outcome import Cost
from audits.domain.visit import AgentMove, Gesture, Obstacle
from audits.gate.policy.origin import Control
from audits.gate.session import GateSession
from audits.web.browser import blocking_pages
from audits.web.browser.capture import PageCapture, PageSnapshot
from audits.web.browser.controls import links_on
from audits.web.browser.cpu_wait import seconds_queued
from audits.web.browser.rendering import Rendering
from audits.web.browser.rest import Rest
from audits.web.browser.screenshot_marks import bring_into_view, is_there
from audits.web.browser.scripts import script
from audits.web.browser.traffic import MAX_DIALOGS, Traffic
from audits.web.job import BrowserJob, GateReached, Stopped
from audits.web.redaction import Redactor
from plumbline_core.messages import Message, say

POLL_SECONDS = 0.005
QUIET_POLL_SECONDS = 0.2
BACKGROUND_SECONDS = 1.5  # How long a step waits for any request, even a poll.
CAPTURE_TRIES = 5
WORTH_RETRYING = (429, 502, 503, 504)
LONGEST_RETRY_WAIT = 10

Found = TypeVar("Found")
FrameKind = Literal["setup", "step", "extra", "retry"]


class Input(NamedTuple):
    """What a step put into a field."""

    field: Locator
    key: str
    free_text: bool
    value: str
    secret: bool


class Pressed(NamedTuple):
    """What a step pressed."""

    target: Locator
    name: str
    must_act: bool  # It is a button or a link, so pressing it should do something.


@dataclass
class RawStep:
    """A step, before redaction."""

    action: Message
    kind: FrameKind
    script_step: int | None
    done: bool = False
    seconds: float = 0
    state: PageSnapshot | None = None
    document: Response | None = None
    log_length: int = 0  # Of the gate's log, when the step ended.
    target: Locator | None = None  # What to mark in its screenshot.
    gesture: Gesture | None = None
    input: Input | None = None
    control: Pressed | None = None


class Tab:
    def __init__(
        self, job: BrowserJob, context: BrowserContext, gate: GateSession, redactor: Redactor
    ) -> None:
        self.job, self.site, self.scenario = job, job.site, job.scenario
        self.context, self.gate, self.redactor = context, gate, redactor
        self.traffic = Traffic(context)
        self.recorder = PageCapture(job.scenario, redactor, job.site.timeout / 3 if job.surveys else None)
        self.taken: list[RawStep] = []
        self.current = RawStep(say("The page changed"), "setup", None)  # The step that is under way.
        self.rest = Rest(self.traffic, self.recorder)
        self.rendering = Rendering(self._progress, self.rest, job.site.patience)
        self.last_input = 0.0  # When a field was last changed, by the monotonic clock.
        self.started, self.queued_before = time.monotonic(), seconds_queued()
        self.first_counted = 0  # Earlier frames belong to signing in.
        self.glimpsed: dict[str, str] = {}  # Conditions that were true between two captures.
        self.passing: dict[str, str] = {}  # Those that were true while the last step was still loading.
        self._typed: Response | None = None
        # What a profile reports of its own run.
        self.answer: str | None = None
        self.steps_left = len(job.scenario.steps)
        self.interventions = 0
        self.cost: Cost | None = None
        self.versions: dict[str, str] = {}
        self.agent_log = ""
        self.moves: list[AgentMove] = []
        self.tokens = 0

    @property
    def page(self) -> Page:
        return self.traffic.page

    @property
    def state(self) -> PageSnapshot:
        """The latest state that was captured."""
        return next((taken.state for taken in reversed(self.taken) if taken.state), PageSnapshot())

    @property
    def address_was_typed(self) -> bool:
        return self.traffic.document is self._typed

    @asynccontextmanager
    async def step(
        self,
        action: Message,
        kind: FrameKind = "step",
        script_step: int | None = None,
        *,
        begun: bool = False,
    ) -> AsyncIterator[RawStep]:
        """Runs its block, waits until the page is idle and captures it. Raises if the run must end there."""
        taken, started, document = RawStep(action, kind, script_step), time.monotonic(), self.traffic.document
        self.current, self.passing = taken, {}
        if begun:
            document = self.taken[-1].document
        try:
            yield taken
            await self.wait_until_idle()
            taken.done = True
            taken.state = await self._capture_with(taken.target, document)
        except Stopped as stopped:
            if stopped.stop.obstacle not in (Obstacle.HUNG, Obstacle.DIALOG_LOOP) and taken.state is None:
                with suppress(Error, Stopped):
                    if taken.target:
                        await bring_into_view(taken.target)
                    taken.state = await self._capture_with(taken.target, document)
            raise
        finally:
            taken.seconds, taken.log_length = round(time.monotonic() - started, 2), len(self.gate.log)
            taken.document = self.traffic.document
            self.taken.append(taken)
            self.traffic.frame = len(self.taken)
        await self._face(taken, navigated=taken.document is not document)

    async def record(self, action: Message, kind: FrameKind, gesture: Gesture | None = None) -> None:
        """A step that someone else has already taken in this tab."""
        async with self.step(action, kind, begun=True) as taken:
            taken.gesture = gesture
            if gesture == "open":
                await self.wait_until_idle()
                self._typed = self.traffic.document

    async def open(self, address: str, kind: FrameKind = "step", script_step: int | None = None) -> None:
        async with self.step(say("Go to {address}", address=address), kind, script_step):
            if kind != "setup":
                self.gate.origin.use(Control(kind="address"))
            await self._go(self.site.address(address))

    async def _go(self, url: str) -> None:
        self.current.gesture = "open"
        try:
            await self.watched(self.page.goto(url, wait_until="commit"))
        except Error as error:
            if "Download is starting" in error.message:
                raise Stopped(Obstacle.DOWNLOAD, say("The address gave a download, not a page.")) from None
            # What went wrong with a request is read from the traffic, as it is after a click.
            if "net::ERR_" not in error.message and "interrupted" not in error.message:
                raise
        finally:
            self._typed = self.traffic.document

    async def look_again(self) -> None:
        """Replaces the last step's capture, for a page that may have changed since."""
        taken, self.traffic.frame = self.taken[-1], len(self.taken) - 1
        self.glimpsed |= self.state.sightings
        await self.wait_until_idle()
        taken.state = await self._capture_with(taken.target, taken.document)
        navigated, taken.document = taken.document is not self.traffic.document, self.traffic.document
        taken.log_length, self.traffic.frame = len(self.gate.log), len(self.taken)
        await self._face(taken, navigated=navigated)

    async def catch_up(self) -> None:
        """As `look_again`, but with no capture, which would renew the refs that an agent is holding."""
        await self.wait_until_idle()
        self.taken[-1].log_length = len(self.gate.log)
        if self.gate.stopped.is_set():
            raise GateReached

    async def watched(self, work: Awaitable[Found]) -> Found:
        """Awaits a call into the page, which never returns if the page has hung."""
        task: asyncio.Future[Found] = asyncio.ensure_future(work)
        deadline = time.monotonic() + self.site.timeout
        try:
            while not task.done() and time.monotonic() < deadline and self.traffic.dialogs <= MAX_DIALOGS:
                await asyncio.wait([task], timeout=QUIET_POLL_SECONDS)
            if task.done():
                with suppress(PlaywrightTimeout):
                    return task.result()
        finally:
            task.cancel()
        if self.traffic.dialogs > MAX_DIALOGS:
            raise Stopped(Obstacle.DIALOG_LOOP, say("The page kept opening dialogs."))
        raise Stopped(
            Obstacle.HUNG,
            say("The page did not respond within {seconds} s.", seconds=f"{self.site.timeout:g}"),
        )

    async def patiently(self, look: Callable[[], Awaitable[Found]], patience: float = 0) -> Found:
        """Polls until something is found. The `patience` time-out passes only while the page is idle."""
        started = quiet_since = time.monotonic()
        patience = max(patience, self.site.patience)
        while True:
            looked = time.monotonic()
            found = await self.watched(look())
            if self.traffic.waiting(self.site.timeout) and looked - started < self.site.timeout:
                quiet_since = time.monotonic()
            if found or looked - quiet_since > patience or self.gate.stopped.is_set():
                return found
            await asyncio.sleep(QUIET_POLL_SECONDS)

    async def capture(self) -> PageSnapshot:
        """A tap, a choice or a timer may start a navigation after the page seemed idle."""
        document = self.traffic.document
        for tries_left in reversed(range(CAPTURE_TRIES)):
            try:
                state = await self.watched(self._captured_in_place())
                # A page that arrived only just now may be half read. One that a script writes stays so.
                if state and (state.is_parsed or not tries_left or self.gate.stopped.is_set()):
                    return state
            except Error:
                is_unreadable = not tries_left and self.traffic.document is document
                if is_unreadable or self.traffic.crashed or self.page.is_closed():
                    raise
                await asyncio.sleep(QUIET_POLL_SECONDS)  # The page moved on while it was being read.
            await self.wait_until_idle()
        raise Stopped(Obstacle.REDIRECT_LOOP, say("The page kept redirecting."))

    async def _capture_with(self, target: Locator | None, document: Response | None) -> PageSnapshot:
        state = await self.capture()
        self.gate.origin.see_links(links_on(state), state.language)
        if target and self.traffic.document is document and await is_there(target):
            await state.mark(target, "used")
        return state

    async def _captured_in_place(self) -> PageSnapshot | None:
        """Gives up when the page is replaced, since a screenshot of the old one would never come."""
        document, capturing = self.traffic.document, asyncio.create_task(self.recorder.capture(self.page))
        try:
            while self.traffic.document is document:
                if capturing.done():
                    leaving = self.traffic.navigating and not self.gate.stopped.is_set()
                    return None if leaving else capturing.result()
                await asyncio.wait([capturing], timeout=QUIET_POLL_SECONDS)
            return None
        finally:
            capturing.cancel()

    async def wait_until_idle(self) -> None:
        await self._await_answers()
        await self.rendering.finished(self.traffic.document)
        if self.rendering.scripted and self.traffic.loading:  # What was drawn may have asked for more.
            await self._await_answers()

    async def _progress(self) -> dict[str, Any] | None:
        with suppress(Error):  # The page is moving on.
            if not (self.gate.stopped.is_set() or self.traffic.navigating or self.traffic.crashed):
                return await self.watched(self.recorder.evaluate(self.page, f"({script('progress')})()"))
        return None

    async def _await_answers(self) -> None:
        traffic = self.traffic
        await self.watched(self._until(lambda: not traffic.navigating))
        with self.unless_popup_closes():
            await self.watched(self.page.wait_for_load_state("domcontentloaded"))
            with suppress(PlaywrightTimeout):  # One slow picture or advert does not stop a person either.
                await self.page.wait_for_load_state("load", timeout=self.site.patience * 1000)
        if not await self._within(self.site.timeout, lambda: not traffic.writing):
            traffic.stop_awaiting()
        await self._within(BACKGROUND_SECONDS, lambda: not traffic.waiting(BACKGROUND_SECONDS))
        if traffic.loading and not self.gate.stopped.is_set():
            await self._await_slow_answers()

    async def _await_slow_answers(self) -> None:
        with suppress(Error):  # A notice may be gone by the time that they come.
            self.passing = (await self.watched(self.recorder.look(self.page))).sightings
            self.glimpsed |= self.passing
        if not await self._within(self.site.patience, lambda: not self.traffic.loading):
            self.traffic.stop_awaiting()

    @contextmanager
    def unless_popup_closes(self) -> Iterator[None]:
        """A sign-in or payment window closes itself when its work is done, even in mid-click."""
        page = self.page
        try:
            yield
        except Error:
            if not page.is_closed() or self.page.is_closed():
                raise

    async def _within(self, seconds: float, quiet: Callable[[], Any]) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._until(quiet)
                return True
        return False

    async def _until(self, quiet: Callable[[], Any]) -> None:
        while not (quiet() or self.gate.stopped.is_set() or self.traffic.crashed):  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)

    async def _face(self, taken: RawStep, *, navigated: bool) -> None:
        """Ends the run, or tries again, if the step led to something other than a page."""
        if self.gate.stopped.is_set():
            raise GateReached
        failed, document = self.traffic.failed_navigation, taken.document
        if failed and "TOO_MANY_REDIRECTS" in (failed.failure or ""):
            raise Stopped(Obstacle.REDIRECT_LOOP, say("The page kept redirecting."), url=failed.url)
        if document and navigated and (barrier := blocking_pages.in_response(document, self.state)):
            if taken.kind == "retry" or not _may_retry(document, barrier):
                raise barrier
            wait = document.headers.get("retry-after", "")
            await asyncio.sleep(min(int(wait), LONGEST_RETRY_WAIT) if wait.isdecimal() else 1)
            async with self.step(say("Load the page again"), "retry", taken.script_step):
                await self._go(document.url)
        elif failed:
            raise Stopped(Obstacle.UNREACHABLE, say("The site could not be reached."), url=failed.url)


def _may_retry(document: Response, barrier: Stopped) -> bool:
    return (
        document.status in WORTH_RETRYING
        and document.request.method == "GET"
        and barrier.stop.obstacle in (Obstacle.DENIED, Obstacle.ERROR_PAGE)
    )
