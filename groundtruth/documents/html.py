"""A web page's own text as Markdown, without the site's menus, scripts and cookie notice."""

import re

from django.utils.translation import gettext as _
from markdownify import markdownify
from selectolax.lexbor import LexborHTMLParser

from groundtruth.documents.superscripts import LOWERED, RAISED, without_footnote_marks
from plumbline_core.errors import InputError

# Hidden parts stay, because terms often sit in folded panels. Struck-out text no longer applies.
_NOT_TEXT = (
    "script, style, noscript, template, svg, iframe, img, select, nav, dialog, del, s, strike, "
    "[role=navigation], [role=dialog], [role=alertdialog], [role=search], [style*=line-through]"
)
_AROUND_THE_TEXT = "header:not(article *), footer:not(article *), [role=banner], [role=contentinfo]"
_BLANK_HEADER = re.compile(r"^\|[ |]+\n(?P<rule>\|[-| ]+\n)(?P<row>\|.*\n)", re.MULTILINE)


def html_text(html: str) -> str:
    page = LexborHTMLParser(html)
    for node in reversed(page.css(_NOT_TEXT)):
        node.decompose()
    body = page.css_first("main, [role=main]")
    if body is None or not body.text(strip=True):
        for node in reversed(page.css(_AROUND_THE_TEXT)):
            node.decompose()
        body = page.body
    for node in page.css("sup"):
        node.insert_before(RAISED)
        node.insert_after(LOWERED)
    try:
        text = markdownify(
            (body and body.html) or "",
            heading_style="ATX",
            bullets="-",
            strip=["a"],
            escape_underscores=False,
        )
    except RecursionError:
        raise InputError(_("It is nested too deeply to be read.")) from None
    text = without_footnote_marks(text)
    text = _BLANK_HEADER.sub(_first_row_as_header, re.sub(r"[ \t\xa0]+\n", "\n", text))
    return re.sub(r"\n{3,}", "\n\n", text)


def _first_row_as_header(table: re.Match[str]) -> str:
    """Word's tables mark no header. A first row without figures names the columns."""
    return table["row"] if re.search(r"\d", table["row"]) else table["row"] + table["rule"]
