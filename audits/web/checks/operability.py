"""Whether an agent can operate the page."""

from audits.domain.visit import Obstacle
from audits.web.checks.base import check, on_each_page
from audits.web.checks.context import SurveyedPage
from audits.web.checks.result import CheckResult, failed, not_run, partly, passed
from plumbline_core.messages import say

GOOD_SHIFT, POOR_SHIFT = 0.1, 0.25


@check(
    "act.names",
    "A",
    say("Names of buttons and links"),
    say("An agent chooses a control by its name, and cannot tell what a nameless icon does."),
    say(
        "Give each button and link visible text, or an aria-label that says what it does. "
        "Text inside a figure, article or header does not name the link around it."
    ),
    "WCAG 2.2 SC 4.1.2",
)
@on_each_page
def names(page: SurveyedPage) -> CheckResult | None:
    if page.state.nameless:
        return failed(say("Some buttons or links have no name."), page.state.nameless)
    return passed(page.state.sample) if page.state.controls else None


@check(
    "act.distinct_names",
    "B",
    say("Controls with the same name"),
    say("When many controls have one name, an agent may press the one for the wrong item."),
    say("Put the item in the control's name, as in “Add Kettle to basket”, or name its container."),
    "WCAG 2.2 SC 2.4.4",
    "WCAG 2.2 SC 2.4.6",
)
@on_each_page
def distinct_names(page: SurveyedPage) -> CheckResult | None:
    def told_by(means: str) -> list[str]:
        return [f"{one.count} × {one.html}" for one in page.state.repeated if one.told_by == means]

    if alike := told_by("nothing"):
        return failed(say("Some controls share a name, and no container tells them apart."), alike)
    if alike := told_by("text"):
        return partly(
            say("Some controls share a name, and only the text around them tells them apart."), alike
        )
    return passed(page.state.sample) if page.state.controls else None


@check(
    "act.real_controls",
    "A",
    say("Real buttons and links"),
    say("An agent cannot use something that only looks like a control, or that needs a mouse."),
    say("Use native buttons and links, and offer a button for whatever can be dragged."),
    "WCAG 2.2 SC 2.1.1",
    "WCAG 2.2 SC 2.5.7",
)
@on_each_page
def real_controls(page: SurveyedPage) -> CheckResult | None:
    state, no_role = page.state, say("Some elements can be clicked but have no role.")
    clicked = {step.click.wording.casefold() for step in page.run.job.scenario.steps if step.click}
    if needed := [one.html for one in state.imitations if one.name.casefold() in clicked - _real(page)]:
        return failed(no_role, needed)
    if state.unfocusable:
        return failed(say("Some controls cannot be reached with the keyboard."), state.unfocusable)
    if others := [one.html for one in state.imitations if one.certain]:
        return partly(no_role, others)
    if state.dragged:
        return partly(say("Some elements seem to work only by dragging."), state.dragged)
    return passed(state.sample) if state.controls else None


def _real(page: SurveyedPage) -> set[str]:
    """The names of real controls: those that the scenario clicks by role, and the page's buttons."""
    steps = page.run.job.scenario.steps
    by_role = (step.click.wording for step in steps if step.click and step.click.role)
    return {name.casefold() for name in (*by_role, *page.state.button_names)}


@check(
    "act.aria_state",
    "A",
    say("Roles and states of widgets"),
    say("An agent learns from ARIA whether a menu is open or an option is chosen."),
    say("Use valid roles, and update aria-expanded, aria-checked and the like whenever the widget changes."),
    "WAI-ARIA 1.2",
    "WCAG 2.2 SC 4.1.2",
)
@on_each_page
def aria_state(page: SurveyedPage) -> CheckResult | None:
    state, invalid = page.state, say("Some elements have an invalid role or state.")
    if state.stale_widgets:
        return failed(say("A widget changed when clicked, but its ARIA state did not."), state.stale_widgets)
    if state.broken_widgets:
        return failed(invalid, state.broken_widgets)
    if state.odd_roles:
        return partly(invalid, state.odd_roles)
    return passed(state.widgets) if state.widgets else None


@check(
    "act.overlays",
    "A",
    say("Banners and dialogs"),
    say("A layer over the page stops an agent that cannot find how to close it."),
    say("Give each layer a name, and a real button with a name that closes it."),
    "WCAG 2.2 SC 2.4.11",
)
@on_each_page
def overlays(page: SurveyedPage) -> CheckResult | None:
    layers, stop = page.state.overlays, page.stop
    exits = [each for layer in layers for each in layer.exits]
    closed = [layer for layer in layers if not layer.exits]
    if page.state.held and not page.state.arrived:  # It may be waiting for an answer that the gate held.
        return None
    if traps := [layer.html for layer in closed if layer.has_text and not layer.framed]:
        return failed(say("A layer covers the page and has no named button."), traps)
    if framed := [layer.html for layer in closed if layer.framed]:
        return not_run(say("The layer's content is in a frame, which is not examined."), framed)
    if stop and stop.obstacle is Obstacle.COVERED and not exits:
        return failed(stop.reason, [layer.html for layer in layers] or [stop.element])
    if unnamed := [layer.html for layer in layers if layer.unnamed]:
        return partly(say("A dialog has no name."), unnamed)
    return passed(exits or page.state.reachable) if exits or page.state.reachable else None


@check(
    "act.stable",
    "B",
    say("A layout that stays still"),
    say("When content moves, an agent clicks where a control used to be."),
    say("Reserve space for pictures, adverts and banners before they load."),
    "Layout Instability API",
)
@on_each_page
def stable(page: SurveyedPage) -> CheckResult | None:
    state = page.state
    # The browser does not count a script's typing as input, so it would blame the page for reacting.
    if page.previous and page.previous.state.document == state.document:
        return None
    shift = round(float(state.layout_shift), 2)
    reason = say("The cumulative layout shift was {shift}. Up to 0.1 is good.", shift=shift)
    if state.layout_shift <= GOOD_SHIFT:
        return passed([f"CLS {shift}"], reason)
    return (failed if state.layout_shift > POOR_SHIFT else partly)(reason, [f"CLS {shift}", *state.shifted])
