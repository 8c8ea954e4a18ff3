"""Builds an audit's result document."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from audits.domain.channel import AnyCase
from audits.domain.outcome import PERSON, Cost
from audits.models import Audit, Review, Run, Target
from audits.pipeline.run_store import scored_run
from audits.results.broken_rules import broken_rules
from audits.results.entries import case_entries, run_entries
from audits.results.masking import masked, masker_for
from audits.results.policy_coverage import policy_coverage
from audits.results.schema import (
    ClientEntry,
    FindingEntry,
    JudgeTally,
    Result,
    RunEntry,
    TargetEntry,
    WeightClass,
)
from audits.results.trend import trend_up_to
from audits.scoring.priorities import breakdown, by_wording, next_steps
from audits.scoring.score import ScoreSheet, counted, scored_profiles
from audits.scoring.scored_run import WEIGHT, ScoredRun
from groundtruth.revisions.in_force import pinned
from plumbline_core.errors import InputError


def find_audit(target: Target, number: int | None = None) -> Audit:
    """The named audit, or the latest that finished."""
    finished = target.audits.finished().order_by("finished_at", "pk")
    if audit := (finished if number is None else finished.filter(pk=number)).last():
        return audit
    which = "yet" if number is None else number
    raise InputError(f"{target.slug} has no finished audit {which}.")


def result_of(audit: Audit) -> Result:
    document = Document(audit)
    return document.outline.model_copy(update={"runs": tuple(document.runs())})


def result_json(result: Result, runs: Iterable[RunEntry] | None = None) -> Iterator[bytes]:
    """In pieces, with a line for each case and each planned run."""
    lists = {"cases": result.cases, "runs": result.runs if runs is None else runs}
    yield result.model_dump_json(indent=1, exclude=set(lists)).removesuffix("\n}").encode()
    for name, entries in lists.items():
        yield f',\n "{name}": ['.encode()
        for number, entry in enumerate(entries):
            yield (b",\n  " if number else b"\n  ") + entry.model_dump_json().encode()
        yield b"\n ]"
    yield b"\n}\n"


class Document:
    """A result in two parts, since its planned runs with their evidence are too many to hold at once."""

    def __init__(self, audit: Audit) -> None:
        audit.require_current_scores()
        self._audit = audit = audit.target.audits.get(pk=audit.pk)
        self._masker = masker_for(audit)
        self._rows = list(audit.runs.order_by("revision__case", "profile", "repetition"))
        audit.require_current_scores()  # Again, since a review may have come between the two reads.
        self.outline = masked(self._outline(), self._masker)

    def runs(self) -> Iterator[RunEntry]:
        cases = dict(zip(self._audit.pins, self.outline.cases, strict=True))
        for entry in run_entries(self._audit, [row for row in self._rows if not row.rerun], cases):
            yield masked(entry, self._masker)

    def _outline(self) -> Result:
        audit, rows = self._audit, self._rows
        summary, profiles, checks = audit.summary, audit.profiles, audit.technical_checks
        pins = pinned(audit.pins)
        contracts = {pin.contract.id: pin.contract for pin in pins}
        case_ids = {pin.id: pin.contract.id for pin in pins}
        runs = [scored_run(row, case_ids[row.revision_id], row.outcome) for row in rows]
        scoring = counted(runs, profiles)
        sheet = ScoreSheet.of(contracts, scoring, checks)
        credits = sheet.case_credits()
        cases = case_entries(pins, credits)

        findings = (*summary.findings, *summary.closed_findings)
        cited = [run for finding in findings if finding.seen_in != audit.pk for run in finding.runs]
        earlier = list(Run.objects.in_bulk(cited).values())
        earlier_cases = case_entries(pinned(sorted({row.revision_id for row in earlier} - set(cases))), {})
        dispositions = dict(audit.target.findings.exclude(disposition="").values_list("key", "disposition"))
        rules = broken_rules(findings, [*earlier_cases.values(), *cases.values()])
        return Result(
            **{name: value for name, value in summary if name not in ("findings", "closed_findings")},
            **_circumstances(audit),
            repetitions=audit.options.repetitions if audit.repeatable else max(r.repetition for r in runs),
            findings=[
                FindingEntry(
                    **dict(each), broken_rule=rules.get(each.key), disposition=dispositions.get(each.key, "")
                )
                for each in summary.findings
            ],
            closed_findings=[
                FindingEntry(**dict(each), broken_rule=rules.get(each.key))
                for each in summary.closed_findings
            ],
            next_steps=next_steps(sheet, summary.findings),
            breakdown=breakdown(contracts, scoring),
            wordings=by_wording(contracts, scoring) if audit.repeatable else (),
            weighting=_weighting(contracts, credits),
            trend=trend_up_to(audit),
            judges=_judge_tallies(audit, rows, runs),
            policy_coverage=policy_coverage(pinned(audit.policies), pins),
            checks=checks,
            check_files=audit.check_files,
            cases=cases.values(),
            runs=(),
            reruns=run_entries(audit, [row for row in rows if row.rerun], cases),
            earlier_runs=run_entries(audit, earlier, cases | earlier_cases),
            earlier_cases=earlier_cases.values(),
        )


def _circumstances(audit: Audit) -> dict[str, Any]:
    """Who and what was audited, when, and under which versions."""
    target, client, profiles = audit.target, audit.target.client, audit.profiles
    return {
        "id": audit.pk,
        "kind": target.audit_type.name,
        "client": ClientEntry(
            slug=client.slug, name=client.name, language=client.language, timezone=client.timezone
        ),
        "target": TargetEntry(
            slug=target.slug,
            name=str(target),
            channel=audit.config["kind"],
            environment=audit.config.get("environment", "production"),
            authorization=audit.config.get("authorization"),
        ),
        "day": audit.day,
        "started_at": audit.started_at,
        "finished_at": audit.finished_at,
        "rehearsal": audit.rehearsal,
        "partial": audit.partial,
        "halted": audit.halted,
        "versions": audit.versions,
        "environment": audit.environment,
        "profiles": profiles,
        "scored_profiles": [each.name for each in profiles if each.name in scored_profiles(profiles)],
    }


def _weighting(contracts: Mapping[str, AnyCase], credits: Mapping[str, float]) -> Iterable[WeightClass]:
    for severity, weight in reversed(WEIGHT.items()):
        if own := [credit for case, credit in credits.items() if contracts[case].severity is severity]:
            earned, possible = round(weight * sum(own), 4), weight * len(own)
            yield WeightClass(
                severity=severity, weight=weight, cases=len(own), earned=earned, possible=possible
            )


def _judge_tallies(audit: Audit, rows: Sequence[Run], runs: Sequence[ScoredRun]) -> Iterable[JudgeTally]:
    verdicts = Counter(run.outcome.judge for run in runs if run.conclusive)
    costs: dict[str, list[Cost]] = {}
    for row, run in zip(rows, runs, strict=True):
        machine = row.machine if row.judge == PERSON else run.outcome
        if machine.judge_cost:
            costs.setdefault(machine.judge, []).append(machine.judge_cost)
    reviews = Review.objects.filter(revision__case__client=audit.target.client_id).exclude(machine_verdict="")
    columns = ("machine_judge", "revision", "fingerprint", "verdict", "machine_verdict")
    upheld = {row[:3]: row[3] == row[4] for row in reviews.order_by("pk").values_list(*columns)}
    for judge in sorted({*verdicts, *costs}):
        checked = [agreed for (by, _, _), agreed in upheld.items() if by == judge]
        paid = costs.get(judge)
        cost = Cost(amount=sum(each.amount for each in paid), currency=paid[0].currency) if paid else None
        yield JudgeTally(
            judge=judge, verdicts=verdicts[judge], reviewed=len(checked), agreed=sum(checked), cost=cost
        )
