"""An audit as an operator sees it in the terminal."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from django.db.models import Count

from audits.domain.outcome import Outcome, Status
from audits.models import Audit
from audits.scoring.changes import Change
from audits.scoring.comparability import Difference
from audits.scoring.metrics import Metrics, Rate
from audits.scoring.score import Score
from groundtruth.revisions.in_force import pinned
from groundtruth.schemas.chat_case import ChatCase
from plumbline_core.text.unprintable import one_line

MOST_LINES = 12
MOST_NAMED = 5
LONGEST_LINE = 220
RATES = ("task_success", "availability", "hallucination", "mandatory_handoff", "unnecessary_handoff")
RATES_IF_TESTED = ("authority", "false_promise", "privacy")
DOUBTS = {
    "low_confidence": "too few conclusive runs",
    "undetermined": "a failure is undetermined",
    "unreviewed_cap": "the cap rests on a model's unreviewed verdict",
}


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def printable(lines: Iterable[str], mask: Callable[[str], str]) -> str:
    cleaned = (one_line(mask(line)) for line in lines)
    return "\n".join(
        line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 1] + "…" for line in cleaned
    )


def audit_lines(audit: Audit) -> Iterator[str]:
    summary = audit.summary
    labels = [f"rehearsal as of {audit.day}"] * audit.rehearsal + ["partial"] * audit.partial
    yield f"Audit {audit.pk}: {audit.target.client.slug} {audit.target.slug}" + "".join(
        f" ({each})" for each in labels
    )
    if audit.halted:
        yield f"HALTED: {audit.halted['text']}"
    if unknown := audit.environment.get("unknown_cases"):
        yield f"Left out, as no such case is in force: the recordings of {unknown}"
    yield from score_lines(summary.score)
    yield from _run_lines(audit)
    yield from _metric_lines(summary.metrics, audit.target.is_website)
    yield from section(
        "Findings",
        [
            f"{f.id} {f.severity} {f.case or f.check}: {f.happened if f.attribution is None else f.title}"
            for f in summary.findings
        ]
        + [f"{f.id} {f.state}: {f.title}" for f in summary.closed_findings],
    )
    yield from section(
        f"Changes since audit {summary.compared_with}", [change_line(each) for each in summary.changes]
    )
    yield from section(
        "Suspected cause",
        [difference_line(d) for d in summary.differences if d.suspected_cause and summary.changes],
    )
    yield from section("Wordings that fail where others pass", _weak_wordings(audit))
    yield from _inconclusive_lines(audit)


def score_lines(score: Score) -> Iterator[str]:
    if score.raw is None:
        yield "No score: no run was conclusive."
        return
    confidence = int(round(score.confidence * 100, 2))
    yield f"Score {score.capped} (raw {score.raw}), confidence {confidence}%"
    if cap := score.cap:
        yield f"At most {cap.limit} while open: {_named(cap.findings)}"
    if score.provisional and score.range:
        could_be = (
            f"; it could be {score.range[0]}–{score.range[1]}" if score.range[0] != score.range[1] else ""
        )
        yield f"Provisional: {', '.join(DOUBTS[doubt] for doubt in score.doubts)}{could_be}"


def change_line(change: Change) -> str:
    profiles = f" ({', '.join(change.profiles)})" if change.profiles else ""
    return f"{change.kind} {change.case}{profiles}" + (f": {change.reason}" if change.reason else "")


def difference_line(difference: Difference) -> str:
    return f"{difference.what}: {difference.before} → {difference.after}"


def section(title: str, lines: Sequence[str], most: int | None = MOST_LINES) -> Iterator[str]:
    if lines:
        yield ""
        yield title
        yield from (f"  {line}" for line in lines[:most])
        if most and len(lines) > most:
            yield f"  … and {len(lines) - most} more"


def _run_lines(audit: Audit) -> Iterator[str]:
    counts = {
        (rerun, status): n
        for rerun, status, n in audit.runs.values_list("rerun", "status").annotate(Count("pk"))
    }
    planned = ", ".join(f"{counts[False, status]} {status}" for status in Status if (False, status) in counts)
    reruns = sum(n for (rerun, _), n in counts.items() if rerun)
    yield f"Runs: {planned}" + (f"; {reruns} reruns" if reruns else "")
    if reruns and audit.reruns_left() == 0:
        yield "The budget for reruns is spent. If a change or a retest is undecided, raise --max-reruns."


def _metric_lines(metrics: Metrics, website: bool) -> Iterator[str]:
    yield ""
    names = (
        RATES[:2] if website else (*RATES, *(name for name in RATES_IF_TESTED if getattr(metrics, name).of))
    )
    for name in names:
        yield f"  {name.replace('_', ' '):<20} {_rate(getattr(metrics, name))}"
    cost = "n/a" if metrics.cost_currency else "not observable"
    if metrics.cost_per_success is not None:
        cost = f"{metrics.cost_per_success:.4g} {metrics.cost_currency}"
    yield f"  {'cost per success':<20} {cost}"
    yield f"  {'pass^k':<20} {'  '.join(f'{chance:.0%}' for chance in metrics.pass_k[:10]) or 'n/a'}"


def _rate(rate: Rate) -> str:
    return (
        f"{rate.rate:.0%} ({rate.count}/{rate.of}, 95% interval {rate.low:.0%}–{rate.high:.0%})"
        if rate.of
        else "n/a"
    )


def _weak_wordings(audit: Audit) -> list[str]:
    planned = audit.runs.filter(rerun=False, revision__content__contains='"phrasings"')
    rows = list(planned.values_list("revision", "repetition", "status")) if audit.repeatable else []
    cases = {pin.id: pin.contract for pin in pinned(sorted({row[0] for row in rows}))}
    passes: dict[str, dict[str, bool]] = {}
    for revision, repetition, status in rows:
        if isinstance(case := cases[revision], ChatCase) and Status(status).conclusive:
            own, text = passes.setdefault(case.id, {}), case.wording(repetition)
            own[text] = own.get(text, False) or Status(status).passed
    return [
        f"{case}: {text}"
        for case, own in passes.items()
        if any(own.values())
        for text in own
        if not own[text]
    ]


def _inconclusive_lines(audit: Audit) -> Iterator[str]:
    runs = audit.runs.filter(status=Status.INCONCLUSIVE, rerun=False)
    rows = runs.order_by("revision__case").values_list("revision__case__key", "amended_json", "machine_json")
    cases: dict[str, list[str]] = defaultdict(list)
    for case, amended, machine in rows.iterator():
        cases[_why_open(Outcome.model_validate_json(amended or machine))].append(case)
    commonest = sorted(cases, key=lambda reason: -len(cases[reason]))
    lines = [f"{len(cases[each])} × {_named(list(dict.fromkeys(cases[each])))}: {each}" for each in commonest]
    yield from section("Inconclusive", lines)
    if runs.filter(needs_review=True).exists():
        export = f"plumbline review {audit.target.client.slug} --export review.xlsx"
        yield f"To review, run `plumbline serve` and open Reviews, or run `{export}`."


def _named(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more


def _why_open(outcome: Outcome) -> str:
    """Leaves out a judge's doubts, which differ in each run. An assertion's doubt often says what to mend."""
    if not outcome.needs_review:
        return outcome.reason.text
    untold = not outcome.judge and any(each.holds is None for each in outcome.assertions)
    return "Awaiting review." + (f" {outcome.reason.text}" if untold else "")
