"""What a run notes for the checks. It is part of the run's stored evidence, and redacted with the rest.

Unless they are named otherwise, tuples of strings hold elements, each quoted as a line of HTML.
"""

from typing import Literal

from plumbline_core.frozen import Frozen


class RepeatedControl(Frozen):
    html: str
    count: int
    told_by: Literal["name", "text", "nothing"]  # What sets their containers apart.


class FakeControl(Frozen):
    """Something that seems clickable and has no role."""

    html: str
    name: str
    certain: bool  # It both looks clickable and listens for clicks.


class Overlay(Frozen):
    html: str
    exits: tuple[str, ...]
    unnamed: bool
    framed: bool
    has_text: bool


class FormField(Frozen):
    html: str
    key: str
    type: str
    autocomplete: str
    label: str
    nameless: bool
    searches: bool
    required: bool
    invalid: bool
    described: bool
    filled: bool
    refuses_paste: bool


class FormError(Frozen):
    html: str
    tied: bool  # To a field, or in a live region.


class Offer(Frozen):
    price: str
    currency: str
    availability: str


class Tool(Frozen):
    name: str
    described: bool
    input_schema: str  # JSON. Empty if it was too long to keep.


class PageFacts(Frozen):
    """What `browser/scripts/page_facts/` reads from a page's top document and its open shadow trees."""

    document: float  # The same for all states of one loaded document.
    path: str  # Empty while the document is being parsed. Neither it nor `own_text` is stored.
    own_text: str
    charset: str
    canonical: str
    title: str
    language: str
    heading: str
    has_headings: bool
    has_main: bool
    layout_shift: float
    shifted: tuple[str, ...]
    hidden_texts: tuple[str, ...]
    unparsed_data: tuple[str, ...]
    data_types: tuple[str, ...]
    offers: tuple[Offer, ...]
    pictured_prices: tuple[str, ...]
    tools: tuple[Tool, ...]

    controls: int
    sample: tuple[str, ...]
    button_names: tuple[str, ...]
    link_names: tuple[str, ...] = ()  # Those of the buttons that are links.
    nameless: tuple[str, ...]
    repeated: tuple[RepeatedControl, ...]
    imitations: tuple[FakeControl, ...]
    unfocusable: tuple[str, ...]
    dragged: tuple[str, ...]
    links: tuple[str, ...]
    menu: tuple[str, ...]  # Addresses.
    menu_names: tuple[str, ...] = ()  # The name of each of those links.
    scripted_links: tuple[str, ...]

    widgets: tuple[str, ...]
    broken_widgets: tuple[str, ...]
    odd_roles: tuple[str, ...]
    stale_widgets: tuple[str, ...]
    reachable: tuple[str, ...]
    overlays: tuple[Overlay, ...]

    fields: tuple[FormField, ...]
    errors: tuple[FormError, ...]
    submissions: int
    announced: tuple[str, ...]  # The texts of live regions.


class PageState(PageFacts):
    """A page's facts, with what the run knows of how it came there."""

    frame: int
    barrier: bool  # An error page or a challenge, which says nothing of the site's own pages.
    captcha: bool
    arrived: bool  # The step led to a new address, document or heading.
    public: bool  # Nobody had signed in or sent anything, so any visitor should get this page.
    wrote: bool  # The step's write reached the site.
    held: bool  # The gate held or refused a write of the step's, so the page's reaction is not the site's.
    text: str
    facts: tuple[str, ...]  # The scenario's expected phrases that the page shows.
    unexposed: tuple[str, ...]  # Facts and prices that the accessibility tree lacks.
    snapshot_characters: int


class Throttle(Frozen):
    url: str
    status: int
    retry_after: str


class Survey(Frozen):
    entry_status: int | None = None  # Of the start page, after redirects.
    answered: int = 0  # Requests to the site.
    throttled: tuple[Throttle, ...] = ()
    committing_get: str = ""  # A held request that would have changed something by GET.
    states: tuple[PageState, ...] = ()  # Only in the runs that were chosen for surveying.
    missed: tuple[int, ...] = ()  # Frames whose survey failed.
    # Where the scenario spells out what went into a password field: (which typable text, start, end).
    passwords: tuple[tuple[int, int, int], ...] = ()
