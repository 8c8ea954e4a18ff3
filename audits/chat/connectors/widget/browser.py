"""The browser in which chat widgets are used: one for the audit, with a clean, gated context for each run."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress

from playwright.async_api import Browser, Error, Page, async_playwright

from audits.chat.transport.client import Transport
from audits.gate.chromium import launch
from audits.gate.policy.rules import GatePolicy
from audits.gate.self_test import self_test
from audits.gate.session import Gate, GateSession

CLOSING_SECONDS = 10
OPEN_SHADOW_ROOTS = """{
    const attach = Element.prototype.attachShadow;
    Element.prototype.attachShadow = function (options) {
        return attach.call(this, {...options, mode: "open"});
    };
}"""


def first_line(error: Error) -> str:
    return error.message.partition("\n")[0]


async def new_page(
    transport: Transport, policy: GatePolicy, language: str, resources: AsyncExitStack
) -> tuple[Page, GateSession]:
    browser, gate = await transport.shared("browser", lambda: _launch(transport))
    return await gated_page(browser, gate, policy, language, resources)


async def gated_page(
    browser: Browser, gate: Gate, policy: GatePolicy, language: str, resources: AsyncExitStack
) -> tuple[Page, GateSession]:
    session = await resources.enter_async_context(gate.session(policy))
    context = await browser.new_context(proxy=session.proxy, locale=language, accept_downloads=False)
    resources.push_async_callback(_close, context.close)
    context.set_default_timeout(0)  # The conversation has a deadline of its own.
    await context.add_init_script(OPEN_SHADOW_ROOTS)
    return await context.new_page(), session


async def _launch(transport: Transport) -> tuple[Browser, Gate]:
    browser, gate = await start_browser(transport.resources)
    browser.on("disconnected", lambda _: transport.forget("browser"))
    return browser, gate


async def start_browser(resources: AsyncExitStack) -> tuple[Browser, Gate]:
    gate = await resources.enter_async_context(Gate())
    playwright = await async_playwright().start()
    resources.push_async_callback(_close, playwright.stop)
    browser = await launch(playwright, gate.dead_end_url)
    resources.push_async_callback(_close, browser.close)
    await self_test(gate, browser)
    return browser, gate


async def _close(close: Callable[[], Awaitable[None]]) -> None:
    """Closing can hang on a frozen page, and that changes nothing about what was seen."""
    with suppress(TimeoutError, Error):
        await asyncio.wait_for(close(), CLOSING_SECONDS)
