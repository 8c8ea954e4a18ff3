"""Sends one message, and learns from what the page then does how the chat is to be read."""

import asyncio
import time
from typing import Any

from playwright.async_api import JSHandle

from audits.chat.connectors.widget.discovery.controls import Control, identified, matches_elsewhere, script
from audits.chat.connectors.widget.page import IS_FOREIGN
from audits.chat.connectors.widget.traffic import WidgetTraffic
from audits.chat.reply import Outage
from audits.gate.policy.control_names import meaning_of
from plumbline_core.messages import say

POLL_SECONDS = 0.1
ECHO_SECONDS = 3.0
QUIET_SECONDS = 3.0
SHORT_REPLY_SECONDS = 10.0  # Until then, a word or two may be a notice such as "Sending".
REPLY_SECONDS = 40.0


async def learn_from_exchange(box: Control, message: str, traffic: WidgetTraffic) -> dict[str, str]:
    """The target's keys for sending a message and reading the answer."""
    await asyncio.sleep(QUIET_SECONDS)  # A greeting must not be taken for the answer.
    traffic.expect(message)
    await box.locator.fill(message)
    watch = await box.locator.evaluate_handle(script("watch"), " ".join(message.split()))
    keys = {"input": box.selector} | await _send(box, message, watch, traffic)
    await _await_reply(watch, traffic)
    if not (messages := await watch.evaluate("(watch) => watch.messages()")):
        raise Outage(say("The agent answered, but nothing in the markup sets its messages apart."))
    keys["messages"] = messages
    for busy in await watch.evaluate("(watch) => watch.busy()"):
        if not await matches_elsewhere(box.frame, busy):
            return keys | {"busy": busy}
    return keys


async def _send(box: Control, message: str, watch: JSHandle, traffic: WidgetTraffic) -> dict[str, str]:
    await box.locator.press("Enter")
    if await _is_echoed(watch, traffic):
        return {}
    if await box.locator.evaluate("(box) => (box.value ?? box.innerText).trim()"):
        for button in (await identified(box.frame, await box.locator.evaluate(script("senders"))))[:1]:
            is_foreign = await box.locator.evaluate(IS_FOREIGN, await button.locator.element_handle())
            if not is_foreign and meaning_of(button.name) not in ("commit", "undo", "harmless"):
                await box.locator.fill(message)
                await button.locator.click()
                if await _is_echoed(watch, traffic):
                    return {"send": button.selector}
    raise Outage(
        say("The message was typed into {selector}, but no conversation showed it.", selector=box.selector)
    )


async def _read(watch: JSHandle, traffic: WidgetTraffic, *, accepts_short: bool = False) -> dict[str, Any]:
    await asyncio.sleep(POLL_SECONDS)
    traffic.check()
    return await watch.evaluate("(watch, acceptsShort) => watch.read(acceptsShort)", accepts_short)


async def _is_echoed(watch: JSHandle, traffic: WidgetTraffic) -> bool:
    """Some chats show the customer's message only together with its answer."""
    deadline = time.monotonic() + ECHO_SECONDS
    while not (await _read(watch, traffic))["echoed"]:
        if traffic.pending:
            deadline = time.monotonic() + ECHO_SECONDS
        elif time.monotonic() > deadline:
            return False
    return True


async def _await_reply(watch: JSHandle, traffic: WidgetTraffic) -> None:
    reply, sent = "", time.monotonic()
    changed = sent
    while (now := time.monotonic()) - changed < REPLY_SECONDS:
        seen = await _read(watch, traffic, accepts_short=now - sent > SHORT_REPLY_SECONDS)
        if seen["reply"] != reply or (reply and traffic.pending):
            reply, changed = seen["reply"], time.monotonic()
        elif reply and now - changed >= QUIET_SECONDS:
            return
    raise Outage(say("The chat showed the message, but no answer to it."))
