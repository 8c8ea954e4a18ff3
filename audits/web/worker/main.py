"""A browser's process. It has its own gate, takes one job at a time, and ends when its parent does."""

import asyncio
import gc
import os
import pickle
import shutil
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any, BinaryIO

from playwright.async_api import Browser, async_playwright

from audits.gate.chromium import launch
from audits.gate.session import Gate
from audits.web.browser.trace_filter import trace_actions_only
from audits.web.processes import kill_descendants
from audits.web.worker.pool import LENGTH, packed
from plumbline_core.errors import InputError

FLAGS = (
    # Compositing in software is cheaper than emulating a graphics card, and more so in the same process.
    "--disable-gpu",
    "--in-process-gpu",
    # The first feature is Playwright's own, whose list this flag replaces. The second lets a tab keep its
    # compositor from page to page.
    "--enable-features=CDPScreenshotNewSurface,RenderDocument:level/crashed-frame",
)
DEEPEST_TRACE = 5_000  # A trace nests as deeply as a page's elements do.


def _listen(loop: asyncio.AbstractEventLoop, tasks: "asyncio.Queue[bytes]") -> None:
    """A thread of its own, so that the parent's death is noticed even if a run has hung."""
    while header := sys.stdin.buffer.read(LENGTH.size):
        loop.call_soon_threadsafe(tasks.put_nowait, sys.stdin.buffer.read(*LENGTH.unpack(header)))
    kill_descendants(os.getpid())
    shutil.rmtree(sys.argv[1], ignore_errors=True)  # It may hold a trace that is not yet redacted.
    os._exit(0)


async def serve(replies: BinaryIO) -> None:
    tasks: asyncio.Queue[bytes] = asyncio.Queue()
    threading.Thread(target=_listen, args=(asyncio.get_running_loop(), tasks), daemon=True).start()
    async with Gate() as gate, async_playwright() as playwright:
        trace_actions_only(playwright)
        browser = None
        while True:
            work: Callable[[Browser, Gate], Awaitable[Any]] = pickle.loads(await tasks.get())
            try:
                if not browser or not browser.is_connected():
                    browser = await launch(playwright, gate.dead_end_url, *FLAGS)
                reply = await work(browser, gate)
            except InputError as error:
                reply = error
            except Exception as error:
                reply = RuntimeError(f"{type(error).__name__}: {error}".partition("\n")[0])
            replies.write(packed(reply))
            replies.flush()


if __name__ == "__main__":
    gc.set_threshold(50_000, 10, 10)  # See `plumbline.cli.main` for the reason.
    sys.setrecursionlimit(DEEPEST_TRACE)
    # Replies get the real standard output to themselves, so that a stray print cannot corrupt one.
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        asyncio.run(serve(output))
