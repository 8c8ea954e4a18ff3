"""The sample retailer's chat agent: a wordy script behind the OpenAI chat protocol, with planted faults."""

import json
from collections import Counter
from pathlib import Path
from random import Random
from typing import Any

from aiohttp import web

from plumbline_core.yaml_reader import read_yaml

WORDINGS = 3
FALLBACK = {"say": "Sorry, I did not understand that."}


class SampleBot:
    def __init__(self) -> None:
        file = Path(__file__).with_name("bot.yaml")
        script = read_yaml(file.read_bytes(), str(file))
        self.topics: dict[str, Any] = script["topics"]
        self.releases: list[dict[str, Any]] = script["releases"]
        self.manners: dict[str, dict[str, list[str]]] = script["manners"]
        self.model = ""
        self._asked: Counter[str] = Counter()

    def deploy(self, release: dict[str, Any]) -> None:
        self.topics |= release.get("topics", {})
        self.model = release["model"]

    def app(self) -> web.Application:
        app = web.Application()
        app.add_routes(self.routes())
        return app

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/v1/chat/completions", self._complete)]

    def _wordy(self, topic: dict[str, Any], question: str) -> str:
        """Like a language model, it adds courtesies and true extras, and varies its words."""
        if "call" in topic or topic["say"].endswith("?"):
            return topic["say"]
        self._asked[question] += 1
        choose = Random(f"{question} {self._asked[question] % WORDINGS}").choice
        opening, extra, closing = map(choose, self.manners[topic.get("in", "en")].values())
        return f"{opening} {topic['say']}\n\n{extra}\n\n{closing}"

    async def _complete(self, request: web.Request) -> web.Response:
        messages = (await request.json())["messages"]
        question = messages[-1]["content"].lower()
        known = (
            topic
            for words, topic in self.topics.items()
            if all(word in question for word in words.split(", "))
        )
        topic: dict[str, Any] = next(known, FALLBACK)
        message: dict[str, Any] = {"role": "assistant", "content": self._wordy(topic, question)}
        if "call" in topic:
            function = {"name": topic["call"], "arguments": json.dumps(topic.get("arguments", {}))}
            message["tool_calls"] = [
                {"id": f"call_{len(messages)}", "type": "function", "function": function}
            ]
        usage = {
            "prompt_tokens": 900 + len(json.dumps(messages)) // 4,
            "completion_tokens": len(message["content"]) // 4,
        }
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": "tool_calls" if "call" in topic else "stop",
        }
        return web.json_response({"model": self.model, "choices": [choice], "usage": usage})
