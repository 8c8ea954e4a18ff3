"""Keeps a run's own look-ups out of its trace, which then shows each action and each captured state.

Playwright copies the whole page before and after each call that it traces, and a step makes many look-ups.
"""

from contextlib import suppress
from typing import Any

from playwright.async_api import Page, Playwright

LOOK_UPS = frozenset(
    {"queryCount", "waitForSelector", "evalOnSelectorAll", "evaluateExpression", "evaluateExpressionHandle"}
    | {"ariaSnapshot", "boundingBox", "frameElement", "isChecked", "isEnabled", "isVisible"}
)


def trace_actions_only(playwright: Playwright) -> None:
    """Playwright has no public switch for this. A version with other inner names is only slower."""
    with suppress(AttributeError):
        connection = playwright._impl_obj._connection
        send = connection.onmessage

        def marked(message: dict[str, Any]) -> None:
            if message.get("method") in LOOK_UPS:
                message["metadata"] = message.get("metadata", {}) | {"internal": True}
            send(message)

        connection.onmessage = marked
        # Otherwise each call is followed by a second, with our Python stack, which no evidence keeps.
        connection.set_is_tracing = lambda is_tracing: None  # type: ignore[method-assign]


async def trace_state(page: Page) -> None:
    """Puts the page into the trace as it is now, by a look-up that is traced."""
    await page.query_selector("plumbline-state")
