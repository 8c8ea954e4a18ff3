"""Waits, as a person would, until a page is ready for a click."""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import Error, Locator

from audits.web.browser.scripts import script
from audits.web.browser.tab import Pressed, Tab

DISABLED = ":is(button, input):disabled, [aria-disabled=true]"
BUSY = f"{DISABLED}, [aria-busy=true]"
MOST_RECALCULATIONS = 3
TAP_SECONDS = 1
POLL_SECONDS = 0.05
# Scripts often send what was entered only after a pause in the typing. WooCommerce waits for 1.5 s.
AFTER_INPUT_SECONDS = 1.7


async def finish_input(tab: Tab, target: Locator) -> bool:
    """Lets the page take in what was entered before `target` is used. Says whether it may have changed.

    Leaving a field often makes a page recalculate, and a click that does the leaving is then lost.
    """
    if not tab.last_input:
        return False
    since, left, tab.last_input = tab.last_input, False, 0
    with suppress(Error):  # The page is moving on.
        left = await tab.watched(target.evaluate(script("leave_field")))
    if left:
        since = time.monotonic()
    # The answer to one recalculation may set off the next.
    for _ in range(MOST_RECALCULATIONS if tab.rendering.scripted else 0):
        logged = len(tab.gate.log)
        await tab.rest.wait(since + AFTER_INPUT_SECONDS)
        if not tab.traffic.writing and not any(
            one.write and one.first_party for one in tab.gate.log[logged:]
        ):
            break
        await tab.wait_until_idle()
        since = time.monotonic()
    return left or tab.rendering.scripted


async def last_press(tab: Tab) -> dict[str, bool]:
    """What watch.js saw. It is empty once the page has been replaced."""
    with suppress(Error):
        if not tab.traffic.navigating:
            seen = "({...window[Symbol.for('plumbline.press')], listening: undefined})"
            return await tab.watched(tab.recorder.evaluate(tab.page, seen))
    return {}


async def was_withheld(tab: Tab) -> bool:
    """Whether the page never got the last press. A tap becomes a click only a moment after it has ended."""
    deadline = time.monotonic() + TAP_SECONDS
    while (press := await last_press(tab)) and not (press["clicked"] or press["withheld"]):
        if time.monotonic() > deadline:
            break
        await asyncio.sleep(POLL_SECONDS)
    return press.get("withheld", False)


async def await_ready(tab: Tab, target: Locator) -> bool:
    """False if the control stays disabled. A region that stays busy for good may work all the same."""

    async def is_free() -> bool:
        return await _watch(tab, target, BUSY)

    return (
        await tab.patiently(is_free)
        or await tab.watched(_watch(tab, target, DISABLED))
        or tab.gate.stopped.is_set()
    )


async def _watch(tab: Tab, target: Locator, busy: str) -> bool:
    """Begins to watch the press that follows, and says whether the control is free for it."""
    watch = f"([target], busy) => target && ({script('watch')})({script('describe')})(target, busy)"
    facts = None
    with suppress(Error):  # The page is moving on, and the click will wait for the new one.
        facts = await target.evaluate_all(watch, busy)
    tab.current.control = facts and Pressed(target, facts["name"], facts["must_act"])
    return not (facts and facts["busy"])
