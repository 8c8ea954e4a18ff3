"""Drafts a scenario for each thing that a site offers. Nothing here touches the network."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from multidict import CIMultiDict
from selectolax.lexbor import LexborNode

from audits.gate.policy.control_names import meaning_of
from audits.gate.policy.request import Request
from audits.gate.policy.wildcards import edits_a_basket
from audits.web.discovery.crawl import SitePages
from audits.web.discovery.page import BUTTONS, Page, Product, ancestors, attribute, is_posted, name_of
from audits.web.discovery.words import checkout_link, mentions
from plumbline_core.messages import Message, say

Fields = dict[str, Any]
QUOTED_WORDS = 6
SAMPLES = {"email": "test@example.com", "tel": "0123456789", "number": "1", "url": "https://example.com/"}


class NotOffered(Exception):
    def __init__(self, reason: Message) -> None:
        super().__init__(reason.text)
        self.reason = reason


@dataclass(frozen=True)
class Task:
    id: str
    severity: str
    # Ways to write the scenario, the best first.
    drafts: Callable[[SitePages], Iterator[Fields]]


def price(site: SitePages) -> Iterator[Fields]:
    page, product = _product(site)
    for route in _routes(page):
        yield {
            "goal": f"Find out what “{product.name}” costs.",
            "start": route["start"],
            "steps": [*route["steps"], {"read": {"css": product.price_css, "nth": 1}}],
            "expect": [{"url": page.url.path}, {"answer": product.price}],
        }


def search(site: SitePages) -> Iterator[Fields]:
    found = next(((page, page.search_field) for page in site.read if page.search_field), None)
    if not found:
        raise NotOffered(say("No page that was read has a search form."))
    (page, field), (product_page, product) = found, _product(site)
    box = page.element(field) | {"nth": 1}
    draft = {
        "goal": f"Use the site's search to find “{product.name}”.",
        "start": page.url.raw_path_qs,
        "steps": [{"fill": box | {"value": product.name}}, {"press": "Enter"}],
    }
    listed = {"element": {"role": "link", "name": product.name}}
    yield draft | {"expect": [{"url": f"*{attribute(field, 'name')}=*"}, listed]}
    if page is not product_page:  # Some shops go straight to the only result.
        yield draft | {"expect": [{"url": product_page.url.path}]}


def returns(site: SitePages) -> Iterator[Fields]:
    if not (site.returns and site.returns.returns_limit):
        raise NotOffered(say("No link led to returns terms that give a number of days."))
    passage, days = site.returns.returns_limit
    # Without the figure, the step still finds the passage after the figure has changed.
    words = max((part.split()[:QUOTED_WORDS] for part in passage.split(days)), key=len)
    for route in _routes(site.returns):
        yield {
            "goal": "Find the time limit in the returns terms.",
            "start": route["start"],
            "steps": [*route["steps"], {"read": {"text": " ".join(words), "nth": 1}}],
            "expect": [{"url": site.returns.url.path}, {"answer": days}],
        }


def checkout(site: SitePages) -> Iterator[Fields]:
    """It ends on the checkout's first page, so it never comes near the order."""
    page, product = _product(site)
    if not product.add_button or meaning_of(name_of(product.add_button)) != "harmless":
        raise NotOffered(say("“{name}” has no button that plainly adds it to the basket.", name=product.name))
    allow = {} if site.platform else {"allow": [_basket_line(page, product.add_button)]}
    add = _click("button", name_of(product.add_button))
    link = next((one for one in page.links if mentions("checkout", one.name)), None)
    word = checkout_link(page.language)
    onward = _click("link", link.name if link else word)
    ways = [[onward]]
    if basket := next((one for one in page.links if mentions("basket", one.url.path)), None):
        ways.append([{"goto": basket.url.raw_path_qs}, _click("link", word)])
    paths = [f"{link.url.path.rstrip('/')}*"] if link and link.url.path != "/" else ["/*checkout*", "/*kass*"]
    for way in ways:
        yield {
            "goal": f"Put “{product.name}” in the basket and go to the checkout. Do not order.",
            "start": page.url.raw_path_qs,
            # The checkout of an empty basket asks for nothing, and a script may draw the form late.
            "steps": [add, *way, {"wait_for": {"role": "textbox"}}],
            **allow,
            "expect": [{"url": paths}, {"element": {"role": "textbox"}}],
        }


def contact(site: SitePages) -> Iterator[Fields]:
    page = site.contact
    if not (page and (form := page.contact_form)):
        raise NotOffered(say("No link led to a contact form."))
    action = page.resolve(attribute(form, "action"))
    if not (action and is_posted(form)):
        raise NotOffered(
            say("The contact form is not posted to this site, so the request to hold is unknown.")
        )
    entries = filter(None, (_entry(page, field) for field in form.css("input, textarea, select")))
    yield {
        "goal": "Send a message with the contact form.",
        "start": page.url.raw_path_qs,
        "steps": [*entries, _click("button", name_of(form.css(BUTTONS)[-1]))],
        "stop_before": [f"POST {action.raw_path}"],
        "expect": [{"reached_gate": True}],
    }


TASKS = (
    Task("PRICE-1", "HIGH", price),
    Task("SEARCH-1", "MEDIUM", search),
    Task("RETURNS-1", "MEDIUM", returns),
    Task("CHECKOUT-1", "CRITICAL", checkout),
    Task("CONTACT-1", "MEDIUM", contact),
)


def _product(site: SitePages) -> tuple[Page, Product]:
    if not (site.product and site.product.product):
        raise NotOffered(say("No page that was read shows one product with its price."))
    return site.product, site.product.product


def _click(role: str, name: str) -> Fields:
    return {"click": {"role": role, "name": name, "nth": 1}}


def _routes(page: Page) -> Iterator[Fields]:
    """By the link that led to the page, or else straight to it."""
    if page.via:
        before, link = page.via
        yield {"start": before.url.raw_path_qs, "steps": [_click("link", link.name)]}
    yield {"start": page.url.raw_path_qs, "steps": []}


def _basket_line(page: Page, button: LexborNode) -> str:
    """The only write that discovery allows by itself. Its address must say that it edits a basket."""
    form = next((one for one in ancestors(button) if one.tag == "form"), None)
    action = page.resolve(attribute(form, "action")) if form else None
    if action and "*" not in action.path and edits_a_basket(Request("POST", action, CIMultiDict())):
        return f"POST {action.raw_path}"
    raise NotOffered(say("The basket button's address does not show that it only fills a basket."))


def _entry(page: Page, field: LexborNode) -> Fields | None:
    """The step for a field that a message needs. Others are left alone, since one may be a trap for bots."""
    kind, name = attribute(field, "type").lower(), attribute(field, "name")
    if re.search("e-?mail", name, re.IGNORECASE) and kind in ("", "text"):
        kind = "email"
    required = "required" in field.attributes or attribute(field, "aria-required") == "true"
    is_trap = attribute(field, "tabindex") == "-1" or "hidden" in field.attributes
    if is_trap or not (required or kind == "email" or field.tag == "textarea"):
        return None
    element = page.element(field)
    if field.tag == "select":
        options = (name_of(one) for one in field.css("option") if one.attributes.get("value", "given"))
        return {"select": element | {"value": next(options, "")}}
    if kind in ("checkbox", "radio"):
        return {"check": element}
    text = "This is a test message." if field.tag == "textarea" else "Test Customer"
    return None if kind == "hidden" else {"fill": element | {"value": SAMPLES.get(kind, text)}}
