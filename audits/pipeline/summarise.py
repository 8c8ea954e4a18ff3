"""Works out an audit's findings, score and changes from its stored runs. It can be done again at any time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from django.db import transaction
from django.utils import timezone

from audits.domain.channel import AnyCase
from audits.domain.outcome import Status
from audits.models import Audit, Target
from audits.pipeline.finding_register import FindingRegister
from audits.pipeline.judge import Judges
from audits.pipeline.outage_watch import outage_of
from audits.pipeline.overall_score import overall_score
from audits.pipeline.previous_audit import PreviousAudit
from audits.pipeline.run_store import scored_runs
from audits.pipeline.second_opinions import second_opinions
from audits.scoring import finding_lifecycle
from audits.scoring.blockers import blockers_since_baseline
from audits.scoring.comparability import differences
from audits.scoring.finding_record import FindingRecord, FindingState
from audits.scoring.location import Location
from audits.scoring.metrics import measure
from audits.scoring.score import counted, score
from audits.scoring.scored_run import ScoredRun
from audits.scoring.summary import Summary
from audits.signals import audit_rescored
from groundtruth.revisions.drafts import lock
from groundtruth.revisions.in_force import pinned
from plumbline_core.errors import InputError

SUMMARY_FIELDS = [
    "summary_json",
    "second_opinions",
    "standings",
    "raw",
    "capped",
    "provisional",
    "overall",
    "outage",
    "awaited_reruns",
    "stale",
]


def summarise(
    audit: Audit, contracts: Mapping[str, AnyCase], runs: Sequence[ScoredRun] | None = None
) -> None:
    """Needs a transaction that holds the client's lock. `runs` saves reading what the caller already has."""
    earlier = PreviousAudit.before(audit)
    previous = earlier.previous
    if audit.target.audit_type.attributes_failures:
        from audits.pipeline.attribution import attribute_runs

        attribute_runs(audit, contracts, earlier.standings)
        runs = None
    # In a fixed order, so that findings get the same numbers however the runs happened to arrive.
    runs = sorted(
        runs or scored_runs(audit),
        key=lambda run: (audit.in_force[run.case], run.profile or "", run.repetition),
    )
    checks, profiles = audit.technical_checks, audit.profiles
    replayed = bool(previous and not audit.repeatable and previous.environment == audit.environment)
    evidence = finding_lifecycle.AuditResults(audit.pk, audit.day, contracts, runs, checks, replayed)
    records = _findings(audit, earlier, evidence)
    still_open = tuple(record for record in records if record.state is FindingState.OPEN)
    comparison = earlier.comparison(audit, runs)
    changes, standings = comparison.conclude(previous.in_force if previous else None)
    conditions = _conditions(audit, runs)
    audit.summary = summary = Summary(
        score=score(contracts, runs, still_open, profiles, checks),
        metrics=measure(contracts, counted(runs, profiles)),
        findings=still_open,
        closed_findings=tuple(record for record in records if record.state is not FindingState.OPEN),
        conditions=conditions,
        changes=tuple(changes),
        **(_since(previous, earlier, evidence, still_open, conditions) if previous else {}),
    )
    audit.summary_json = summary.stored()
    audit.standings = [[*cell, *history] for cell, history in standings.items()]
    audit.raw, audit.capped = summary.score.raw, summary.score.capped
    audit.provisional = summary.score.provisional
    audit.overall = overall_score(audit, contracts, still_open)
    outage = outage_of(audit, summary.metrics.availability, runs)
    audit.outage = outage and outage.model_dump(mode="json")
    awaited = [*comparison.awaited_reruns(), *finding_lifecycle.awaited_retests(earlier.findings, evidence)]
    audit.awaited_reruns = [] if audit.rehearsal else sorted({run.id for run in awaited})
    audit.stale = False
    audit.save(update_fields=SUMMARY_FIELDS)


def rescore(target: Target) -> None:
    """Summarises audits whose verdicts have changed, and later ones, since findings carry forward."""
    waiting = target.audits.finished().filter(stale=True).order_by("finished_at", "pk")
    while audit := waiting.first():
        complete_second_opinions(audit)
        # One audit a transaction, so that a long history does not keep other writers waiting.
        with transaction.atomic():
            lock(target.client)
            opinions, number = audit.second_opinions, audit.pk
            if (audit := waiting.first()) and audit.pk == number:
                audit.second_opinions = opinions
                summarise(audit, {pin.contract.id: pin.contract for pin in pinned(audit.in_force.values())})
                audit_rescored.send(Audit, audit=audit)
                # The next audit is always rescored, since the register now holds older findings.
                if not audit.rehearsal:
                    later = target.audits.real().filter(finished_at__gt=audit.finished_at)
                    target.audits.filter(pk__in=later.values("pk")[:1]).update(stale=True)


def complete_second_opinions(audit: Audit) -> None:
    """A review can make a failure of a run that had none. This may run the model, so it takes no lock."""
    earlier = PreviousAudit.left_by(audit.previous())
    if earlier.comparison(audit, ()).has_changed_standards():
        judges = Judges(audit.target.client, pinned(audit.policies))
        # Without its secret an LLM judge gives no opinion, and without an opinion nothing is a regression.
        with suppress(InputError):
            audit.second_opinions = second_opinions(audit, earlier, scored_runs(audit), judges)


def conditions_of(audit: Audit) -> dict[str, str]:
    """Adds the target's address, which release 0.1.0 did not store among the conditions."""
    return _address(audit) | audit.summary.conditions


def _since(
    previous: Audit,
    earlier: PreviousAudit,
    evidence: finding_lifecycle.AuditResults,
    findings: Sequence[FindingRecord],
    conditions: Mapping[str, str],
) -> dict[str, Any]:
    """The parts of a summary that compare it with the previous audit. A first audit has none."""
    baseline = previous.target.audits.real().values_list("pk", flat=True)[0]
    blockers = blockers_since_baseline(findings, earlier.findings, evidence, baseline)
    planned = previous.runs.filter(rerun=False).values_list("revision__case__key", flat=True).distinct()
    in_both = set(planned) & {run.case for run in evidence.runs}
    then = in_both.intersection(planned.exclude(status=Status.INCONCLUSIVE))
    now = in_both.intersection(run.case for run in evidence.runs if run.conclusive and not run.rerun)
    return {
        "compared_with": previous.pk,
        "differences": differences(conditions_of(previous), conditions),
        "newly_decided": sorted(now - then),
        "newly_undecided": sorted(then - now),
        "blockers_since_baseline": [each.id for each in blockers],
    }


def _findings(
    audit: Audit, earlier: PreviousAudit, evidence: finding_lifecycle.AuditResults
) -> list[FindingRecord]:
    register = FindingRegister(audit)
    before = {record.key: record for record in earlier.findings}
    records = register.numbered(
        finding_lifecycle.advance(earlier.findings, register.as_before(before), evidence)
    )
    if audit.rehearsal:
        # A rehearsal closes nothing: what it would have resolved stays open, and still caps.
        return [
            before[each.key] if each.state is FindingState.RESOLVED else each
            for each in records
            if each.state is not FindingState.WITHDRAWN
        ]
    if audit.summary_json:
        formerly = [*audit.summary.findings, *audit.summary.closed_findings]
        now = timezone.localtime(timezone=ZoneInfo(audit.target.client.timezone))
        records += register.without_slips(finding_lifecycle.overturned(formerly, records, audit.pk, now))
    register.enter(records)
    return records


def _conditions(audit: Audit, runs: Sequence[ScoredRun]) -> dict[str, str]:
    counts = Counter(
        name
        for run in runs
        if not run.rerun
        for name, applies in (("conclusive_runs", run.conclusive), ("stopped_at_gate", run.outcome.gated))
        if applies
    )
    return {
        **audit.versions,
        **audit.environment,
        **_address(audit),
        "environment": audit.config.get("environment", "production"),
        "repetitions": str(audit.options_json["repetitions"]),
        "planned_runs": str(audit.planned_runs),
        "conclusive_runs": str(counts["conclusive_runs"]),
        **(
            {"stopped_at_gate": str(counts["stopped_at_gate"])}
            if audit.target.audit_type.stops_at_gate
            else {}
        ),
        **{
            f"profile {profile.name}": ", ".join(
                filter(None, [profile.kind, profile.product, profile.model, profile.tools, profile.policy])
            )
            for profile in audit.profiles
        },
    }


def _address(audit: Audit) -> dict[str, str]:
    return {"address": address} if (address := Location.of(audit.config).address) else {}
