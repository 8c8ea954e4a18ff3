"""How a report's templates write dates, numbers, stored sentences and the method's terms."""

import unicodedata
from datetime import datetime

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext

from audits.results import formatting, labels
from groundtruth.display.rule_terms import RuleField, terms_of
from groundtruth.schemas.base import Contract
from reports import charts, markdown_html
from reports.message_layout import message_blocks
from reports.sections.runs import decider, judge_name, profile_names
from reports.sections.screenshots import has_boxes

register = template.Library()

# Every status has a sign as well as a colour.
SIGNS = {
    "success": "✓",
    "pass": "✓",
    "success_with_friction": "≈",
    "partial": "½",
    "failed": "×",
    "fail": "×",
    "blocked_by_site": "#",
    "blocked": "#",
    "blocked_by_agent_policy": "§",
    "inconclusive": "?",
    "not_run": "?",
    "not_applicable": "–",
}

for function in (
    formatting.day,
    formatting.moment,
    formatting.number,
    formatting.percent,
    formatting.interval,
    formatting.confidence,
    formatting.money,
    formatting.said,
    formatting.clipped,
    charts.across,
    markdown_html.from_markdown,
    labels.tone,
    message_blocks,
    formatting.counted,
    decider,
    judge_name,
    profile_names,
    has_boxes,
):
    register.filter(function)


@register.filter
def label(term: str, vocabulary: str) -> str:
    """`vocabulary` names a table in audits.results.labels. A term that it lacks is shown as it is."""
    return str(getattr(labels, vocabulary).get(term, term))


@register.filter
def condition(name: str) -> str:
    """The name of something that an audit records of its circumstances."""
    if name.startswith("profile "):
        return gettext("Profile") + f": {label(name.removeprefix('profile '), 'PROFILE')}"
    return label(name, "CONDITION")


@register.filter
def condition_value(value: str) -> str:
    """Translates a recorded circumstance. A profile's starts with its kind, before a comma."""
    first, comma, rest = label(value, "CONDITION_VALUE").partition(",")
    return label(first, "PROFILE_KIND") + comma + rest


@register.filter
def period(start: datetime, end: datetime) -> str:
    first, last = formatting.moment(start), formatting.moment(end)
    return first if first == last else f"{first} – {last.removeprefix(f'{formatting.day(start)}, ')}"


@register.filter
def sign(status: str) -> str:
    return SIGNS[status]


@register.filter
def badge(term: str, vocabulary: str) -> SafeString:
    prefix = term if vocabulary == "PRIORITY" else SIGNS.get(term, "")
    text = f"{prefix} {label(term, vocabulary)}".strip()
    return format_html('<span class="badge {}">{}</span>', labels.tone(term), text)


@register.filter
def direction(html: str) -> str:
    """What dir="auto" would find. WeasyPrint has to be told, or it puts marked words out of order."""
    classes = map(unicodedata.bidirectional, html.removeprefix("<mark>"))
    return "ltr" if next((each for each in classes if each in ("L", "R", "AL")), "L") == "L" else "rtl"


@register.filter
def terms(rule: Contract) -> list[RuleField]:
    return terms_of(dict(rule))
