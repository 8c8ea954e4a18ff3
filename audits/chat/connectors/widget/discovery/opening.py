"""Gets from a page as it loads to the text box of its chat, and notes the buttons on the way."""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import Error, Page

from audits.chat.connectors.widget.discovery.controls import Control, Kind, find
from audits.chat.connectors.widget.page import CLICK_MILLISECONDS, IS_FOREIGN

POLL_SECONDS = 0.3
APPEARING_SECONDS = 8.0  # Vendors' scripts often load some time after the page.
OPENING_SECONDS = 5.0
MOST_LAUNCHERS = 3
SIGNS_OF_A_CHAT = 2


class Opening:
    """One visit to the page. `keys` has the target's keys for the buttons that led to the box."""

    def __init__(self, page: Page, *, accepts_cookies: bool) -> None:
        self.keys: dict[str, str] = {}
        self._page = page
        self._accepts_cookies = accepts_cookies
        self._launched: set[str] = set()

    async def chat_box(self) -> Control | None:
        deadline = time.monotonic() + APPEARING_SECONDS
        while time.monotonic() < deadline and len(self._launched) < MOST_LAUNCHERS:
            await self._answer_banner()
            if box := await self._box():
                return box
            shown = {one.selector for one in await find(self._page, "boxes")}
            if launcher := await self._press("launchers", self._launched):
                self._launched.add(launcher.selector)
                if box := await self._opened_box(shown):
                    self.keys["launcher"] = launcher.selector
                    return box
                await self._page.keyboard.press("Escape")
                deadline += OPENING_SECONDS
            await asyncio.sleep(POLL_SECONDS)
        return None

    async def _answer_banner(self) -> None:
        if "consent" not in self.keys:
            buttons = await find(self._page, "consents")
            for button in buttons[::-1] if self._accepts_cookies else buttons:
                if not button.commits and await _pressed(button):
                    self.keys["consent"] = button.selector
                    return

    async def _opened_box(self, shown_before: set[str]) -> Control | None:
        self.keys.pop("start", None)
        deadline = time.monotonic() + OPENING_SECONDS
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
            if box := await self._box(shown_before):
                return box
            if "start" not in self.keys and (button := await self._press("starters", self._launched)):
                self.keys["start"] = button.selector
                deadline += OPENING_SECONDS
        return None

    async def _box(self, shown_before: set[str] | None = None) -> Control | None:
        """That a launcher brought the box up counts as one sign of a chat."""
        for box in await find(self._page, "boxes"):
            is_new = shown_before is not None and box.selector not in shown_before
            with suppress(Error):
                if box.score + is_new >= SIGNS_OF_A_CHAT and not await box.locator.evaluate(IS_FOREIGN):
                    return box
        return None

    async def _press(self, kind: Kind, tried: set[str]) -> Control | None:
        for button in await find(self._page, kind):
            if button.selector not in tried and button.is_safe_to_press and await _pressed(button):
                return button
        return None


async def _pressed(button: Control) -> bool:
    with suppress(Error):  # Something may cover it.
        await button.locator.click(timeout=CLICK_MILLISECONDS)
        return True
    return False
