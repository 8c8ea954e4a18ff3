"""Captures each state that a run visits: what it says, how it looks, and which conditions are true in it."""

import asyncio
import base64
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession, ElementHandle, Error, Locator, Page

from audits.domain.channel import Attachment
from audits.domain.survey import PageFacts
from audits.domain.visit import Mark, MarkKind
from audits.web.browser.conditions import seen_on_page
from audits.web.browser.page_facts import page_facts
from audits.web.browser.screenshot_marks import Box, box_of, bring_into_view, element_of, marks_for
from audits.web.browser.scripts import script
from audits.web.browser.selectors import is_shown
from audits.web.browser.trace_filter import trace_state
from audits.web.browser.video import LONGEST_SIDE
from audits.web.redaction import Redactor
from groundtruth.schemas.conditions import Condition
from groundtruth.schemas.scenario import Scenario
from plumbline_core.secrets.detection import cards_in
from plumbline_core.secrets.names import kind_of

MAX_TEXT_CHARACTERS = 2_000_000
MAX_FILM_FRAMES = 600
FILM_INTERVAL = 0.1
SECRET_AUTOCOMPLETE = {"cc-number": "card", "cc-csc": "card", "one-time-code": "password"}
FRAME_SECONDS = 3


@dataclass
class PageSnapshot:
    """One state of the page. Its text is unredacted, and never leaves the browser's process."""

    url: str = ""
    title: str = ""
    language: str = ""
    text: str = ""
    is_parsed: bool = True
    asks_password: bool = False
    captcha: bool = False
    sightings: dict[str, str] = field(default_factory=dict)
    secrets_shown: list[str] = field(default_factory=list)
    snapshot: str | None = None
    only_noscript: bool = False  # All that it shows is its notice that scripts are needed.
    empty_fields: frozenset[str] = frozenset()
    stored: int = 0  # The size of what its scripts keep in the browser.
    screenshot: Attachment | None = None
    facts: PageFacts | None = None
    moment: float = field(default_factory=time.time)
    view: Box = field(default_factory=Box)  # The part of the page's window that the screenshot shows.
    scrolled: list[float] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)

    @property
    def shown(self) -> str:
        """With the names and values that only the accessibility tree has."""
        return f"{self.text}\n{self.snapshot or ''}"

    def is_like(self, other: "PageSnapshot") -> bool:
        return (self.url, self.shown, self.stored) == (other.url, other.shown, other.stored)

    async def mark(self, target: Locator | ElementHandle, kind: MarkKind, condition: str = "") -> None:
        self.marks += marks_for(await box_of(target, self.view), self.view, kind, condition)


class PageCapture:
    def __init__(self, scenario: Scenario, redactor: Redactor, survey_seconds: float | None) -> None:
        self._survey_seconds = survey_seconds
        self.film: list[tuple[float, bytes]] = []
        self._conditions = [condition for condition in scenario.conditions if condition.on_page]
        self.forbidden: dict[str, Condition] = {}  # By key. Empty while the run is signing in.
        self._redactor = redactor
        self._sessions: dict[Page, CDPSession] = {}

    async def capture(self, page: Page) -> PageSnapshot:
        """Captures each state that a run visits, once the page is idle and before the next action."""
        state = await self.look(page)
        await self._mark_forbidden(page, state)
        state.snapshot, state.screenshot, _ = await asyncio.gather(
            page.aria_snapshot(), self._screenshot(page, state), trace_state(page)
        )
        if self._survey_seconds:
            state.facts = await page_facts(await self.session(page), state.url, self._survey_seconds)
        return state

    async def _mark_forbidden(self, page: Page, state: PageSnapshot) -> None:
        """A finding shows what was forbidden, so it must be in the picture. The run has failed by now."""
        for key in filter(self.forbidden.__contains__, state.sightings):
            if target := await element_of(page, self.forbidden[key], state.sightings[key]):
                if not state.marks:
                    await bring_into_view(target)
                await state.mark(target, "seen", key)

    async def point_out(self, page: Page, state: PageSnapshot, target: Locator, condition: str) -> None:
        """Takes the state's picture again, with the element at fault in view and marked."""
        await bring_into_view(target)
        now = await self.look(page)
        state.screenshot, state.view, state.marks = await self._screenshot(page, now), now.view, []
        state.secrets_shown += now.secrets_shown
        await state.mark(target, "seen", condition)

    async def look(self, page: Page) -> PageSnapshot:
        """The cheap part of a capture, which can be repeated while waiting for something."""
        main = await self.evaluate(page, f"({script('look')})()")
        views = [main]
        for frame in page.frames[1:]:
            with suppress(Error, TimeoutError):
                async with asyncio.timeout(FRAME_SECONDS):
                    if frame.url and await is_shown(frame):
                        views.append(await frame.evaluate(script("look")))
        text = "\n".join(view["text"] for view in views)[:MAX_TEXT_CHARACTERS]
        typed = [self._learn(*entry) for view in views for entry in view["fields"]]
        return PageSnapshot(
            url=page.url,
            title=main["title"],
            language=main["language"],
            text=text,
            is_parsed=main["is_parsed"],
            scrolled=main["scrolled"],
            view=Box(*main["view"]),
            asks_password=main["asks_password"],
            only_noscript=main["only_noscript"],
            empty_fields=frozenset(key for view in views for key in view["empty_fields"]),
            stored=main["stored"],
            captcha=main["captcha"],
            sightings=await seen_on_page(page, text, self._conditions),
            secrets_shown=self._redactor.shown_in("\n".join([text, *typed])),
        )

    async def evaluate(self, page: Page, expression: str) -> Any:
        call = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        reply = await (await self.session(page)).send("Runtime.evaluate", call)
        if "exceptionDetails" in reply:
            raise Error(reply["result"].get("description", "The page could not be read"))
        return reply["result"]["value"]

    def _learn(self, field_type: str, name: str, autocomplete: str, value: str) -> str:
        """Returns what the field shows."""
        declared = next((kind for word, kind in SECRET_AUTOCOMPLETE.items() if word in autocomplete), None)
        kind = "password" if field_type == "password" else declared or kind_of(name)
        if field_type == "hidden":
            self._redactor.learn("token", value if kind else "")
            return ""
        if kind or cards_in(value):
            self._redactor.learn(kind or "card", value)
        return value

    async def _screenshot(self, page: Page, state: PageSnapshot) -> Attachment | None:
        if state.secrets_shown:
            try:
                for frame in filter(lambda frame: frame.url, page.frames):
                    await asyncio.wait_for(
                        frame.evaluate(script("cover"), state.secrets_shown), FRAME_SECONDS
                    )
            except (Error, TimeoutError):
                return None
            for _ in state.secrets_shown:
                self._redactor.removed("screenshot")
        # Playwright's own screenshot waits for fonts and restyles every frame, at twice the cost.
        session = await self.session(page)
        shot = await session.send(
            "Page.captureScreenshot", {"format": "jpeg", "quality": 70, "optimizeForSpeed": True}
        )
        return Attachment("screenshot.jpg", "image/jpeg", base64.b64decode(shot["data"]))

    async def session(self, page: Page) -> CDPSession:
        if page not in self._sessions:
            self._sessions[page] = await page.context.new_cdp_session(page)
        return self._sessions[page]

    async def start_filming(self, page: Page) -> None:
        session = await self.session(page)

        async def keep(frame: dict[str, str]) -> None:
            if len(self.film) < MAX_FILM_FRAMES:
                self.film.append((time.time(), base64.b64decode(frame["data"])))
                await asyncio.sleep(FILM_INTERVAL)
                with suppress(Error):
                    await session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

        session.on("Page.screencastFrame", keep)
        picture = {"format": "jpeg", "quality": 60, "maxWidth": LONGEST_SIDE, "maxHeight": LONGEST_SIDE}
        # With several frames under way at once, there would be that many in each interval.
        await session.send("Page.startScreencast", picture | {"maxFramesInFlight": 1, "sendLastFrame": True})
