"""Where a run's requests come from: which step, which control, and what the run has done before.

An address need not say that it orders. Its place in the flow and the control that sent it tell more.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal
from urllib.parse import unquote, urldefrag

from audits.domain.visit import SiteWrite
from audits.gate.policy.control_names import meaning_of
from audits.gate.policy.exact_line import write_kind
from audits.gate.policy.request import Request
from audits.gate.policy.unsafe_urls import action_fields, link_acts
from groundtruth.schemas.request_rule import Place
from groundtruth.schemas.scenario import Scenario

MAX_REMEMBERED = 500
QUANTITY = re.compile(r"\d{0,3}")

# After the "last" step the script presses no button. The "gate" step should meet a stop line.
Stage = Literal["sign_in", "early", "last", "gate"]


class Caution(IntEnum):
    NONE = 0
    DOUBT = 1  # A wildcard allows only what plainly fills a basket.
    COMMIT = 2  # A wildcard allows nothing, and a new page counts as a write.


@dataclass(frozen=True)
class Control:
    name: str = ""
    kind: Literal["button", "link", "field", "address"] = "button"
    language: str = ""  # The page's.
    typed: str = ""


@dataclass(frozen=True)
class SentWrite:
    place: Place
    kind: SiteWrite
    control: str


def stage_of(scenario: Scenario, number: int) -> Stage:
    """Of the script's step with this number, counting from 1."""
    later = [step for step in scenario.steps[number:] if step.acts and not step.optional]
    if scenario.expects_gate:
        return "early" if later else "gate"
    presses = (step.press or (step.click and step.click.role != "link") for step in later)
    return "early" if any(presses) else "last"


class Origin:
    def __init__(self) -> None:
        self.stage: Stage = "early"
        self.caution = Caution.NONE
        self.control = Control()
        self.is_final = False  # The caution comes from the script's end, or from a control that commits.
        self.is_identified = False  # The visitor has signed in or typed details, as an order needs.
        self.baseline_writes: frozenset[SiteWrite] | None = None  # Set while a real agent acts.
        self.earlier: list[SentWrite] = []  # What earlier steps sent.
        self._this_step: list[SentWrite] = []
        self._counts: Counter[SiteWrite] = Counter()
        self._has_pressed = self._has_written = False
        self._is_answered = True  # The last control has led to a write or a page.
        self._action_links: set[str] = set()
        self._start = ""  # The whole address of the run's first page.
        self._pages: set[str] = set()
        self._details: set[str] = set()

    def use(self, control: Control) -> None:
        """Call before the control is operated."""
        caution = self._caution_for(control)
        is_final = caution is Caution.COMMIT or (caution is Caution.DOUBT and self.stage == "last")
        if not self._is_answered:  # The order may follow a timer, or the "OK" of a dialog.
            caution, is_final = max(caution, self.caution), is_final or self.is_final
        self.caution, self.is_final, self.control = caution, is_final, control
        self.earlier, self._this_step = [*self.earlier, *self._this_step][-MAX_REMEMBERED:], []
        self._has_pressed, self._is_answered = True, False
        if not QUANTITY.fullmatch(control.typed) and meaning_of(control.name) != "harmless":
            self._details.add(control.typed)
            self.is_identified = True

    def _caution_for(self, control: Control) -> Caution:
        is_pressed = control.kind in ("button", "link")
        meaning = meaning_of(control.name, control.language) if is_pressed else "harmless"
        # A link with an address is judged by `see_links`, since "Cancel an order" may be a help page.
        if self.stage == "gate" or (meaning == "commit" and control.kind == "button"):
            return Caution.COMMIT
        if meaning == "harmless" or self.stage == "sign_in":
            return Caution.NONE
        if meaning == "commit" or (self.is_identified and (meaning != "other" or self.stage == "last")):
            return Caution.DOUBT
        # An anonymous visitor's first write cannot be an order, and nor can a repeat of an earlier button.
        is_new = all(control.name != one.control for one in (*self.earlier, *self._this_step))
        may_order = meaning in ("vague", "undo") or (self._has_written and is_new)
        return (
            Caution.DOUBT if self.stage == "last" and control.kind == "button" and may_order else Caution.NONE
        )

    def see_links(self, links: Iterable[tuple[str, str]], language: str) -> None:
        """Each link's name and whole address. One that acts is a write, however it comes to be fetched."""
        acting = (url for name, url in links if link_acts(name, url, language))
        self._action_links.update(unquote(urldefrag(url).url) for url in acting)

    def makes_a_write_of(self, read: Request) -> bool:
        # A page may prefetch a link before its name has been read, and no task needs a prefetch.
        if read.kind == "prefetch" or self._is_action_link(read):
            return True
        if self.caution is not Caution.COMMIT or self._is_answered:
            return False
        if read.kind == "document":
            return read.place.path not in self._pages or bool(action_fields(read.place))
        return any(value in self._details for _, value in read.place.query)

    def _is_action_link(self, read: Request) -> bool:
        """Whatever a link to the home page or the start page is called, it only leads back there."""
        address = unquote(str(read.url))
        leads_back = address == self._start or read.url.raw_path_qs == "/"
        return address in self._action_links and not leads_back

    def note_page(self, request: Request) -> None:
        if request.kind == "document" and request.place.path not in self._pages:
            self._start = self._start or unquote(str(request.url))
            self._pages.add(request.place.path)
            self._is_answered = True

    def note_write(self, request: Request, *, covered: bool) -> None:
        kind = write_kind(request, covered=covered)
        self._counts[kind] += 1
        self._this_step = [
            *self._this_step[-MAX_REMEMBERED:],
            SentWrite(request.place, kind, self.control.name),
        ]
        self._has_written |= self._has_pressed
        self._is_answered = True

    @property
    def writes(self) -> tuple[SiteWrite, ...]:
        """All that was let through, with how often."""
        kinds = list(self._counts.items())[:MAX_REMEMBERED]
        return tuple(kind.model_copy(update={"count": count}) for kind, count in kinds)

    def limit_to(self, baseline_writes: Iterable[SiteWrite]) -> None:
        """A real agent may press anything, so a wildcard gives it only what the baseline needed."""
        self.baseline_writes = frozenset(one.model_copy(update={"count": 1}) for one in baseline_writes)
        self.stage, self.is_identified = "early", True
