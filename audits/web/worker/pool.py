"""Browsers in child processes, where a hard deadline can end one that hangs."""

import asyncio
import os
import pickle
import shutil
import struct
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from audits.gate.chromium import without_credentials
from audits.web.processes import kill_descendants

LENGTH = struct.Struct("!Q")
PROJECT = Path(__file__).parents[3]


class BrowserError(Exception):
    """A browser's process died, overran its deadline or could not do its work."""


def packed(message: object) -> bytes:
    content = pickle.dumps(message)
    return LENGTH.pack(len(content)) + content


class Worker:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._folder = ""

    async def call(self, work: Any, seconds: float) -> Any:
        """Runs `await work(browser, gate)` in the child. `work` and its result must be picklable."""
        try:
            async with asyncio.timeout(seconds):
                process = self._process or await self._start()
                assert process.stdin and process.stdout
                process.stdin.write(packed(work))
                header = await process.stdout.readexactly(LENGTH.size)
                reply = pickle.loads(await process.stdout.readexactly(*LENGTH.unpack(header)))
        except BaseException as error:
            await self.end()
            if isinstance(error, TimeoutError | asyncio.IncompleteReadError | OSError):
                raise BrowserError(
                    "timed out" if isinstance(error, TimeoutError) else "process ended"
                ) from None
            raise
        if isinstance(reply, Exception):
            await self.end()
            raise BrowserError(str(reply)) if isinstance(reply, RuntimeError) else reply
        return reply

    async def _start(self) -> asyncio.subprocess.Process:
        self._folder = tempfile.mkdtemp(prefix="plumbline-")
        # A job brings the secrets that it needs. Redis holds a cluster's shared rate limit.
        environment = without_credentials() | {"REDIS_URL": os.environ.get("REDIS_URL", "")}
        # Playwright's driver then compiles its megabytes of JavaScript only once.
        environment.setdefault("NODE_COMPILE_CACHE", str(user_cache_path("plumbline") / "node"))
        path = os.pathsep.join(filter(None, [str(PROJECT), os.environ.get("PYTHONPATH")]))
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "audits.web.worker.main", self._folder),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # Playwright's complaints quote what was typed.
            stderr=asyncio.subprocess.DEVNULL,
            env=environment | {"TMPDIR": self._folder, "PYTHONPATH": path},
            process_group=0,  # Ctrl-C reaches only the parent, which then ends this one.
        )
        return self._process

    async def end(self) -> None:
        """The next call starts a new process."""
        process, self._process = self._process, None
        if process and process.returncode is None:
            kill_descendants(process.pid)
            with suppress(ProcessLookupError):
                process.kill()
        shutil.rmtree(self._folder, ignore_errors=True)
        if process:
            await process.communicate(b"")
            shutil.rmtree(self._folder, ignore_errors=True)


class Pool:
    """Processes start when they are first needed, so a small audit pays for few."""

    def __init__(self, size: int) -> None:
        self.workers = [Worker() for _ in range(size)]
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        for worker in reversed(self.workers):
            self._idle.put_nowait(worker)

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        worker = await self._idle.get()
        try:
            yield worker
        finally:
            self._idle.put_nowait(worker)

    async def close(self) -> None:
        await asyncio.gather(*(worker.end() for worker in self.workers))
