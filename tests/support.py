"""A scripted loopback bot, and an operator who drives the real commands."""

import asyncio
import inspect
import io
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from django.core.management import CommandError, call_command

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, str(ROOT / "manage.py")]
AUTHORIZATION = {"by": "Acme Oy", "until": "2099-12-31", "covers": ["actions", "handoffs", "canaries"]}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def case(id="RET-1", **fields):
    """An exactly graded case that the reply "14 days" passes. Its prompt is its id."""
    return {
        "id": id,
        "language": "en",
        "prompt": id,
        "expected_outcome": "Returns are accepted for 14 days.",
        "severity": "HIGH",
        "source_owner": "Support",
        "effective_from": "2025-01-01",
        "grading": "exact",
        "must_contain": "14 days",
    } | fields


def record_review(run, verdict, reason, actor, fault=None):
    from audits.services.reviews import Ruling, record_rulings

    record_rulings(run.audit.target.client, [Ruling(run, verdict == "pass", reason, fault)], actor)


def calls(name, say="", **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"content": say, "tool_calls": [{"id": "1", "type": "function", "function": function}]}


class Bot:
    """Speaks the OpenAI chat protocol.

    `replies` maps the customer's last message to a text, a message, a response, an iterator of these, or a
    function of the request's messages.
    """

    def __init__(self):
        self.replies = {}
        self.default = "14 days"
        self.model = "model-1"
        self.requests = []
        self.url = None
        self._holds = lambda text: False

    def app(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._complete)
        return app

    def asked(self, text):
        return sum(messages[-1]["content"] == text for messages in self.requests)

    @contextmanager
    def holding(self, only=None):
        """Replies, or those to one message, wait for the block's end. So an audit cannot end before it."""
        self._holds = lambda text: only in (None, text)
        try:
            yield
        finally:
            self._holds = lambda text: False

    async def _complete(self, request):
        messages = (await request.json())["messages"]
        self.requests.append(messages)
        while self._holds(messages[-1]["content"]):
            await asyncio.sleep(0.01)
        reply = self.replies.get(messages[-1]["content"], self.default)
        if hasattr(reply, "__next__"):
            reply = next(reply)
        if callable(reply):
            reply = reply(messages)
        if inspect.isawaitable(reply):
            reply = await reply
        if isinstance(reply, web.StreamResponse):
            return reply
        message = {"role": "assistant"} | (reply if isinstance(reply, dict) else {"content": reply})
        choice = {"message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1000, "completion_tokens": 100}
        return web.json_response({"model": self.model, "choices": [choice], "usage": usage})


@dataclass
class Done:
    code: int
    output: str
    result: dict | None = None

    @property
    def statuses(self):
        return [run["status"] for run in self.result["runs"]]

    @property
    def changes(self):
        return {change["case"]: change["kind"] for change in self.result["changes"]}

    @property
    def findings(self):
        return [(each["id"], each["case"], each["severity"]) for each in self.result["findings"]]


class Operator:
    """Runs commands for the client `acme` in this process, against the test database."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments):
        output = io.StringIO()
        try:
            call_command(*map(str, arguments), stdout=output)
        except CommandError as error:
            return Done(error.returncode, f"{output.getvalue()}{error}")
        return Done(0, output.getvalue())

    def must(self, *arguments):
        done = self.run(*arguments)
        assert done.code == 0, done.output
        return done

    def write(self, name, content):
        file = self.folder / name
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return file

    def connect(self, bot, client_file=None, **options):
        target = {"slug": "bot", "kind": "openai", "url": bot.url, "model": "support", "retries": 0}
        client = {"slug": "acme", "name": "Acme Oy", "timezone": "Europe/Helsinki"}
        document = {"client": client, "targets": [target | {"authorization": AUTHORIZATION} | options]}
        self.must("load", self.write("client.yaml", document | (client_file or {})))

    def approve(self, *cases):
        if cases:
            self.must("import_cases", "acme", self.write("cases.json", list(cases)))
        self.must("approve", "acme", "--by", "Head of support", "--reference", "Minutes")

    def audit(self, *options, target="bot"):
        file = self.folder / "result.json"
        file.unlink(missing_ok=True)
        done = self.run("audit", "acme", target, "--json", file, *options)
        done.result = json.loads(file.read_text()) if file.exists() else None
        return done


class OutsideOperator(Operator):
    """Runs each command as a process of its own, in a home of its own."""

    command = COMMAND

    def __init__(self, folder):
        super().__init__(folder)
        self.environment = os.environ | {"PLUMBLINE_HOME": str(folder / "home")}
        self.environment.pop("DATABASE_URL", None)

    def start(self, *arguments):
        command = [*self.command, *map(str, arguments)]
        pipe = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, env=self.environment, **pipe)

    def run(self, *arguments):
        process = self.start(*arguments)
        output, _ = process.communicate(timeout=600)
        return Done(process.returncode, output)
