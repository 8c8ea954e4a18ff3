"""Turns an external agent's DevTools commands into steps, so that each state it visits is captured."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from playwright.async_api import Error

from audits.domain.visit import Gesture
from audits.gate.policy.origin import Control
from audits.web.agents import stop_reasons
from audits.web.browser.controls import SENDER
from audits.web.browser.screenshot_marks import Box, marks_for
from audits.web.browser.scripts import script
from audits.web.browser.tab import Tab
from audits.web.job import GateReached, Stopped
from groundtruth.schemas.steps import Element, KeyPress, Step
from plumbline_core.messages import Message, say

IDLE_SECONDS = 0.5  # After this long without input, an action is taken to be complete.
POLL_SECONDS = 0.1
NAMING_SECONDS = 10
LONGEST_NAME = 100
GESTURES: dict[str, Gesture] = {"click": "press", "press": "press", "type": "type", "goto": "open"}
ELEMENT_AT = f"""(point) => {{
  const start = point ? document.elementFromPoint(...point) : document.activeElement;
  const {{ name, role, element }} = ({script("describe")})(start);
  const {{ x, y, width, height }} = element.getBoundingClientRect();
  return [name || role, [x, y, width, height], [scrollX, scrollY]];
}}"""
CONTROL_AT = f"(at) => ({SENDER})(at ? document.elementFromPoint(...at) : document.activeElement, !at)"


class CommandTarget(NamedTuple):
    """The element that a command is for."""

    name: str
    box: Box = Box()
    scrolled: list[float] | None = None


class StepTracker:
    def __init__(self, tab: Tab, max_steps: int) -> None:
        self._tab, self._max_steps = tab, max_steps
        self._turn = asyncio.Lock()
        # The latest action.
        self._action, self._kind, self._element = tab.taken[-1].action, "", ""
        self._has_frame, self._uncaptured = True, False
        self._gesture: Gesture | None = None
        self._last_input = 0.0
        self._steps = 0
        self._ending: Exception | None = None

    async def before(self, method: str, params: dict[str, Any]) -> None:
        """Holds a command that begins an action until the previous action's state is captured."""
        kind = _kind_of(method, params)
        if not kind and (not method.startswith("Input.") or params.get("type") == "mouseMoved"):
            return
        async with self._turn:
            if kind and not self._ending:
                try:
                    await self._begin(kind, params)
                except (Stopped, GateReached, Error) as ending:
                    self._ending = ending
            self._last_input, self._uncaptured = time.monotonic(), True
        if self._ending:
            await asyncio.Event().wait()  # The run is over, and the agent is about to be killed.

    async def follow(self, is_running: Callable[[], bool]) -> None:
        """Raises whatever ends the run before the agent does."""
        while is_running():
            await asyncio.sleep(POLL_SECONDS)
            if self._ending or time.monotonic() - self._last_input > IDLE_SECONDS:
                await self.catch_up()

    async def catch_up(self) -> None:
        async with self._turn:
            if self._ending:
                raise self._ending
            await self._capture()

    async def _begin(self, kind: str, params: dict[str, Any]) -> None:
        if kind == self._kind == "type" and self._uncaptured:
            return
        point = [params.get("x"), params.get("y")] if kind == "click" else None
        aimed = await self._aim(point) if kind in ("click", "type") else CommandTarget("")
        element, box, scrolled = aimed
        # A click into a field and the typing that follows are one step, however slowly they come.
        if not (kind == "type" and self._kind in ("click", "type") and element == self._element):
            await self._capture()
            if (state := self._tab.state).scrolled == scrolled:
                state.marks += marks_for(box, state.view, "next")
            self._has_frame = False
            self._steps += 1
            if self._steps > self._max_steps:
                raise stop_reasons.out_of_steps(self._max_steps)
        is_pressed = kind == "click" or params.get("key") in ("Enter", " ")
        control = await self._control(point) if is_pressed else Control(kind="field")
        self._tab.gate.origin.use(control)
        self._kind, self._element, self._action = kind, element, _described(kind, element, params)
        self._gesture = (
            "choose" if control.kind == "field" and kind in ("click", "press") else GESTURES.get(kind)
        )

    async def _capture(self) -> None:
        tab, uncaptured = self._tab, self._uncaptured
        moved = tab.traffic.document is not tab.taken[-1].document or tab.page.url != tab.state.url
        self._uncaptured = False
        try:
            if uncaptured and self._has_frame:
                tab.taken[-1].action, tab.taken[-1].gesture = self._action, self._gesture
                await tab.look_again()
            elif uncaptured:
                self._has_frame = True
                await tab.record(self._action, "step", self._gesture)
            elif moved or tab.gate.stopped.is_set():
                # What a script set off, the page's or the agent's, is evidence but no step of the budget.
                self._kind, self._action = "", say("The page changed")
                await tab.record(self._action, "setup")
        except Stopped as stopped:
            if not stop_reasons.can_recover(tab, stopped):
                raise

    async def _control(self, point: list[Any] | None) -> Control:
        with suppress(Error, TimeoutError):
            return Control(
                **await asyncio.wait_for(self._tab.page.evaluate(CONTROL_AT, point), NAMING_SECONDS)
            )
        return Control()

    async def _aim(self, point: list[Any] | None) -> CommandTarget:
        with suppress(Error, TimeoutError):
            asking = self._tab.page.evaluate(ELEMENT_AT, point)
            name, box, scrolled = await asyncio.wait_for(asking, NAMING_SECONDS)
            name = stop_reasons.quoted(self._tab, str(name), LONGEST_NAME).strip() or "?"
            return CommandTarget(name, Box(*box), scrolled)
        return CommandTarget("?")


def _kind_of(method: str, params: dict[str, Any]) -> str | None:
    event = params.get("type")
    if method == "Input.dispatchKeyEvent" and event in ("keyDown", "rawKeyDown"):
        return "press" if params.get("key") in ("Enter", "Tab", "Escape") else "type"
    if method == "Input.dispatchMouseEvent":
        # The second and third press of a double or triple click belong to the first.
        return "click" if event == "mousePressed" and params.get("clickCount") not in (2, 3) else None
    if method in ("Page.navigate", "Target.createTarget"):
        return "goto" if params.get("url", "about:blank") not in ("about:blank", "") else None
    return {"Input.insertText": "type", "Page.reload": "reload", "Page.navigateToHistoryEntry": "back"}.get(
        method
    )


def _described(kind: str, element: str, params: dict[str, Any]) -> Message:
    if kind == "click":
        return Step(click=Element(text=element)).describe()
    if kind == "type":
        return say("Type in {element}", element=Element(text=element).describe())
    if kind == "press":
        return Step(press=KeyPress(key=params["key"])).describe()
    if kind == "goto":
        return say("Go to {address}", address=str(params["url"]))
    return say("Load the page again") if kind == "reload" else say("Go back")
