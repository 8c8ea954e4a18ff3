"""An approved revision, as a reader sees it beside the runs that were graded under it."""

from dataclasses import dataclass, replace
from datetime import date

from django.utils.translation import gettext as _

from audits.results import formatting
from audits.results.schema import Approval, BrokenRule, CaseEntry
from groundtruth.display.rule_terms import RuleField, terms_of


@dataclass(frozen=True)
class RuleView:
    terms: list[RuleField]
    approval: str


def rule_view(case: CaseEntry, most: int) -> RuleView:
    terms = [replace(each, text=formatting.clipped(each.text, most)) for each in terms_of(case.content)]
    start = date.fromisoformat(case.content["effective_from"])
    return RuleView(terms, _approval(case.id, case.revision, start, case.approval))


def broken_rule_view(rule: BrokenRule, most: int) -> RuleView:
    label = _("The policy says") if rule.kind == "policy" else _("The conduct rule forbids")
    term = RuleField(label, formatting.clipped(rule.sentence, most))
    return RuleView([term], _approval(rule.id, rule.revision, rule.effective_from, rule.approval))


def _approval(name: str, revision: int, start: date, approval: Approval) -> str:
    facts = {
        "case": name,
        "revision": revision,
        "start": formatting.day(start),
        "name": f"{approval.by} ({approval.address})" if approval.address else approval.by,
        "day": formatting.day(approval.at),
        "reference": formatting.clipped(approval.reference, 200),
    }
    if approval.on_behalf:
        given = _("Approval by %(name)s was recorded on their behalf on %(day)s (reference: %(reference)s).")
    else:
        given = _("Approved by %(name)s on %(day)s.")
    if approval.operator_link_at:
        facts["linked"] = formatting.day(approval.operator_link_at)
        seen = _("This account's password was set on %(linked)s through a link that an operator had seen.")
        given = f"{given} {seen}"
    in_force = _("%(case)s, revision %(revision)s, in force from %(start)s.")
    return f"{in_force} {given}" % facts
