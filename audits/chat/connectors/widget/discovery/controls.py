"""Asks each frame of a page for the controls that may belong to a chat."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from playwright.async_api import Error, Frame, Locator, Page

from audits.gate.policy.control_names import meaning_of

SCRIPTS = ("dom", "selectors", "controls", "transcript")
TOP_FRAME = {"seen": True, "inCorner": False, "floating": False, "hints": ""}

Kind = Literal["boxes", "launchers", "starters", "consents"]


@cache
def script(function: str) -> str:
    """The files share one scope, and `function` is one of those that they define."""
    source = "".join(files(__package__).joinpath(f"{name}.js").read_text("utf-8") for name in SCRIPTS)
    return f"(first, second) => {{\n{source}\nreturn {function}(first, second);\n}}"


@dataclass(frozen=True)
class Control:
    frame: Frame
    selector: str
    name: str
    score: float

    @property
    def locator(self) -> Locator:
        return self.frame.locator(self.selector)

    @property
    def commits(self) -> bool:
        """A later verb counts too, as in "Accept and subscribe". A plain "OK" does not."""
        words = self.name.split()
        endings = {meaning_of(" ".join(words[start:])) for start in range(1, len(words))}
        return meaning_of(self.name) == "commit" or bool(endings & {"commit", "vague"})

    @property
    def is_safe_to_press(self) -> bool:
        """Its name speaks neither of ordering or cancelling, nor of the basket or a search."""
        return meaning_of(self.name) in ("other", "unknown")


async def find(page: Page, kind: Kind) -> list[Control]:
    """The likeliest comes first."""
    found = []
    for frame in page.frames:
        with suppress(Error):  # Frames come and go.
            if frame.url and (place := await _place_of(frame))["seen"]:
                found += await identified(frame, await frame.evaluate(script(kind), place))
    return sorted(found, key=lambda control: -control.score)


async def identified(frame: Frame, offered: list[dict[str, Any]]) -> list[Control]:
    """The connector looks in every frame, so a selector must match nothing in the others."""
    controls = []
    for one in offered:
        for selector in one["selectors"]:
            if await frame.locator(selector).count() == 1 and not await matches_elsewhere(frame, selector):
                controls.append(Control(frame, selector, one["name"], one["score"]))
                break
    return controls


async def matches_elsewhere(frame: Frame, selector: str) -> bool:
    for other in frame.page.frames:
        with suppress(Error):
            if other is not frame and other.url and await other.locator(selector).count():
                return True
    return False


async def _place_of(frame: Frame) -> dict[str, Any]:
    if not frame.parent_frame:
        return TOP_FRAME
    own = await (await frame.frame_element()).evaluate(script("describeFrame"))
    return own | {"seen": own["seen"] and (await _place_of(frame.parent_frame))["seen"]}
