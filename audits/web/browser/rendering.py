"""Tells when a page's scripts have finished drawing it, which may be well after its requests have ended."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from audits.web.browser.rest import Rest

STILL_SECONDS = 0.3
POLL_SECONDS = 0.1
LONGEST_GROWTH = 3  # A page that never holds still is taken as it is after so many seconds.


class Rendering:
    def __init__(
        self, read: Callable[[], Awaitable[dict[str, Any] | None]], rest: Rest, patience: float
    ) -> None:
        """`read` gives what progress.js does, or None when there is no point in waiting."""
        self.scripted = False  # The page loads scripts, which may act some time after an input.
        self._read, self._rest, self._patience = read, rest, patience
        self._document: object = None
        self._lasting = 0  # Placeholders that have outlasted a wait are part of the page's design.

    async def finished(self, document: object) -> None:
        is_new, self._document = document is not self._document, document
        if is_new:
            self._lasting = 0
        started = changed = time.monotonic()
        size = None
        while progress := await self._read():
            now, self.scripted = time.monotonic(), progress["scripted"]
            if progress["size"] != size:
                size, changed = progress["size"], now
            grows = is_new and self.scripted and now - changed < STILL_SECONDS
            if now - started > self._patience:
                self._lasting = progress["placeholders"]
            if progress["placeholders"] <= self._lasting and not (grows and now - started < LONGEST_GROWTH):
                return
            if grows and await self._rest.lasts(changed + STILL_SECONDS):
                is_new = False
            else:
                await asyncio.sleep(POLL_SECONDS)
