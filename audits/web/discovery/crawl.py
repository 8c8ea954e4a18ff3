"""Reads the few pages that scenarios are drafted from. It sends only GET requests, through the stop gate."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from yarl import URL

from audits.domain.rate_limit import pace_for
from audits.gate.policy.control_names import meaning_of
from audits.gate.policy.rules import GatePolicy, with_www_twin
from audits.gate.proxy.fetch import Fetched
from audits.gate.proxy.guard import RefusedError
from audits.gate.session import Gate, GateSession
from audits.web.discovery.page import Link, Page
from audits.web.discovery.words import Topic, mentions
from audits.web.spec import WebsiteSpec
from groundtruth.schemas.platforms import PlatformName, recognise
from plumbline_core.errors import InputError

MOST_PAGE_BYTES = 2 << 20
MOST_FOR_A_TOPIC = 2
MOST_FOR_A_PRODUCT = 6
CHARSET = re.compile(r"""charset=["']?([\w-]+)""", re.IGNORECASE)


@dataclass(frozen=True)
class SitePages:
    read: list[Page]  # The first is the given address.
    product: Page | None
    returns: Page | None
    contact: Page | None
    stated_platform: PlatformName | None = None  # The target's own word goes before the pages' signs.

    @property
    def home(self) -> Page:
        return self.read[0]

    @property
    def platform(self) -> PlatformName | None:
        return self.stated_platform or next(filter(None, (recognise(page.html) for page in self.read)), None)


async def read_site(url: str, target: WebsiteSpec | None = None) -> SitePages:
    """A stored `target` gives its credentials, certificate authority, rate limit and platform."""
    pace = pace_for(url, target.rate_limit if target else None)
    ca_file = target.ca_file if target else None
    access = target.access_from_environment() if target else None
    policy = GatePolicy(hosts=with_www_twin(url))
    async with Gate() as gate, gate.session(policy, pace=pace, ca_file=ca_file, access=access) as session:
        crawl = Crawl(session, await _first_page(session, url))
        product = await crawl.product()
        returns = await crawl.page_about("returns", lambda page: page.returns_limit)
        returns = returns or await crawl.page_about("terms", lambda page: page.returns_limit)
        contact = await crawl.page_about("contact", lambda page: page.contact_form)
    return SitePages(crawl.pages, product, returns, contact, target.platform if target else None)


class Crawl:
    def __init__(self, session: GateSession, home: Page) -> None:
        self.pages = [home]
        self._session = session
        self._opened: dict[URL, Page | None] = {home.url: home}

    async def product(self) -> Page | None:
        """If there is one, a product that can be put in the basket."""
        for _ in range(MOST_FOR_A_PRODUCT):
            if any(page.product and page.product.add_button for page in self.pages):
                break
            new = [(page, link) for page, link in self._links() if link.url not in self._opened]
            ways = [way for way in new if way[1].priced] + [way for way in new if _is_about("shop", way[1])]
            if not ways:
                break
            await self._follow(*ways[0])
        found = [(page, page.product) for page in self.pages if page.product]
        return min(found, key=lambda pair: not pair[1].add_button)[0] if found else None

    async def page_about(self, topic: Topic, offers: Callable[[Page], object]) -> Page | None:
        ways: dict[URL, tuple[Page, Link]] = {}
        for page, link in self._links():
            if _is_about(topic, link) and not link.priced:
                ways.setdefault(link.url, (page, link))
        for way in list(ways.values())[:MOST_FOR_A_TOPIC]:
            if (found := await self._follow(*way)) and offers(found):
                return found
        return None

    def _links(self) -> list[tuple[Page, Link]]:
        return [(page, link) for page in self.pages for link in page.links if _only_leads_somewhere(link)]

    async def _follow(self, page: Page, link: Link) -> Page | None:
        if link.url not in self._opened:
            self._opened[link.url] = None
            with suppress(RefusedError):
                fetched = await _get(self._session, str(link.url))
                if _is_page(fetched) and (url := page.resolve(fetched.url)):
                    self.pages.append(Page(url, _decoded(fetched), (page, link)))
                    self._opened[link.url] = self._opened[url] = self.pages[-1]
        return self._opened[link.url]


def _only_leads_somewhere(link: Link) -> bool:
    """The gate sees only the address of a page that is fetched, so the link's name is judged here."""
    acts = meaning_of(link.name) in ("commit", "vague") or mentions("add", link.name)
    return not (acts or mentions("basket", link.url.path_qs) or mentions("checkout", link.url.path))


def _is_about(topic: Topic, link: Link) -> bool:
    return mentions(topic, link.name) or mentions(topic, link.url.path.rstrip("/").rpartition("/")[2])


async def _first_page(session: GateSession, url: str) -> Page:
    try:
        fetched = await _get(session, url)
    except RefusedError as refusal:
        raise InputError(f"{refusal.exchange.url} could not be read through the gate: {refusal}") from None
    if not _is_page(fetched):
        kind = fetched.headers.get("Content-Type", "no content type")
        raise InputError(f"{url} did not answer with a web page (HTTP {fetched.status}, {kind}).")
    return Page(URL(fetched.url).with_fragment(None), _decoded(fetched))


async def _get(session: GateSession, url: str) -> Fetched:
    # The scenarios run in the default locale, and a site may choose its language by this header.
    headers = {"Accept": "text/html", "Accept-Language": "en-US"}
    return await session.fetch(url, headers=headers, max_bytes=MOST_PAGE_BYTES)


def _is_page(fetched: Fetched) -> bool:
    return fetched.status == 200 and "html" in fetched.headers.get("Content-Type", "").lower()


def _decoded(fetched: Fetched) -> str:
    declared = CHARSET.search(fetched.headers["Content-Type"] + " " + fetched.body[:1024].decode("latin-1"))
    with suppress(LookupError, UnicodeError):
        return fetched.body.decode(declared[1] if declared else "utf-8", "replace")
    return fetched.text
