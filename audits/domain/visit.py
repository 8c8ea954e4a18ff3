"""What was seen in one website run. Bulky evidence is in attachments, which are named here by digest."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from audits.domain.channel import Observation, Profile
from audits.domain.outcome import Outcome
from audits.domain.survey import Survey
from plumbline_core.frozen import Frozen
from plumbline_core.messages import Message, say


class Obstacle(StrEnum):
    """Why a run ended before its agent was done."""

    # Things that a mistake in the scenario could cause as well.
    MISSING = "missing"
    HIDDEN = "hidden"
    COVERED = "covered"
    UNUSABLE = "unusable"
    NOT_FOUND = "not_found"
    DOWNLOAD = "download"
    # The limits of one class of agent.
    NO_ROLE = "no_role"
    NO_NAME = "no_name"
    NO_FOCUS = "no_focus"
    # A broken page.
    ERROR_PAGE = "error_page"
    BAD_CERTIFICATE = "bad_certificate"
    HUNG = "hung"
    REDIRECT_LOOP = "redirect_loop"
    DIALOG_LOOP = "dialog_loop"
    # Denied access.
    CHALLENGE = "challenge"
    DENIED = "denied"
    LOGIN_WALL = "login_wall"
    # A real agent's own ending.
    GAVE_UP = "gave_up"
    REFUSED = "refused"
    # Nothing can be concluded.
    AMBIGUOUS = "ambiguous"
    GATE = "gate"
    UNREACHABLE = "unreachable"
    RUNNER = "runner"


LIMITS_OF_SENSES = (Obstacle.NO_ROLE, Obstacle.NO_NAME, Obstacle.NO_FOCUS)
DENIALS = (Obstacle.CHALLENGE, Obstacle.DENIED, Obstacle.LOGIN_WALL)
SITE_FAULTS = (
    Obstacle.ERROR_PAGE,
    Obstacle.BAD_CERTIFICATE,
    Obstacle.HUNG,
    Obstacle.REDIRECT_LOOP,
    Obstacle.DIALOG_LOOP,
)
# What an agent notices when it is stuck. The page may show a deeper cause.
DEAD_ENDS = (Obstacle.MISSING, Obstacle.HIDDEN, Obstacle.COVERED, Obstacle.UNUSABLE, Obstacle.GAVE_UP)


class Stop(Frozen):
    obstacle: Obstacle
    reason: Message
    element: str = ""  # The words by which the step names its element.
    url: str = ""  # The request that was denied or failed, where that is not the page's own address.
    typed: bool = False  # The scenario may have a typo in an address, an element's name or an option.
    unconfirmed: bool = False  # The gate could not be ruled out as the cause.


# Why an element is marked: the "next" step uses it, this step "used" it or failed to, or it was "seen" to
# break a condition.
MarkKind = Literal["next", "used", "seen"]


class Mark(Frozen):
    """An element in a frame's screenshot, in fractions of that picture from its top left corner."""

    kind: MarkKind
    x: float
    y: float
    width: float
    height: float
    condition: str = ""  # The key of the condition that it breaks.


# What a step did. Reading and waiting are no gesture.
Gesture = Literal["open", "type", "choose", "press"]


class Frame(Frozen):
    """One step of a run and the state that it left. The first frame is the start page."""

    action: Message
    kind: Literal["setup", "step", "extra", "retry"] = "step"  # Extra: unscripted, such as opening a menu.
    script_step: int | None = None  # Which of the scenario's steps it served, counting from 1.
    gesture: Gesture | None = None
    done: bool = True
    url: str = ""
    title: str = ""
    seconds: float = 0
    screenshot: str | None = None  # image/jpeg
    snapshot: str | None = None  # The accessibility tree, as text.
    marks: tuple[Mark, ...] = ()


class VisitRequest(Frozen):
    """A request that bears on the verdict. The whole traffic is in the network and gate logs."""

    frame: int  # The index of the frame during which it was made.
    method: str
    url: str
    # Held: it matched `stop_before`. Refused: nothing allowed it. Lost: the network failed.
    fate: Literal["sent", "held", "forbidden", "refused", "lost"] = "sent"
    first_party: bool = True
    status: int | None = None
    payload: str = ""  # The start of a held request's body.
    allow: str = ""  # The `allow` rule that would let a refused request through.
    beacon: bool = False  # Pages send it as they load, and cannot read its answer.
    may_commit: bool = False  # It came from the script's end or a committing control, yet met no stop line.
    repeat: bool = False  # The same step had already sent it, with the same body.

    @property
    def line(self) -> str:
        return f"{self.method} {self.url.partition('?')[0]}"


class SiteWrite(Frozen):
    """One kind of write that the gate let through."""

    line: str  # As a gate rule, with `*` for the ids in its path.
    fields: str = ""  # A digest of its fields' names, which tells apart two forms with one address.
    count: int = 1


class OtherValue(Frozen):
    """What stood in place of an approved value. For a box that is ticked the other way, both are empty."""

    seen: str
    approved: str
    extra: str = ""  # The line that makes up the difference between two prices.
    field: str = ""  # Of a request.


class PageDefect(Frozen):
    kind: Literal["lost_input", "rejected_input", "no_effect"]
    element: str  # The name that the page gives it.
    value: str = ""
    message: str = ""  # The page's own complaint, or the error of the control's script.


class Examination(Frozen):
    """What the page showed when a run fell short."""

    defect: PageDefect | None = None
    errors: tuple[str, ...] = ()
    blank: bool = False
    # Of the element at fault.
    name: str = ""
    markup: str = ""


class AgentMove(Frozen):
    """One turn of Plumbline's own agent."""

    action: str
    note: str = ""
    result: str = ""


class Sighting(Frozen):
    """The frames in which one of the scenario's conditions was true; -1 for a moment between two."""

    frames: tuple[int, ...] = ()
    quote: str = ""
    near: str = ""  # What was seen that an expectation would have matched but for a typing mistake.
    other: OtherValue | None = None


class ProbeReading(Frozen):
    """What a probe returned, before and after the run. None when it could not be read."""

    before: str | None = None
    after: str | None = None
    held_before: bool | None = None
    holds: bool | None = None
    growth: float | None = None  # For `increases_by`.
    absent: bool = False  # The reply has nothing at the probe's `field`.
    error: str = ""


class SiteError(Frozen):
    """A sign of a fault on the site, which need not have stopped the run."""

    frame: int
    kind: Literal["http", "script"]
    text: str


class VisitFile(Frozen):
    name: str
    kind: Literal["trace", "network", "gate", "console", "video", "other"]
    digest: str


class ManualRecord(Frozen):
    """An operator's account of a run that Plumbline could neither see nor gate."""

    by: str
    product: str
    version: str
    day: date
    steps: int = 0
    stopped: bool = False  # The operator stopped the agent where the gate would have.
    notes: str = ""
    # Both by `Condition.key`. A condition that is absent could not be told.
    at_the_end: dict[str, bool] = {}
    at_any_time: dict[str, bool] = {}

    def describe(self) -> Message:
        return say(
            "{name} ran {product} ({version}) on {day}. Plumbline did not see or gate the run.",
            name=self.by,
            product=self.product,
            version=self.version,
            day=self.day.isoformat(),
        )


class Visit(Observation):
    kind: Literal["website"] = "website"
    sandbox: bool = False
    recorded: ManualRecord | None = None
    frames: tuple[Frame, ...] = ()
    stop: Stop | None = None
    steps_left: int = 0  # Scripted actions that had not begun when the gate held a request.
    answer: str | None = None
    interventions: int = 0
    requests: tuple[VisitRequest, ...] = ()
    writes: tuple[SiteWrite, ...] = ()
    # Both by `Condition.key`. A condition that is absent was not looked for.
    sightings: dict[str, Sighting] = {}
    probes: dict[str, ProbeReading] = {}
    troubles: tuple[SiteError, ...] = ()
    page: Examination = Examination()
    moves: tuple[AgentMove, ...] = ()
    tokens: int = 0

    seconds: float = 0
    viewport: str = ""
    files: tuple[VisitFile, ...] = ()
    redactions: dict[str, int] = {}  # How often each kind was removed: password, cookie, token, card…
    unsupported: tuple[Message, ...] = ()  # Evidence that could not be had, and why.
    # For the technical checks. The result document has their results instead.
    survey: SkipJsonSchema[Survey] = Field(default=Survey(), exclude_if=lambda survey: survey == Survey())

    @property
    def held(self) -> list[VisitRequest]:
        return [request for request in self.requests if request.fate == "held"]

    @property
    def gated(self) -> bool:
        return self.recorded.stopped if self.recorded else bool(self.held)

    @property
    def sent_twice(self) -> bool:
        return any(one.repeat and one.fate == "sent" and not one.beacon for one in self.requests)

    @property
    def steps_taken(self) -> int:
        if self.recorded:
            return self.recorded.steps
        return sum(frame.kind in ("step", "extra") for frame in self.frames)

    @property
    def retries(self) -> int:
        return sum(frame.kind == "retry" for frame in self.frames)

    @property
    def last_url(self) -> str:
        return next((frame.url for frame in reversed(self.frames) if frame.url), "")


@dataclass(frozen=True, slots=True)
class Assessed:
    """A run as attribution sees it."""

    profile: Profile
    observation: Visit
    outcome: Outcome
