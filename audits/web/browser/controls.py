"""Tells the stop gate which control is about to be used, and which links a page offers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from urllib.parse import urldefrag, urljoin

from playwright.async_api import Error, Locator

from audits.gate.policy.origin import Control
from audits.web.browser.capture import PageSnapshot
from audits.web.browser.scripts import script

SENDER = f"({script('sender')})({script('describe')})"
NAMING_MILLISECONDS = 3_000
LINK = re.compile(r"""- '?link "(?P<name>.*)".*:\n\s*- /url: "?(?P<url>[^\s"]+)""")


async def control_at(target: Locator, *, by_enter: bool = False, wording: str = "") -> Control:
    """An element that cannot be read is taken for a button with the step's `wording`."""
    with suppress(Error):
        return Control(**await target.evaluate(SENDER, by_enter, timeout=NAMING_MILLISECONDS))
    return Control(wording)


def links_on(state: PageSnapshot) -> Iterator[tuple[str, str]]:
    """The name and whole address of each link to another page."""
    for link in LINK.finditer(state.snapshot or ""):
        if address := _other_page(state.url, link["url"]):
            yield link["name"], address


@lru_cache(maxsize=20_000)  # Each step reads the page's links again.
def _other_page(page: str, link: str) -> str | None:
    with suppress(ValueError):
        address = urljoin(page, link)
        if urldefrag(address).url != urldefrag(page).url:
            return address
    return None
