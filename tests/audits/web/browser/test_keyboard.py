"""The keyboard profile on pages with more links than it presses Tab for one by one."""

import pytest

from tests.audits.web.support import click

LINK = "<p><a href=/other>·</a></p>"
BUY = "<button onclick='this.after(` Done`)'>Buy</button>"
TRAP = "<a href=/other onkeydown='event.preventDefault(); document.links[60].focus()'>·</a>"
OVERSHOT = "<a href=/other onfocus='document.body.append(` Overshot`)'>·</a>"


@pytest.mark.parametrize(
    ("html", "status"),
    [
        (LINK * 1010 + BUY + OVERSHOT, "success"),
        (LINK * 70 + "<iframe src=/frame></iframe>" + OVERSHOT, "success"),
        (LINK * 70 + TRAP + BUY, "failed"),
    ],
    ids=["far", "in a frame", "behind a trap"],
)
def test_tab_goes_as_far_as_the_control_and_no_further(visit, html, status):
    pages = {"/": html, "/frame": LINK * 3 + BUY}

    run = visit(pages, {"profiles": ["keyboard"]}, steps=[click("Buy")], forbid=[{"text": "Overshot"}])

    assert run.outcome.status == status
    assert (run.visit.stop and run.visit.stop.obstacle) == (None if status == "success" else "no_focus")
