"""Reads a page's HTML as an agent without a browser would."""

from functools import cached_property

from selectolax.lexbor import LexborHTMLParser

from audits.gate.proxy.fetch import Fetched
from audits.web.checks.context import SurveyedPage
from audits.web.verdict.matching import quote_from
from plumbline_core.text.phrases import canonical
from plumbline_core.text.prices import amounts_in, prices_in


def _squeezed(text: str) -> str:
    return "".join(canonical(text).split())


class HtmlSource:
    def __init__(self, got: Fetched, page: SurveyedPage) -> None:
        self._page = page
        self._tree = LexborHTMLParser(got.body.decode(page.state.charset, "replace"))
        self._tree.strip_tags(["script", "style", "template", "head"])

    @cached_property
    def text(self) -> str:
        """The text with and without spaces at tags, since a tag may part two words or lie within a price."""
        return f"{self._tree.text(separator=' ')}\n{self._tree.text()}"

    @property
    def has_heading(self) -> bool:
        return any(
            _squeezed(one.text()) == _squeezed(self._page.state.heading) for one in self._tree.css("h1")
        )

    @cached_property
    def missing(self) -> list[str]:
        """Of `key_facts`. Any one price will do, as recommendations differ from visit to visit."""
        state, text = self._page.state, " ".join(self.text.split())
        missing = [fact for fact in state.facts if not quote_from(text, [fact])]
        if state.heading and _squeezed(state.heading) not in _squeezed(text):
            missing.append(state.heading)
        amounts = amounts_in(self._page.text)
        if amounts and not amounts_in(text) and not quote_from(text, amounts):
            missing += prices_in(self._page.text)[:1]
        return missing


def key_facts(page: SurveyedPage) -> list[str]:
    """What the scenario expects of the page, its heading and its first price."""
    return list(filter(None, [*page.state.facts, page.state.heading, *prices_in(page.text)[:1]]))
