"""Finds a page's chat widget behind the stop gate, and gives the selectors for its target."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass

from playwright.async_api import Page

from audits.chat.connectors.widget.browser import gated_page, start_browser
from audits.chat.connectors.widget.discovery.exchange import learn_from_exchange
from audits.chat.connectors.widget.discovery.opening import Opening
from audits.chat.connectors.widget.page import as_outage, load, policy_for
from audits.chat.connectors.widget.spec import SELECTORS, WidgetSpec
from audits.chat.connectors.widget.traffic import WidgetTraffic
from audits.chat.reply import Outage
from plumbline_core.messages import say

MOST_SECONDS = 120


@dataclass(frozen=True)
class FoundWidget:
    selectors: dict[str, str]
    screenshot: bytes  # A JPEG of the page once the agent has answered.


async def find_widget(spec: WidgetSpec, message: str, language: str) -> FoundWidget:
    """The spec gives the page and the gate's rules; its own selectors are ignored. Raises Outage."""
    async with AsyncExitStack() as resources:
        browser, gate = await start_browser(resources)
        try:
            async with asyncio.timeout(MOST_SECONDS):
                with as_outage():
                    # Some sites load their chat only for a visitor who accepts cookies.
                    for accepts_cookies in (False, True):
                        page, session = await gated_page(browser, gate, policy_for(spec), language, resources)
                        traffic = WidgetTraffic(page, session)
                        await load(page, spec.url, traffic)
                        opening = Opening(page, accepts_cookies=accepts_cookies)
                        if box := await opening.chat_box():
                            keys = opening.keys | await learn_from_exchange(box, message, traffic)
                            return await _found(page, keys)
                        if "consent" not in opening.keys:
                            break
        except TimeoutError:
            raise Outage(
                say("The search for the chat was given up after {seconds} seconds.", seconds=MOST_SECONDS)
            ) from None
    raise _no_chat(traffic)


async def _found(page: Page, keys: dict[str, str]) -> FoundWidget:
    selectors = {key: keys[key] for key in SELECTORS if key in keys}
    return FoundWidget(selectors, await page.screenshot(type="jpeg", quality=70))


def _no_chat(traffic: WidgetTraffic) -> Outage:
    if refusals := traffic.refusals():
        return Outage(say("No chat was found on the page. {refusal}", refusal=refusals[-1]))
    return Outage(
        say(
            "No chat was found on the page, and nothing was sent. A chat that first asks for a name or an "
            "email address cannot be used."
        )
    )
