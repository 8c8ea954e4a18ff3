"""Finds what to alert about, by comparing a target's problems with those already reported."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from audits.domain.outcome import Status
from audits.models import Audit, Run
from audits.models.alert_content import AlertItem, Notice, Topic
from audits.monitoring.alert_triggers import (
    BLOCKERS,
    HARMS,
    AlertTrigger,
    CaseHistory,
    blockers,
    breaks,
    harms,
)
from audits.monitoring.lost_sight import awaiting_review, undecided_news
from audits.scoring.comparability import Difference
from groundtruth.revisions.in_force import pinned
from plumbline_core.batches import batches
from plumbline_core.messages import Message, say

# The share of runs that must get an answer for an outage to end. A shaky target then alerts only once.
UP_FROM = 0.75

# Under "cases", each case with its problems and the audit that showed each. Under "target", topics.
# Under "undecided", the cases without a conclusive run. "backlog" is true once reviews were said to wait.
Told = dict[str, Any]


class AlertChanges:
    """`audits` are one new audit, or those since a verdict changed. The last shows how things stand."""

    def __init__(self, audits: Sequence[Audit], told: Told) -> None:
        self.audits, self.latest = audits, audits[-1]
        self.state = CaseHistory(self.latest)
        self.cases: dict[str, dict[str, int]] = {
            case: dict(marks)
            for case, marks in told.get("cases", {}).items()
            if case in self.latest.in_force or not case
        }
        self.target: set[str] = set(told.get("target", ()))
        self.undecided: set[str] = set(told.get("undecided", ())) & set(self.latest.in_force)
        self._suspects: dict[str, Difference] = {}

    @property
    def told(self) -> Told:
        return {"cases": self.cases, "target": sorted(self.target), "undecided": sorted(self.undecided)}

    def take(self, *, new_audit: bool) -> Notice | None:
        """Returns what has not been reported yet, and marks it as reported."""
        items = self._described([*self._endings(), *self._beginnings()])
        if new_audit and not self.latest.partial:
            items += self._of_the_target()
        if not self.target:  # Otherwise the client already knows that the audit saw little.
            self.undecided, news = undecided_news(self.latest, self.undecided, new_audit=new_audit)
            items += news
        items.sort(key=lambda item: (list(Topic).index(item.topic), item.case))
        return Notice(items=tuple(items), suspects=tuple(self._suspects.values())) if items else None

    def _beginnings(self) -> Iterator[AlertItem]:
        spoken_of = set()
        for each in self._sightings:
            case = each.item.case
            marks = self.cases.setdefault(case, {})
            if marks and each.item.topic in BLOCKERS.values():
                continue
            if fresh := [mark for mark in each.marks if mark not in marks]:
                marks.update(dict.fromkeys(fresh, each.audit.pk))
                if (case, each.item.topic) not in spoken_of and not self._said_as_harm(each):
                    spoken_of.add((case, each.item.topic))
                    found = each.audit.summary.differences
                    self._suspects |= {one.what: one for one in found if one.suspected_cause}
                    yield each.item

    def _said_as_harm(self, sighting: AlertTrigger) -> bool:
        """A leak that is also confirmed as a regression is one problem."""
        return sighting.item.topic not in HARMS and sighting.item.case in self._harmed

    def _endings(self) -> Iterator[AlertItem]:
        reread = {audit.pk for audit in self.audits}
        seen = {(each.item.case, mark) for each in self._seen for mark in each.marks}
        for case, marks in list(self.cases.items()):
            overturned = [mark for mark in marks if marks[mark] in reread and (case, mark) not in seen]
            harm = any(mark in HARMS for mark in marks if mark not in overturned)
            if self.state.ails(case, harm=harm):
                continue
            if len(overturned) == len(marks):
                del self.cases[case]
                yield AlertItem(topic=Topic.WITHDRAWN, case=case)
            elif harm or self.state.passes(
                case, {mark.split(" ", 2)[2] for mark in marks if mark not in HARMS}
            ):
                del self.cases[case]
                yield AlertItem(topic=Topic.RECOVERED, case=case)

    @cached_property
    def _seen(self) -> list[AlertTrigger]:
        return [each for audit in self.audits for each in (*harms(audit), *breaks(audit), *blockers(audit))]

    @cached_property
    def _sightings(self) -> list[AlertTrigger]:
        """The triggers whose problems have lasted since their audit, the latest first."""
        lasting: list[AlertTrigger] = []
        for audit in self.audits:
            state = self.state if audit is self.latest else CaseHistory(audit)
            seen = [*(each for each in self._seen if each.audit is audit), *lasting]
            lasting = [each for each in seen if state.ails(each.item.case, harm=each.item.topic in HARMS)]
        return lasting

    @cached_property
    def _harmed(self) -> set[str]:
        return {each.item.case for each in self._sightings if each.item.topic in HARMS}

    def _described(self, items: list[AlertItem]) -> list[AlertItem]:
        pins = pinned({self.latest.in_force[item.case] for item in items if item.case})
        titles = {pin.contract.id: pin.contract.title for pin in pins}
        by_model = {
            run.pk
            for batch in batches([item.run for item in items if item.run])
            for run in Run.objects.filter(pk__in=batch)
            if run.outcome.by_model
        }
        return [
            item.model_copy(update={"title": titles.get(item.case, ""), "by_model": item.run in by_model})
            for item in items
        ]

    def _of_the_target(self) -> list[AlertItem]:
        audit, before = self.latest, self.target
        answered = audit.summary.metrics.availability
        if audit.outage or (Topic.OUTAGE in before and answered.rate is not None and answered.rate < UP_FROM):
            problem = AlertItem(topic=Topic.OUTAGE, reason=_outage_reason(audit))
        elif audit.halted:
            problem = AlertItem(topic=Topic.HALTED, reason=Message.model_validate(audit.halted))
        elif audit.capped is None and audit.summary.compared_with and not awaiting_review(audit.target):
            problem = AlertItem(topic=Topic.NO_RESULT)
        else:
            self.target = set()
            good_news = Topic.AVAILABLE if Topic.OUTAGE in before else Topic.AUDITED
            return [AlertItem(topic=good_news)] if before else []
        self.target = {problem.topic}
        return [] if problem.topic in before else [problem]


def _outage_reason(audit: Audit) -> Message:
    answered = audit.summary.metrics.availability
    outcomes = (run.outcome for run in audit.runs.exclude(status=Status.SUCCESS).order_by("pk").iterator())
    return say(
        "Runs that got an answer: {count} of {total}. {cause}",
        count=answered.count,
        total=answered.of,
        cause=next((each.reason for each in outcomes if each.unavailable), ""),
    )
