"""Ends a wait early when the page has nothing under way and nothing scheduled for the rest of it.

Whatever cannot be seen, such as a frame, a worker or a socket, gets the whole wait.
"""

import asyncio
import time
from contextlib import suppress

from playwright.async_api import Error

from audits.web.browser.capture import PageCapture
from audits.web.browser.traffic import Traffic

POLL_SECONDS = 0.1


class Rest:
    def __init__(self, traffic: Traffic, recorder: PageCapture) -> None:
        self._traffic, self._recorder = traffic, recorder

    async def wait(self, until: float) -> None:
        """Gives the page's scripts time to act. `until` is by the monotonic clock."""
        while not await self.lasts(until) and (left := until - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(min(left, POLL_SECONDS))

    async def lasts(self, until: float) -> bool:
        heard = self._traffic.requests_heard
        with suppress(Error, TimeoutError):  # The page is moving on, or busy.
            async with asyncio.timeout(until - time.monotonic()):
                # It looks twice, since a request is reported a moment after the page has made it.
                looks = await self._look(until) and await self._look(until)
                return looks and self._traffic.requests_heard == heard
        return False

    async def _look(self, until: float) -> bool:
        question = f"window[Symbol.for('plumbline.rest')]?.({(until - time.monotonic()) * 1000}) ?? false"
        return self._traffic.is_silent and await self._recorder.evaluate(self._traffic.page, question) is True
