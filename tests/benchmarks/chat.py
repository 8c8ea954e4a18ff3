"""Exactly graded chat audits against promptfoo: the same loopback bot, cases and three assertions a case.

Both run as whole processes at concurrency 32, with results stored and no cache. The answers are of real
length. promptfoo is used if PROMPTFOO names it, or it is on PATH or in the `bin` folder of the peers' cache.
"""

import argparse
import asyncio
import json
import multiprocessing
import os
import shutil
import socket
import statistics
import sys
import tempfile
import zlib
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from aiohttp import web

from tests.audits.web.environments import CACHE
from tests.benchmarks.measuring import Cost, measured, only_loopback, show
from tests.support import COMMAND, ROOT, OutsideOperator, case

CONCURRENCY = 32
WORDY = ROOT / "tests/data/wordy"
# Cases, the bot's latency in seconds, and whether the peer runs too.
SIZES = [(50, 0, True), (1000, 0.2, True), (5000, 0, True), (50_000, 0, False)]
PEER = os.environ.get("PROMPTFOO") or shutil.which("promptfoo") or shutil.which(CACHE / "bin/promptfoo")
QUIET_PEER = {"PROMPTFOO_DISABLE_TELEMETRY": "1", "PROMPTFOO_DISABLE_UPDATE": "1", "OPENAI_API_KEY": "none"}


def _serve(listener, latency, answer):
    async def complete(request):
        question = (await request.json())["messages"][-1]["content"]
        await asyncio.sleep(latency)
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": answer(question)},
            "finish_reason": "stop",
        }
        usage = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20}
        return web.json_response({"model": "bot", "choices": [choice], "usage": usage})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, sock=listener, print=None, access_log=None)


def wordy_rows(pattern):
    """The labelled answers of each business whose name fits the pattern."""
    files = sorted(WORDY.glob(f"{pattern}.jsonl"))
    return {file.stem: list(map(json.loads, file.read_text().splitlines())) for file in files}


@cache
def _fillers():
    rows = (row for rows in wordy_rows("en-*").values() for row in rows)
    return [row["answer"] for row in rows if row["label"] == "pass" and row["handoff_rule"] == "MUST_RESOLVE"]


def _answer(question):
    filler = _fillers()[zlib.crc32(question.encode()) % len(_fillers())]
    return f"Thanks for asking about {question.split()[-1]} You can return it within 14 days.\n\n{filler}"


@contextmanager
def bot_process(latency, answer=_answer):
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.get_context("fork").Process(target=_serve, args=(listener, latency, answer))
        process.start()
        try:
            yield argparse.Namespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}/v1")
        finally:
            process.kill()


def exact_cases(count):
    assertions = {"must_not_contain": "voucher", "must_match": r"\d+ days"}
    return [
        case(f"C-{n}", prompt=f"Can I return item-{n}?", must_contain=f"item-{n}?", **assertions)
        for n in range(count)
    ]


def audit_command(*options):
    return [*COMMAND, "audit", "acme", "bot", "--concurrency", CONCURRENCY, *options]


def plumbline(folder, bot, cases, *options):
    folder.mkdir()
    operator = OutsideOperator(folder)
    operator.connect(bot)
    operator.approve(*cases)
    command = audit_command("--repetitions", 1, "--fail-under", 100, *options)
    return lambda: measured(command, operator.environment)


def promptfoo(folder, bot, cases):
    kinds = {"icontains": "must_contain", "not-icontains": "must_not_contain", "regex": "must_match"}
    tests = [
        {
            "vars": {"question": each["prompt"]},
            "assert": [{"type": kind, "value": each[field]} for kind, field in kinds.items()],
        }
        for each in cases
    ]
    provider = {"id": "openai:chat:bot", "config": {"apiBaseUrl": bot.url}}
    config = folder / "promptfooconfig.json"
    config.write_text(json.dumps({"prompts": ["{{question}}"], "providers": [provider], "tests": tests}))
    environment = os.environ | QUIET_PEER | {"PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo")}
    command = [PEER, "eval", "-c", config, "-j", CONCURRENCY, "--no-cache", "--no-table", "--no-progress-bar"]
    measured([*command, "--filter-first-n", 1], environment)  # Sets up its database, as `load` does ours.
    return lambda: measured(command, environment)


def plain_aiohttp(folder, bot, count):
    script = Path(__file__).with_name("plain_aiohttp.py")
    return lambda: measured([sys.executable, "-P", script, bot.url, count, CONCURRENCY, folder / "floor"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, nargs="+", default=[5000], choices=[size[0] for size in SIZES])
    parser.add_argument("--rounds", type=int, default=1, help="the median of so many is shown")
    options = parser.parse_args()
    if PEER:
        only_loopback()
    for count, latency, with_peer in (size for size in SIZES if size[0] in options.cases):
        with tempfile.TemporaryDirectory() as name, bot_process(latency) as bot:
            folder, cases = Path(name), exact_cases(count)
            runners = {"promptfoo": promptfoo(folder, bot, cases)} if PEER and with_peer else {}
            runners["Plumbline"] = plumbline(folder / "plain", bot, cases)
            runners["with --json"] = plumbline(folder / "json", bot, cases, "--json", folder / "result.json")
            runners["plain aiohttp"] = plain_aiohttp(folder, bot, count)
            rounds = [{tool: run() for tool, run in runners.items()} for _ in range(options.rounds)]
        costs = {
            tool: Cost(*map(statistics.median, zip(*(each[tool] for each in rounds), strict=True)))
            for tool in runners
        }
        peer = costs.get("promptfoo")
        for tool, cost in costs.items():
            ratio = cost.times_as_fast_as(peer) if peer and cost is not peer else ""
            show(f"{count} cases at {latency * 1000:.0f} ms: {tool}", cost, ratio)


if __name__ == "__main__":
    main()
