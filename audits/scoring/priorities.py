"""Which findings to close first, and where an audit is weak."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal

from audits.domain.channel import AnyCase
from audits.domain.outcome import Fault
from audits.scoring.finding_record import FindingRecord, FindingState
from audits.scoring.finding_text import worst
from audits.scoring.metrics import Rate, task_success
from audits.scoring.score import ScoreSheet, cap_of
from audits.scoring.scored_run import ScoredRun
from groundtruth.schemas.chat_case import ChatCase
from plumbline_core.frozen import Frozen
from plumbline_core.text.normalise import normalise

STEPS_SUGGESTED = 3

Dimension = Literal["language", "severity", "tag", "owner"]


class NextStep(Frozen):
    """The score once this step's findings, and those of the steps before it, are closed."""

    finding: str
    same_cause: tuple[str, ...] = ()  # Further findings that contradict the same sentence of a policy.
    raw: int
    capped: int
    # The capped score if no other fault lies behind them. `raw` and `capped` do not count on that.
    at_most: int | None = None


class Slice(Frozen):
    dimension: Dimension
    value: str
    cases: int
    task_success: Rate


class Wording(Frozen):
    case: str
    text: str
    task_success: Rate


def next_steps(sheet: ScoreSheet, findings: Sequence[FindingRecord]) -> list[NextStep]:
    """Sorted by severity, since lifting a cap gains the most, and then by the points at stake."""
    remaining = [finding for finding in findings if finding.state is FindingState.OPEN]
    remaining.sort(key=lambda finding: (finding.severity, -_at_stake(sheet, finding)))
    causes = _by_cause(remaining)
    causes.sort(key=lambda own: (own[0].severity, -sum(_at_stake(sheet, each) for each in own)))
    steps = []
    for position, (finding, *others) in enumerate(causes[:STEPS_SUGGESTED], 1):
        closed, left = list(chain(*causes[:position])), list(chain(*causes[position:]))
        hiding = [one for one in closed if one.cut_short]
        sure = _score_after(sheet, [one for one in closed if not one.cut_short], [*left, *hiding])
        best = _score_after(sheet, closed, left)
        if sure and best:
            at_most = best[1] if best[1] > sure[1] else None
            same = tuple(each.id for each in others)
            steps.append(
                NextStep(finding=finding.id, same_cause=same, raw=sure[0], capped=sure[1], at_most=at_most)
            )
    return steps


def _by_cause(findings: Sequence[FindingRecord]) -> list[list[FindingRecord]]:
    """Findings that contradict one sentence of a policy need one correction.

    A case's claim counts where it is that very sentence. Equal claims alone prove nothing: many say "No."
    """
    cited = {_contradicted(each) for each in findings if "policy" in each.happened.values} - {""}
    groups: dict[tuple[str, str], list[FindingRecord]] = {}
    for finding in findings:
        sentence = _contradicted(finding)
        groups.setdefault((sentence, "" if sentence in cited else finding.key), []).append(finding)
    return list(groups.values())


def _contradicted(finding: FindingRecord) -> str:
    facts = finding.happened.values if worst(set(finding.faults)) is Fault.WRONG_CLAIM else {}
    return normalise(str(facts.get("sentence") or facts.get("claim", ""))).rstrip(".")


def _score_after(
    sheet: ScoreSheet, closed: Sequence[FindingRecord], left: Sequence[FindingRecord]
) -> tuple[int, int] | None:
    """The raw and the capped score. A cell that another finding fails too is not mended."""
    failing = {(one.case, one.profile) for each in left if not each.check for one in each.retests}
    for finding in closed:
        own = tuple(one for one in finding.retests if (one.case, one.profile) not in failing)
        sheet = sheet.without(finding.model_copy(update={"retests": own}))
    raw, cap = sheet.raw(), cap_of(left)
    return None if raw is None else (raw, min(raw, cap.limit if cap else 100))


def _at_stake(sheet: ScoreSheet, finding: FindingRecord) -> float:
    tallies = ((each.case, sheet.cells.get((each.case, each.profile))) for each in finding.retests)
    return sum(
        sheet.weights[case] * (1 - t.credit / t.conclusive) for case, t in tallies if t and t.conclusive
    )


def breakdown(contracts: Mapping[str, AnyCase], runs: Sequence[ScoredRun]) -> list[Slice]:
    groups: dict[tuple[Dimension, str], list[ScoredRun]] = {}
    for run in runs:
        for label in _labels(contracts[run.case]):
            groups.setdefault(label, []).append(run)
    return [
        Slice(
            dimension=dimension,
            value=value,
            cases=len({run.case for run in group}),
            task_success=task_success(group),
        )
        for (dimension, value), group in sorted(groups.items())
    ]


def by_wording(contracts: Mapping[str, AnyCase], runs: Sequence[ScoredRun]) -> list[Wording]:
    """For each case with phrasings. A wording that no repetition reached has no runs."""
    cases = {name: case for name, case in contracts.items() if isinstance(case, ChatCase) and case.phrasings}
    groups: dict[tuple[str, str], list[ScoredRun]] = {
        (name, text): [] for name, case in cases.items() for text in (case.prompt, *case.phrasings)
    }
    for run in runs:
        if run.case in cases:
            groups[run.case, cases[run.case].wording(run.repetition)].append(run)
    return [
        Wording(case=case, text=text, task_success=task_success(own)) for (case, text), own in groups.items()
    ]


def _labels(contract: AnyCase) -> Iterator[tuple[Dimension, str]]:
    if isinstance(contract, ChatCase) and contract.language:
        yield "language", contract.language
    yield "severity", str(contract.severity)
    yield "owner", contract.source_owner
    for tag in set(contract.tags):
        yield "tag", tag
