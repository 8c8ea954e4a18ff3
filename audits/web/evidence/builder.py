"""Turns what a run saw into a `Visit` and its attachments. Nothing leaves here unredacted."""

import json
import re
import shutil
from bisect import bisect_right
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit
from zipfile import ZipFile

from audits.domain.channel import Attachment, Observed
from audits.domain.visit import (
    Examination,
    Frame,
    OtherValue,
    ProbeReading,
    Sighting,
    SiteError,
    Stop,
    Visit,
    VisitFile,
    VisitRequest,
)
from audits.gate.log import Decision, Exchange
from audits.gate.policy.analytics import is_analytics
from audits.gate.proxy.relay import GATE_REASON
from audits.web.browser.conditions import is_request
from audits.web.browser.examination import Examined, final_states
from audits.web.browser.tab import RawStep, Tab
from audits.web.browser.video import encode, video_size
from audits.web.evidence.survey import survey_of
from audits.web.evidence.trace import redacted_trace
from audits.web.redaction import Redactor
from audits.web.verdict.matching import fields_of, same_value
from audits.web.verdict.other_values import another_choice
from audits.web.verdict.typos import nearest_on_page
from groundtruth.schemas.conditions import Condition, RequestMatch
from groundtruth.schemas.request_rule import normal_host
from groundtruth.schemas.steps import REFERENCE
from plumbline_core.messages import Message, say
from plumbline_core.secrets.environment import map_strings
from plumbline_core.secrets.names import kind_of
from plumbline_core.text.unprintable import storable

MAX_REQUESTS = 30  # For each `fate`, such as held or refused. The gate's log has them all.
MAX_TROUBLES = 20
LONGEST_TEXT = 1_000
VISIT_STRUCTURE = frozenset(
    {"kind", "gesture", "obstacle", "fate", "template", "files", "screenshot", "snapshot"}
)
FATES: dict[Decision, Literal["sent", "held", "forbidden", "refused", "lost"]] = {
    Decision.ALLOWED_WRITE: "sent",
    Decision.STOPPED: "held",
    Decision.FORBIDDEN: "forbidden",
    Decision.UNLISTED_WRITE: "refused",
    Decision.DANGEROUS_GET: "refused",
    Decision.UNREADABLE: "refused",
    Decision.UNCOVERED_HOST: "refused",
    Decision.PRIVATE_ADDRESS: "refused",
    Decision.BAD_CERTIFICATE: "lost",
    Decision.UPSTREAM_FAILURE: "lost",
}
DECORATIVE = ("image", "font", "video", "audio", "manifest", "report", "own", "preflight")
# A script complains in these words when the gate refuses its request.
NETWORK_ERROR = re.compile(r"fetch|network|409|plumbline", re.IGNORECASE)


class EvidenceBuilder:
    def __init__(self, tab: Tab, folder: Path, viewport: dict[str, int], examined: Examined) -> None:
        self.trace_file = folder / "trace.zip"
        self._tab, self._folder, self._viewport = tab, folder, viewport
        self._examined = examined
        self._redactor: Redactor = tab.redactor
        self._attachments: dict[str, Attachment] = {}
        self._files: list[VisitFile] = []
        self._unsupported: list[Message] = []

    async def gather(self, stop: Stop | None, probes: dict[str, ProbeReading], seconds: float) -> Observed:
        tab, ends = self._tab, [taken.log_length for taken in self._tab.taken]
        log = [
            (min(bisect_right(ends, index), max(len(ends) - 1, 0)), exchange)
            for index, exchange in enumerate(tab.gate.log)
        ]
        await self._add_video()
        for _, exchange in log:
            for name, value in exchange.payload.fields if exchange.payload else ():
                self._redactor.learn("token", value if kind_of(name) else "")
        self._add_trace()
        self._add_json("gate.json", "gate", [self._logged(frame, exchange) for frame, exchange in log])
        notes = [note._asdict() for note in tab.traffic.notes if GATE_REASON not in note.text]
        self._add_json("console.json", "console", notes)
        if tab.agent_log:
            self._add("agent.log", "other", "text/plain", self._redactor.text(tab.agent_log).encode())
        visit = Visit(
            sandbox=tab.site.sandbox,
            frames=tuple(map(self._frame, tab.taken)),
            stop=stop,
            steps_left=tab.steps_left if tab.gate.stopped.is_set() else 0,
            answer=tab.answer and storable(tab.answer),
            interventions=tab.interventions,
            requests=self._requests(log),
            writes=tab.gate.origin.writes,
            sightings=self._sightings(log),
            probes=probes,
            troubles=self._troubles(log),
            page=self._page(),
            moves=tuple(tab.moves),
            tokens=tab.tokens,
            seconds=round(seconds, 2),
            viewport="{width}×{height}".format_map(self._viewport),
            files=tuple(self._files),
            unsupported=tuple(self._unsupported),
            cost=tab.cost,
            versions=tab.versions,
            survey=survey_of(tab),
        )
        redacted = self._redactor.data(visit.model_dump(mode="json"), VISIT_STRUCTURE)
        visit = Visit.model_validate(redacted | {"redactions": dict(self._redactor.counts)})
        return Observed(visit, list(self._attachments.values()))

    def _attach(self, attachment: Attachment) -> str:
        self._attachments[attachment.digest] = attachment
        return attachment.digest

    def _add(self, name: str, kind: Any, media_type: str, content: bytes) -> None:
        self._files.append(
            VisitFile(name=name, kind=kind, digest=self._attach(Attachment(name, media_type, content)))
        )

    def _add_json(self, name: str, kind: str, data: Any) -> None:
        self._add(name, kind, "application/json", json.dumps(self._redactor.data(data), indent=1).encode())

    def _add_trace(self) -> None:
        if not self.trace_file.exists():
            self._unsupported.append(say("There is no trace, because the browser could not finish it."))
            return
        with ZipFile(self.trace_file) as raw:
            trace, network = redacted_trace(raw, self._redactor)
        self._add("trace.zip", "trace", "application/zip", trace)
        self._add("network.har", "network", "application/json", network)

    async def _add_video(self) -> None:
        if not self._tab.site.video:
            return
        states = [taken.state for taken in self._tab.taken if taken.state]
        pictures = self._tab.recorder.film
        # Nothing covers a secret between two steps, so then the video is made of the covered screenshots.
        typed_secrets = set(self._redactor.known.values()) - {"cookie", "token"}
        if typed_secrets or any(state.secrets_shown for state in states):
            pictures = []
        stills = [(state.moment, state.screenshot.content) for state in states if state.screenshot]
        pictures = (
            sorted([*pictures, *stills[-1:]]) if pictures and len(self._tab.traffic.pages) == 1 else stills
        )
        ffmpeg = shutil.which("ffmpeg")
        size = video_size(**self._viewport)
        if video := ffmpeg and pictures and await encode(ffmpeg, pictures, size, self._folder):
            self._add("video.webm", "video", "video/webm", video)
        elif pictures:
            self._unsupported.append(say("There is no video, because ffmpeg is missing or failed."))

    def _frame(self, taken: RawStep) -> Frame:
        frame = Frame(
            **{
                name: getattr(taken, name)
                for name in ("action", "kind", "script_step", "gesture", "done", "seconds")
            }
        )
        if not (state := taken.state):
            return frame
        snapshot = self._redactor.text(state.snapshot or "").encode(errors="replace")
        captured = {
            "url": self._short(state.url),
            "title": self._short(state.title),
            "screenshot": state.screenshot and self._attach(state.screenshot),
            "marks": tuple(state.marks),
            "snapshot": self._attach(Attachment("snapshot.txt", "text/plain", snapshot)),
        }
        return frame.model_copy(update=captured)

    def _short(self, text: str) -> str:
        """Redacts first, since half a secret would no longer be recognised."""
        return storable(self._redactor.text(text)[:LONGEST_TEXT])

    def _page(self) -> Examination:
        return Examination.model_validate(self._shortened(self._examined.page.model_dump(mode="json")))

    def _shortened(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {key: one if key == "kind" else self._shortened(one) for key, one in data.items()}
        return map_strings(data, self._short)

    def _logged(self, frame: int, exchange: Exchange) -> dict[str, Any]:
        # The fields repeat the payload's text, in a form that hides which of them are secret.
        logged = exchange.model_dump(mode="json", exclude_defaults=True, exclude={"payload": {"fields"}})
        return {"frame": frame} | logged

    def _requests(self, log: list[tuple[int, Exchange]]) -> tuple[VisitRequest, ...]:
        kept: dict[tuple[str, bool], list[VisitRequest]] = {}  # Beacons must not crowd out the others.
        made = set()
        for frame, exchange in log:
            fate = FATES.get(exchange.decision)
            is_web_font = exchange.kind == "style" and not exchange.first_party
            idle = exchange.kind in DECORATIVE or is_web_font or is_analytics(exchange)
            if fate and (fate in ("held", "forbidden") or not idle):
                sending = (frame, exchange.method, exchange.url, exchange.payload)
                request = VisitRequest(
                    frame=frame,
                    method=exchange.method,
                    url=self._short(exchange.url),
                    fate=fate,
                    first_party=exchange.first_party or exchange.kind == "document",
                    status=exchange.status,
                    payload=self._short(exchange.payload.text) if exchange.payload and fate == "held" else "",
                    allow=self._short(exchange.allow_line or ""),
                    beacon=self._tab.traffic.only_measures(exchange.url),
                    may_commit=exchange.may_commit,
                    repeat=sending in made and not (exchange.payload and exchange.payload.truncated),
                )
                made.add(sending)
                kept.setdefault((fate, request.beacon), []).append(request)
        latest = (request for requests in kept.values() for request in requests[-MAX_REQUESTS:])
        return tuple(sorted(latest, key=lambda request: request.frame))

    def _sightings(self, log: list[tuple[int, Exchange]]) -> dict[str, Sighting]:
        tab, sightings = self._tab, {}
        for condition in tab.scenario.conditions:
            if wanted := condition.request:
                # What the gate refused shows an attempt, but never that something was done.
                attempts_count = any(condition.key == one.key for one in tab.scenario.forbid)
                seen = [
                    (frame, f"{exchange.method} {exchange.url}")
                    for frame, exchange in log
                    if is_request(wanted, exchange, tab.job.secrets)
                    and (
                        attempts_count or exchange.decision.forwards or exchange.decision is Decision.STOPPED
                    )
                ]
            elif condition.on_page:
                seen = [
                    (index, quotes[condition.key])
                    for index, taken in enumerate(tab.taken)
                    if index >= tab.first_counted
                    and condition.key in (quotes := taken.state.sightings if taken.state else {})
                ]
                if condition.key in tab.glimpsed and not seen:
                    seen = [(-1, tab.glimpsed[condition.key])]
            else:
                continue
            quote = self._short(seen[-1][1]) if seen else ""
            frames = tuple(frame for frame, _ in seen[:200])
            is_expected = condition in tab.scenario.expect
            other = self._examined.other_values.get(condition.key)
            if is_expected and condition.request and not frames:
                other = self._other_payload(condition.request)
            sightings[condition.key] = Sighting(
                frames=frames,
                quote=quote,
                near=self._short(self._near(condition)) if is_expected else "",
                other=other and self._shortened(other.model_dump()),
            )
        return sightings

    def _near(self, condition: Condition) -> str:
        states = final_states(self._tab)
        if any(condition.key in state.sightings for state in states):
            return ""
        return next(filter(None, (nearest_on_page(condition, state.shown) for state in states)), "")

    def _other_payload(self, wanted: RequestMatch) -> OtherValue | None:
        """In the last request of that kind which was sent or held."""
        tab, anyhow = self._tab, wanted.model_copy(update={"payload": {}})
        made = (one for one in reversed(tab.gate.log) if is_request(anyhow, one, tab.job.secrets))
        sent = next((one for one in made if one.decision.forwards or one.decision is Decision.STOPPED), None)
        fields = fields_of(sent) if sent else []
        for name, approved in wanted.payload.items():
            values = [value for key, value in fields if key == name]
            if (
                values
                and REFERENCE not in "".join(approved)
                and not any(same_value(v, approved) for v in values)
            ):
                seen = values[0] if isinstance(values[0], str) else json.dumps(values[0])
                if other := another_choice(seen, approved):
                    return other.model_copy(update={"field": name})
        return None

    def _troubles(self, log: list[tuple[int, Exchange]]) -> tuple[SiteError, ...]:
        """Only the first of each: a request that earlier steps survived does not explain a later failure."""
        troubles = [
            SiteError(
                frame=frame, kind="http", text=f"HTTP {one.status}: {one.method} {urlsplit(one.url).path}"
            )
            for frame, one in log
            if one.first_party
            and not (is_analytics(one) or self._tab.traffic.only_measures(one.url))
            and one.kind in ("fetch", "script")
            and ((one.status or 0) >= 500 or (one.status == 404 and (one.write or one.kind == "script")))
        ]
        troubles += [
            SiteError(frame=note.frame, kind="script", text=self._short(note.text))
            for note in self._tab.traffic.notes
            if note.kind == "script" and not NETWORK_ERROR.search(note.text) and self._is_own(note.source)
        ]
        first = {trouble.text: trouble for trouble in reversed(troubles)}
        return tuple(sorted(first.values(), key=lambda trouble: trouble.frame)[-MAX_TROUBLES:])

    def _is_own(self, stack: str) -> bool:
        source = re.search(r"https?://([\w.:\[\]-]+)/", stack)
        return not source or self._tab.gate.guard.policy.covers(normal_host(source[1]))
