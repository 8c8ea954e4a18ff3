"""Listens to one browser context: its tabs, requests, dialogs and errors."""

import time
from contextlib import suppress
from typing import Literal, NamedTuple

from playwright.async_api import (
    BrowserContext,
    ConsoleMessage,
    Dialog,
    Error,
    Frame,
    Page,
    Request,
    Response,
    WebError,
)

MAX_DIALOGS = 20
MAX_NOTES = 500
LONGEST_NOTE = 2_000
AWAITED = ("document", "fetch", "xhr", "script")


class TrafficNote(NamedTuple):
    frame: int
    kind: Literal["console", "script", "dialog", "download"]
    text: str
    source: str = ""


class Traffic:
    def __init__(self, context: BrowserContext) -> None:
        self.frame = 0  # The index of the frame that is being recorded.
        self.pages: list[Page] = []
        self.notes: list[TrafficNote] = []
        self.document: Response | None = None  # The latest answer to a tab's own navigation.
        self.failed_navigation: Request | None = None
        self.crashed = False
        self.dialogs = 0
        self.requests_heard = 0
        self._open: set[Request] = set()  # Of every kind, pictures and streams too.
        self._has_socket = False
        self._pending: dict[Request, float] = {}
        self._endless: set[tuple[str, str]] = set()
        self._loaded_in = 0  # The frame in which the latest page arrived.
        self._beacons: set[str] = set()
        self._asked_for: set[str] = set()
        context.on("page", self._opened)
        context.on("close", lambda _: setattr(self, "crashed", True))
        context.on("request", self._requested)
        context.on("response", self._answered)
        context.on("requestfinished", self._finished)
        context.on("requestfailed", self._failed)
        context.on("console", self._logged)
        context.on("weberror", self._raised)
        context.on("dialog", self._asked)

    @property
    def page(self) -> Page:
        """The newest tab that shows something, which is where a person would look."""
        return showing[-1] if (showing := self.showing) else self.pages[0]

    @property
    def showing(self) -> list[Page]:
        return [page for page in self.pages if not page.is_closed() and page.url.startswith("http")]

    def turn_to(self, page: Page) -> None:
        self.pages.sort(key=lambda one: one is page)

    @property
    def navigating(self) -> bool:
        return any(map(_moves_a_tab, self._pending))

    def waiting(self, within: float) -> list[Request]:
        """Unanswered requests of the last `within` seconds. Older ones are taken to be long polls."""
        return [request for request, since in self._pending.items() if time.monotonic() - since < within]

    @property
    def loading(self) -> bool:
        return bool(self._due())

    @property
    def writing(self) -> bool:
        return any(method != "GET" for method, _ in self._due())

    @property
    def is_silent(self) -> bool:
        """Nothing outside the page's own document can tell it anything."""
        page = self.page
        others = len(self.showing) > 1 or len(page.frames) > 1 or page.workers or page.context.service_workers
        return not (self._open or self._has_socket or others)

    def only_measures(self, url: str) -> bool:
        """A page sent a beacon there as it loaded, before any action, and none awaits an answer from it."""
        address = url.partition("?")[0]
        return address in self._beacons and address not in self._asked_for

    def stop_awaiting(self) -> None:
        """What is still unanswered has shown itself to be a poll or a stream."""
        self._endless |= self._due()

    def _due(self) -> set[tuple[str, str]]:
        return {(request.method, request.url.partition("?")[0]) for request in self._pending} - self._endless

    def _note(self, note: TrafficNote) -> None:
        if len(self.notes) < MAX_NOTES:
            self.notes.append(note._replace(text=note.text[:LONGEST_NOTE]))

    def _opened(self, page: Page) -> None:
        self.pages.append(page)
        page.on("crash", lambda _: setattr(self, "crashed", True))
        page.on(
            "download", lambda file: self._note(TrafficNote(self.frame, "download", file.suggested_filename))
        )
        page.on("websocket", lambda _: setattr(self, "_has_socket", True))
        page.on("framedetached", self._left)
        page.on("close", lambda _: self._left(page.main_frame))

    def _left(self, frame: Frame) -> None:
        for request in list(self._pending):
            with suppress(Error):
                if request.frame == frame:
                    del self._pending[request]

    def _requested(self, request: Request) -> None:
        address = request.url.partition("?")[0]
        self.requests_heard += 1
        self._open.add(request)
        if request.resource_type in AWAITED:
            self._pending[request] = time.monotonic()
            self._asked_for.add(address)
        elif request.resource_type == "ping" and self._loaded_in == self.frame:
            self._beacons.add(address)

    def _answered(self, response: Response) -> None:
        is_brief = not response.ok or "content-length" in response.headers
        if is_brief and response.request.resource_type == "fetch":
            self._pending.pop(response.request, None)  # It never ends if the page leaves it unread.
        if _moves_a_tab(response.request):
            self.document, self.failed_navigation = response, None
            if response.status != 204:
                # Chromium does not always report the end of what the old page had under way.
                self._pending = {response.request: time.monotonic()}
                self._open = {response.request}
                self._loaded_in = self.frame

    def _finished(self, request: Request) -> None:
        self._pending.pop(request, None)
        self._open.discard(request)

    def _failed(self, request: Request) -> None:
        self._finished(request)
        if _moves_a_tab(request) and request.failure != "net::ERR_ABORTED":
            self.failed_navigation = request

    def _logged(self, message: ConsoleMessage) -> None:
        if message.type == "error":
            self._note(TrafficNote(self.frame, "console", message.text, message.location["url"]))

    def _raised(self, event: WebError) -> None:
        error = event.error
        self._note(TrafficNote(self.frame, "script", f"{error.name}: {error.message}", error.stack or ""))

    async def _asked(self, dialog: Dialog) -> None:
        self.dialogs += 1
        self._note(TrafficNote(self.frame, "dialog", dialog.message))
        if self.dialogs <= MAX_DIALOGS:
            # A person who meant the action would agree, and the gate stands behind whatever follows.
            with suppress(Error):
                await dialog.accept()


def _moves_a_tab(request: Request) -> bool:
    if not request.is_navigation_request():
        return False
    try:
        return request.frame.parent_frame is None
    except Error:  # The first request of a new tab comes before its frame.
        return True
