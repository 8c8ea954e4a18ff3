"""How each scripted profile perceives and operates the element that a step names."""

import asyncio
import re
from contextlib import suppress

from playwright.async_api import JSHandle, Locator
from playwright.async_api import TimeoutError as PlaywrightTimeout

from audits.domain.visit import Obstacle
from audits.web.browser.scripts import script
from audits.web.browser.selectors import text_of
from audits.web.browser.tab import Tab
from audits.web.job import Stopped
from audits.web.verdict.shortfalls import offered
from groundtruth.schemas.steps import Element, Step
from plumbline_core.messages import Message, followed_by, say
from plumbline_core.text.phrases import canonical

SINGLE_PRESSES = 40
PRESSES_AT_ONCE = 50
SPARE_PRESSES = 1_000  # For frames, and for fields with several parts.
TAB_STOPS = "a[href], button, input, select, textarea, summary, [tabindex], [contenteditable]"
KEY_CODES = {"Tab": 9, "ArrowDown": 40}
OPERABLE_ROLES = re.compile(
    "button|link|checkbox|radio|switch|tab|option|menuitem.*|textbox|searchbox|combobox|listbox|slider"
    "|spinbutton|treeitem|gridcell"
)
SNAPSHOT_LINE = re.compile(r"- '?(?P<role>\w+)(?P<name> \".*\S.*\")?")


def stopped(
    obstacle: Obstacle, element: Element, *, nearest: tuple[str, ...] = (), typed: bool = False
) -> Stopped:
    named = element.describe()
    reasons: dict[Obstacle, Message] = {
        Obstacle.MISSING: say("{element} was not on the page.", element=named),
        Obstacle.HIDDEN: say("{element} was hidden, with no way to reveal it.", element=named),
        Obstacle.COVERED: say("{element} was covered by something else.", element=named),
        Obstacle.UNUSABLE: say("{element} was disabled, or did not accept the input.", element=named),
        Obstacle.NO_ROLE: say("{element} is not exposed in the accessibility tree.", element=named),
        Obstacle.NO_NAME: say("{element} has no name in the accessibility tree.", element=named),
        Obstacle.NO_FOCUS: say("{element} cannot be reached with the keyboard.", element=named),
        Obstacle.AMBIGUOUS: say(
            "{element} matches several elements. Add within or nth to the step.", element=named
        ),
    }
    reason = followed_by(reasons[obstacle], offered(nearest)) if nearest else reasons[obstacle]
    return Stopped(obstacle, reason, element=element.wording, typed=typed)


def no_such_option(element: Element, value: str, nearest: tuple[str, ...]) -> Stopped:
    reason = say("{element} had no option “{value}”.", element=element.describe(), value=value)
    # A list that failed to load has only its prompt.
    typed = len(nearest) > 1
    return Stopped(
        Obstacle.UNUSABLE, followed_by(reason, offered(nearest)), element=element.wording, typed=typed
    )


class InputMode:
    """The baseline's input mode: it sees the page as it is drawn, and has a mouse and a keyboard."""

    can_point = True  # At a menu that opens under the mouse.
    tries_menu = False  # For what is not on the page at all: a phone's menu is often built as it opens.

    def __init__(self, tab: Tab) -> None:
        self.tab = tab

    async def reach(self, target: Locator, element: Element, step: Step) -> None:
        """Raises `Stopped` if this class of agent could not get at the element."""

    async def click(self, target: Locator) -> None:
        await target.click()

    async def point_at(self, target: Locator) -> None:
        with suppress(PlaywrightTimeout):  # If it is covered, what it would reveal stays hidden.
            await target.hover()

    async def tick(self, target: Locator, checked: bool) -> None:
        if await target.is_checked() != checked:
            await self.toggle(target)

    async def toggle(self, target: Locator) -> None:
        """A styled box often lies under its own label or off the screen, and the label takes the click."""
        await target.scroll_into_view_if_needed()
        under_label, label = await target.evaluate(script("label"))
        if under_label:
            await target.click(force=True)
        else:
            await self.click(target.locator(f"xpath={label}") if label else target)

    async def read(self, target: Locator, element: Element) -> str:
        return await text_of(target)


class Touch(InputMode):
    can_point = False
    tries_menu = True

    async def click(self, target: Locator) -> None:
        await target.tap()


class AccessibilityTree(InputMode):
    can_point = False

    async def reach(self, target: Locator, element: Element, step: Step) -> None:
        if not step.acts:
            return
        control = await _control(target)
        line = SNAPSHOT_LINE.match(await control.aria_snapshot(depth=0) if control else "")
        if control and await control.evaluate("e => e.matches('summary') && e.innerText.trim()"):
            return  # Browsers expose it as a button, though ARIA gives it no role.
        if not line or not OPERABLE_ROLES.fullmatch(line["role"]):
            raise stopped(Obstacle.NO_ROLE, element)
        if not line["name"]:
            raise stopped(Obstacle.NO_NAME, element)

    async def read(self, target: Locator, element: Element) -> str:
        drawn = await text_of(target)
        exposed = set(re.findall(r"\w+", canonical(await target.aria_snapshot())))
        if drawn.strip() and not exposed & set(re.findall(r"\w+", canonical(drawn))):
            raise stopped(Obstacle.NO_ROLE, element)
        return drawn


class Keyboard(InputMode):
    _where = ""  # The result of the last search.

    async def reach(self, target: Locator, element: Element, step: Step) -> None:
        if not step.acts:
            return
        control = await _control(target)
        if control and await self._tab_to(control):
            return
        # Tab skips a control while it is disabled.
        was_busy = control and not await control.is_enabled()
        if control and was_busy and not await self.tab.patiently(control.is_enabled):
            raise stopped(Obstacle.UNUSABLE, element)
        if not (control and was_busy and await self._tab_to(control)):
            raise stopped(Obstacle.NO_FOCUS, element)

    async def _tab_to(self, control: Locator) -> bool:
        search = await control.evaluate_handle("e => [e, new Set()]")
        for _ in range(SINGLE_PRESSES):
            if await self._has_ended(search):
                break
            await self._press(self._where)
        else:
            await self._tab_far(search)
        return self._where not in (*KEY_CODES, "around")

    async def _tab_far(self, search: JSHandle) -> None:
        """A catalogue has thousands of links, and the browser would draw the page after each single key."""
        stops = await self.tab.watched(self.tab.page.locator(TAB_STOPS).count())
        guard = await self.tab.watched(search.evaluate_handle(f"({script('tab_guard')})({script('tabbed')})"))
        left = stops + SPARE_PRESSES
        while not await self._has_ended(search) and left > 0:
            times = PRESSES_AT_ONCE if self._where == "Tab" else 1
            await self._press(self._where, times)
            left -= times
        await self.tab.watched(guard.evaluate("listening => listening.abort()"))

    async def _has_ended(self, search: JSHandle) -> bool:
        self._where = await self.tab.watched(search.evaluate(script("tabbed")))
        return self._where not in KEY_CODES

    async def _press(self, name: str, times: int = 1) -> None:
        # Keys go straight to the browser: in a trace, each would cost two snapshots of the page.
        keys = await self.tab.recorder.session(self.tab.page)
        key = {"key": name, "code": name, "windowsVirtualKeyCode": KEY_CODES[name]}
        events = ({"type": event} | key for event in ("keyDown", "keyUp") * times)
        await self.tab.watched(asyncio.gather(*(keys.send("Input.dispatchKeyEvent", one) for one in events)))

    async def point_at(self, target: Locator) -> None:
        """Reaching it gave it the focus, which opens a well-built menu."""

    async def click(self, target: Locator) -> None:
        if self._where == "pointed":
            await self.tab.page.keyboard.press("Enter")
            return
        control = await _control(target) or target
        toggles = (
            "e => e.matches('[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]')"
        )
        await control.press("Space" if await control.evaluate(toggles) else "Enter")

    async def toggle(self, target: Locator) -> None:
        await self.click(target)


async def _control(target: Locator) -> Locator | None:
    """The control that an element is or lies in. A step may name a button's words or a box's label."""
    place = await target.evaluate(script("control"))
    return target.locator(place) if place else None


INPUT_MODES: dict[str, type[InputMode]] = {
    "baseline": InputMode,
    "no_javascript": InputMode,
    "mobile": Touch,
    "accessibility": AccessibilityTree,
    "keyboard": Keyboard,
}
