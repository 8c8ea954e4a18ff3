"""Talks to a chat widget as a customer would."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.resources import files

from playwright.async_api import ElementHandle, Error, Frame, Locator, Page

from audits.chat.connectors.widget.browser import first_line, new_page
from audits.chat.connectors.widget.spec import SELECTORS, WidgetSpec
from audits.chat.connectors.widget.traffic import WidgetTraffic
from audits.chat.reply import MAX_REPLY_CHARACTERS, Outage, Reply, Session, cut_off, reported_error, too_long
from audits.chat.transport.client import Transport, unreachable
from audits.chat.transport.session import Line
from audits.domain.conversation import has_words
from audits.gate.policy.chat_widget import ChatPolicy
from audits.gate.policy.rules import with_www_twin
from plumbline_core.errors import InputError
from plumbline_core.messages import Message, say

NEW_MESSAGES = files("audits.chat.connectors.widget").joinpath("messages.js").read_text()
IS_FOREIGN = files("audits.chat.connectors.widget").joinpath("foreign.js").read_text()
IS_OPAQUE = "(box) => box.checkVisibility({opacityProperty: true})"
POLL_SECONDS = 0.1
CLICK_MILLISECONDS = 2000
# The launcher may be a toggle, so it is clicked again only once the first click has clearly been lost.
RELAUNCH_SECONDS = 10
MAX_UNANSWERED = 5
FEWEST_STILL_LOOKS = 3  # A stalled machine lets time pass without letting the page draw.


@dataclass
class AnswerCounter:
    """A box that has never answered may be some other form, which must not get every case."""

    answered: bool = False
    unanswered: int = 0


async def _new_tally() -> AnswerCounter:
    return AnswerCounter()


def policy_for(spec: WidgetSpec) -> ChatPolicy:
    hosts = (*with_www_twin(spec.url), *(spec.authorization.hosts if spec.authorization else ()))
    return ChatPolicy(hosts=hosts, environment=spec.environment, allow=spec.allow)


async def check_selectors(spec: WidgetSpec, transport: Transport) -> None:
    async with AsyncExitStack() as resources:
        page, _ = await new_page(transport, policy_for(spec), "en", resources)
        for key in SELECTORS:
            try:
                await page.locator(getattr(spec, key) or "html").count()
            except Error as error:
                raise InputError(
                    f"Target {spec.slug}: {key} is not a selector ({first_line(error)})"
                ) from None


async def open_widget(spec: WidgetSpec, line: Line) -> Session:
    with as_outage():
        page, gate = await new_page(line.transport, policy_for(spec), line.language, line.resources)
        widget = Widget(
            spec, line, page, WidgetTraffic(page, gate), await line.transport.shared("tally", _new_tally)
        )
        await line.persist(partial(load, page, spec.url, widget.traffic), harmless=True)
        await widget.await_greeting(await widget.reach_input(opening=True))
    return widget.turn


async def load(page: Page, url: str, traffic: WidgetTraffic) -> None:
    try:
        response = await page.goto(url, wait_until="domcontentloaded")
    except Error as error:
        if refusals := traffic.refusals():
            raise Outage(refusals[-1]) from None
        raise unreachable(first_line(error)) from None
    if response and (fault := traffic.fault_in(response)):
        raise fault


@contextmanager
def as_outage() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Outage(say("The page with the widget failed: {detail}", detail=first_line(error))) from None


@dataclass
class Widget:
    spec: WidgetSpec
    line: Line
    page: Page
    traffic: WidgetTraffic
    tally: AnswerCounter

    def _not_found(self, selector: str) -> Message:
        if refusals := self.traffic.refusals():
            return say(
                "Nothing new matched {selector}. The widget's markup may have changed. {refusal}",
                selector=selector,
                refusal=refusals[-1],
            )
        return say("Nothing new matched {selector}. The widget's markup may have changed.", selector=selector)

    def _await(self, selector: str) -> None:
        self.line.stalled = self._not_found(selector)

    async def _shown(self, selector: str | None) -> tuple[Frame, Locator] | None:
        for frame in self.page.frames if selector else ():
            locator = frame.locator(selector or "").filter(visible=True).first
            with suppress(Error):  # Frames come and go.
                if await locator.count():
                    return frame, locator
        return None

    async def _click(self, selector: str | None) -> bool:
        if found := await self._shown(selector):
            with suppress(Error):  # A banner that came a moment later may cover it; the caller tries again.
                await found[1].click(timeout=CLICK_MILLISECONDS)
                return True
        return False

    async def reach_input(self, *, opening: bool = False) -> Frame:
        """`start` begins a new conversation, so a later turn may only bring the old one back."""
        openers = (self.spec.start if opening else None, self.spec.launcher)
        again_at: dict[str, float] = {}
        while True:
            self._await(self.spec.input)
            await self._click(self.spec.consent)
            found = await self._shown(self.spec.input)
            if found and (again_at or not await self._is_closed(found[1])):
                return found[0]
            for opener in filter(None, openers):
                if time.monotonic() >= again_at.get(opener, 0) and await self._click(opener):
                    again_at[opener] = time.monotonic() + RELAUNCH_SECONDS
                    break
            await asyncio.sleep(POLL_SECONDS)

    async def _is_closed(self, box: Locator) -> bool:
        """Playwright counts a transparent box as shown, but its chat may connect only once it is opened."""
        return bool(await self._shown(self.spec.launcher)) and not await box.evaluate(IS_OPAQUE)

    async def _new_messages(self, frame: Frame, *, remember: bool = False) -> list[str]:
        texts = await frame.locator(self.spec.messages).evaluate_all(NEW_MESSAGES, remember)
        if texts is None:  # The frame was loaded again.
            raise cut_off()
        if sum(map(len, texts)) > MAX_REPLY_CHARACTERS:
            raise too_long()
        return [text for text in texts if has_words(text)]

    async def await_greeting(self, frame: Frame) -> None:
        self.line.stalled = None
        await self._new_messages(frame, remember=True)
        await self._listen(frame, Reply(), asked=None)

    async def turn(self, text: str, reply: Reply, button: tuple[Frame, Locator] | None = None) -> None:
        with as_outage():
            frame = button[0] if button else await self.reach_input()
            if self.tally.unanswered >= MAX_UNANSWERED and not self.tally.answered:
                raise Outage(say("Not sent: the widget has never answered. Check the target's selectors."))
            await self.line.wait_to_send()
            await self._new_messages(frame, remember=True)
            if button:
                self.traffic.expect(text)
                await button[1].click()
            else:
                await self._send(frame, text)
            self._await(self.spec.messages)
            try:
                await self._listen(frame, reply, asked=text)
            finally:
                self.tally.answered |= bool(reply.messages or reply.handoff)
                self.tally.unanswered += not reply.messages
            if self.spec.buttons:
                for shown in await frame.locator(self.spec.buttons).filter(visible=True).all():
                    label = await shown.inner_text()
                    reply.offer(label, partial(self.turn, label, button=(frame, shown)))

    async def _send(self, frame: Frame, text: str) -> None:
        box = frame.locator(self.spec.input).filter(visible=True).first
        await self._require_chat(box, self.spec.input)
        self.traffic.expect(text)
        await box.fill(text)
        if not self.spec.send:
            await box.press("Enter")
            return
        self._await(self.spec.send)
        button = frame.locator(self.spec.send).filter(visible=True).first
        await self._require_chat(box, self.spec.send, await button.element_handle())
        await button.click()

    async def _require_chat(self, box: Locator, selector: str, button: ElementHandle | None = None) -> None:
        if not self.spec.shares_form and await box.evaluate(IS_FOREIGN, button):
            raise Outage(
                say(
                    "{selector} matches part of a form that is not a chat. Nothing was sent.",
                    selector=selector,
                )
            )

    async def _listen(self, frame: Frame, reply: Reply, asked: str | None) -> None:
        """Returns once the agent has spoken, if it was `asked`, and the widget has then been still."""
        sent_at, active, still_looks = self.line.seconds, time.monotonic(), 0
        while True:
            # In this order, since the agent may finish between the two looks.
            looked, busy = time.monotonic(), bool(self.traffic.pending or await self._shown(self.spec.busy))
            if changed := await self._read(frame, reply, asked):
                reply.seconds, self.line.stalled = self.line.seconds - sent_at, None
            if busy or changed:
                active, still_looks = time.monotonic(), 0
            else:
                still_looks += 1
            is_still = still_looks >= FEWEST_STILL_LOOKS and looked - active >= self.spec.quiet
            if is_still and (not asked or reply.handoff or (reply.messages and not self.line.is_held(reply))):
                return
            await asyncio.sleep(POLL_SECONDS)

    async def _read(self, frame: Frame, reply: Reply, asked: str | None) -> bool:
        """Whether the reply has changed."""
        texts = await self._new_messages(frame)
        if asked and texts and texts[0].split() == asked.split():
            del texts[0]  # The selector matches the customer's message too.
        handoff = bool(await self._shown(self.spec.handoff_element)) if self.spec.handoff_element else None
        error = await self._shown(self.spec.error_element)
        self.traffic.check()  # It knows the cause better than the widget's notice does.
        if error:
            raise reported_error(await error[1].inner_text())
        messages = [[text] for text in texts]
        changed = messages != reply.messages or bool(handoff) != bool(reply.handoff)
        reply.messages, reply.handoff = messages, handoff
        return changed
