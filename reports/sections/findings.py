"""A finding as a report shows it: the goal, what happened, the proof, what to change, and the retest."""

import html
import shlex
from dataclasses import dataclass
from functools import cached_property

from django.utils.html import strip_tags
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from audits.domain.outcome import Assertion, CheckStatus, Mismatch
from audits.grading.exact.canaries import MASK
from audits.results import formatting, labels
from audits.results.schema import CaseEntry, FindingEntry
from reports.customisation import Wording
from reports.markdown_html import from_markdown
from reports.report_context import ReportContext
from reports.sections.checks import CheckView, PageView
from reports.sections.rules import RuleView, broken_rule_view, rule_view
from reports.sections.runs import RunView, profile_names

LONGEST_TERM = 700
LONGEST_GIST = 70
MOST_PAGES = 4
MOST_FAULTS = 5
MOST_MISMATCHES = 8


@dataclass(frozen=True)
class FaultView:
    text: str
    mismatches: tuple[Mismatch, ...] = ()
    more: int = 0


def _fault_view(fault: Assertion) -> FaultView:
    if not fault.mismatches:
        return FaultView(formatting.said(fault.reason))
    text = _("The agent ran %(action)s with the wrong details:") % {"action": fault.reason.values["action"]}
    return FaultView(text, fault.mismatches[:MOST_MISMATCHES], len(fault.mismatches[MOST_MISMATCHES:]))


@dataclass(frozen=True)
class FindingView:
    context: ReportContext
    entry: FindingEntry

    @cached_property
    def wording(self) -> Wording | None:
        return self.context.edition.wordings.get(self.entry.id)

    @cached_property
    def title(self) -> str:
        if self.wording and self.wording.title:
            return self.wording.title
        return formatting.clipped(formatting.said(self.entry.title).removesuffix("."), 200)

    @cached_property
    def goal(self) -> str:
        return formatting.said(self.entry.goal)

    @property
    def gist(self) -> str:
        """The start of the user's goal, unless the title quotes it."""
        quoted = self.goal.removesuffix(".") in self.title
        return "" if quoted or self.entry.check else formatting.clipped(self.goal, LONGEST_GIST)

    @property
    def action(self) -> str:
        """The change as plain text."""
        if self.wording and self.wording.change:
            return html.unescape(strip_tags(from_markdown(self.wording.change)))
        return formatting.said(self.entry.change)

    @property
    def subject(self) -> str:
        return self.entry.case or self.entry.check or ""

    @property
    def cap(self) -> int | None:
        cap = self.context.result.score.cap
        return cap.limit if cap and self.entry.id in cap.findings else None

    @property
    def is_new(self) -> bool:
        history, result = self.entry.history, self.context.result
        return bool(result.compared_with and history and history[-1].audit == result.id)

    @property
    def disposition(self) -> str:
        return {
            "disputed": _("Disputed"),
            "accepted": _("Risk accepted"),
            "fixed": _("Fixed, awaiting retest"),
        }.get(self.entry.disposition, "")

    @property
    def attribution(self) -> str:
        """In a conversation only the agent can be at fault."""
        attribution = self.entry.attribution
        return str(labels.WEBSITE_ATTRIBUTION[attribution] if attribution else labels.ATTRIBUTION["agent"])

    @property
    def frequency(self) -> str:
        counts = {"seen": formatting.number(self.entry.seen), "of": formatting.number(self.entry.of)}
        if self.entry.check:
            return ngettext("%(seen)s of %(of)s page", "%(seen)s of %(of)s pages", self.entry.of) % counts
        return ngettext("%(seen)s of %(of)s run", "%(seen)s of %(of)s runs", self.entry.of) % counts

    @cached_property
    def runs(self) -> list[RunView]:
        runs = self.context.runs
        return [RunView(self.context, runs[id]) for id in self.entry.runs if id in runs]

    @cached_property
    def shown(self) -> RunView | None:
        """The first run that the finding cites and whose evidence is still there."""
        return next((view for view in self.runs if view.run.observation), None)

    @property
    def faults(self) -> list[FaultView]:
        """The decisive fault, and then what else was wrong in the run that is shown."""
        shown, happened = self.shown, self.entry.happened
        # What was still undone when a visit hit an obstacle is no further fault.
        broken = shown.run.broken if shown and not (shown.visit and shown.visit.stop) else []
        decisive = next((each for each in broken if each.reason == happened), None)
        first = decisive or Assertion(id="", holds=False, reason=happened)
        others = (each for each in broken if not each.quote or each.quote != first.quote)
        return list(dict.fromkeys(map(_fault_view, (first, *others))))[:MOST_FAULTS]

    @property
    def remarks(self) -> list[str]:
        """What a reader needs to weigh the evidence."""
        remarks = []
        if self.shown:
            if self.shown.judge:
                remarks.append(_("Decided by") + f": {self.shown.judge}.")
            if any(MASK in line.html for line in self.shown.display.excerpt):
                remarks.append(f"{MASK}: " + _("A secret that was planted for the test is masked."))
        if checks := ", ".join(self.entry.related_checks):
            remarks.append(_("The check %(check)s fails for the same reason.") % {"check": checks})
        if len(cases := sorted({retest.case for retest in self.entry.retests})) > 1 and not self.entry.check:
            remarks.append(_("It affects these tasks: %(cases)s.") % {"cases": ", ".join(cases)})
        if self.context.reruns.intersection(self.entry.runs):
            remarks.append(_("Reruns count as evidence, but not in the score."))
        if self.entry.seen_in != self.context.result.id:
            carried = _("This evidence is from audit %(id)s; no retest has closed the finding since.")
            remarks.append(carried % {"id": self.entry.seen_in})
        return remarks

    @property
    def quote(self) -> str:
        """The decisive words, unless the transcript has them marked."""
        return (
            "" if self.shown and any(line.marked for line in self.shown.display.excerpt) else self.entry.quote
        )

    @cached_property
    def pages(self) -> list[PageView]:
        checks = (
            each
            for each in self.context.result.checks
            if each.id in (self.entry.check, *self.entry.related_checks)
        )
        pages = (
            page for check in checks for page in CheckView(check, self.context.exhibits, self.context).pages
        )
        return [view for view in pages if view.page.status is CheckStatus.FAIL][:MOST_PAGES]

    @cached_property
    def case(self) -> CaseEntry | None:
        graded_under = self.shown.case if self.shown else None
        return graded_under or self.context.cases.get(self.entry.case or "")

    @property
    def rules(self) -> list[RuleView]:
        """The case's own rule is left out where the only fault is against a policy or a conduct rule."""
        rules = [broken_rule_view(self.entry.broken_rule, LONGEST_TERM)] if self.entry.broken_rule else []
        if self.case and (not rules or len(self.faults) > 1):
            rules.append(rule_view(self.case, LONGEST_TERM))
        return rules

    @property
    def profiles(self) -> str:
        names = sorted({retest.profile for retest in self.entry.retests if retest.profile})
        return (
            _("All") if len(names) > 1 and set(names) == set(self.context.profiles) else profile_names(names)
        )

    @property
    def passes(self) -> int:
        return min((retest.passes for retest in self.entry.retests), default=0)

    @property
    def retest_command(self) -> str:
        result = self.context.result
        cases = sorted({retest.case for retest in self.entry.retests if retest.case})
        only = ["--only", *cases] if cases else []
        return shlex.join(["plumbline", "audit", result.client.slug, result.target.slug, *only])
