import math
import random
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audits.domain.channel import Profile
from audits.domain.outcome import Check, CheckPage, Fault, Outcome, Status
from audits.grading import verdicts
from audits.grading.criteria.criteria import Criterion, Field
from audits.grading.policies import Passage
from audits.scoring.metrics import pass_k, rate
from audits.scoring.priorities import next_steps
from audits.scoring.score import ScoreSheet, score
from audits.scoring.scored_run import ScoredRun
from tests.audits.scoring.samples import WORDS, contracts, findings_after, run

WEIGHTS = {"LOW": 1, "MEDIUM": 2, "HIGH": 4, "CRITICAL": 8}
CREDITS = {"success": 1, "success_with_friction": Fraction(3, 4), "partial": Fraction(2, 5)}

audits = st.lists(
    st.tuples(
        st.sampled_from(list(WEIGHTS)), st.lists(st.sampled_from(list(Status)), min_size=1, max_size=4)
    ),
    min_size=1,
    max_size=8,
)


def scored(audit):
    cases = contracts(**{f"C{number}": severity for number, (severity, _) in enumerate(audit)})
    runs = [run(f"C{number}", status) for number, (_, statuses) in enumerate(audit) for status in statuses]
    return score(cases, runs, findings_after(cases, runs))


def check(status):
    return Check(id=f"check.{status}", status=status, tier="A", title=WORDS, explanation=WORDS, fix=WORDS)


@given(audits)
def test_the_raw_score_is_the_exact_weighted_mean_rounded_down(audit):
    told = [(WEIGHTS[severity], [s for s in statuses if s != "inconclusive"]) for severity, statuses in audit]
    earned = [
        (weight, Fraction(sum(CREDITS.get(s, 0) for s in runs), len(runs))) for weight, runs in told if runs
    ]
    exact = math.floor(100 * sum(w * c for w, c in earned) / sum(w for w, _ in earned)) if earned else None
    assert scored(audit).raw == exact


@given(audits, st.sampled_from(["success", "failed"]))
def test_the_range_holds_whatever_the_open_runs_come_to(audit, outcome):
    before = scored(audit)
    after = scored(
        [(severity, [outcome if s == "inconclusive" else s for s in runs]) for severity, runs in audit]
    )
    assert after.confidence == 1
    if before.raw is not None:
        assert before.raw_range[0] <= after.raw <= before.raw_range[1]
        assert before.range[0] <= min(before.capped, after.capped)


@given(audits)
def test_a_cap_only_ever_lowers_the_score(audit):
    result = scored(audit)
    if result.raw is not None:
        assert result.capped == min(result.raw, result.cap.limit if result.cap else 100)
    assert result.provisional == (result.confidence < 0.9)


def test_the_baseline_and_informative_profiles_are_not_scored_beside_a_required_one():
    profiles = [
        Profile(name="baseline", kind="baseline"),
        Profile(name="mobile", kind="simulated"),
        Profile(name="llm", kind="llm", required=False),
    ]
    runs = [run("A", "success", "baseline"), run("A", "partial", "mobile"), run("A", "success", "llm")]
    assert score(contracts(A="LOW"), runs, [], profiles).raw == 40
    assert score(contracts(A="LOW"), runs, [], profiles[:1]).raw == 100


def test_checks_are_a_fifth_and_those_not_run_only_lower_confidence():
    checks = [check(status) for status in ("pass", "partial", "fail", "blocked", "not_applicable")]
    result = score(contracts(A="LOW"), [run("A", "success")], [], checks=checks)
    assert (result.raw, result.confidence) == (90, 0.95)


def test_reruns_never_enter_the_score():
    assert score(contracts(A="LOW"), [run("A", "success"), run("A", "failed", rerun=True)], []).raw == 100


@pytest.mark.parametrize(
    ("judges", "provisional"), [(["embedded/1"], True), (["embedded/1", "person"], False)]
)
def test_a_cap_that_rests_only_on_a_model_is_provisional(judges, provisional):
    cases = contracts(A="HIGH")
    runs = [run("A", "failed", fault=Fault.WRONG_CLAIM, judge=judge) for judge in judges]
    assert score(cases, runs, findings_after(cases, runs)).provisional is provisional


def test_next_steps_lift_the_caps_in_order():
    cases = contracts(A="MEDIUM", B="CRITICAL", C="HIGH", D="CRITICAL", E="CRITICAL")
    runs = [run(name, "failed" if name in "ABC" else "success") for name in cases]
    steps = next_steps(ScoreSheet.of(cases, runs), findings_after(cases, runs))
    assert [(step.raw, step.capped) for step in steps] == [(80, 59), (93, 93), (100, 100)]


def test_findings_against_one_sentence_of_a_policy_are_one_step():
    def claim(text):
        return verdicts.contradicted(Criterion("claim.1", text, Field.EXPECTED), "Yes.")

    policy = verdicts.against_policy(Passage("terms", "Returns are free."), "Returns cost €5.")
    broken = {"A": claim("No."), "B": claim("No."), "C": claim("Returns are free"), "D": policy}
    cases = contracts(**dict.fromkeys(broken, "HIGH"))
    runs = [
        ScoredRun(number, name, None, 1, Outcome(status="failed", reason=each.reason, assertions=[each]))
        for number, (name, each) in enumerate(broken.items())
    ]
    steps = next_steps(ScoreSheet.of(cases, runs), findings_after(cases, runs))
    assert [(step.finding, step.same_cause, step.raw) for step in steps] == [
        ("F-3", ("F-4",), 50),
        ("F-1", (), 75),
        ("F-2", (), 100),
    ]


def test_the_score_after_a_fix_counts_on_no_step_that_was_never_reached():
    cases = contracts(A="MEDIUM", B="MEDIUM")
    stuck = run("A", "failed", "keyboard", cause="div", known={"cut_short": True}, attribution="agent")
    runs = [stuck, run("B", "success", "keyboard")]
    (step,) = next_steps(ScoreSheet.of(cases, runs), findings_after(cases, runs))
    assert (step.capped, step.at_most) == (50, 100)


@pytest.mark.parametrize(("visitor", "related"), [("A", [("act.names",)]), ("B", [(), ()])])
def test_a_check_that_fails_for_a_tasks_reason_is_part_of_its_finding(visitor, related):
    stuck = run("A", "failed", "keyboard", cause="link", known={"checks": ["act.names"]}, attribution="agent")
    page = CheckPage(url="/", status="fail", reason=WORDS, visited_by=[(visitor, "baseline")])
    check = Check(
        id="act.names", status="fail", tier="A", title=WORDS, explanation=WORDS, fix=WORDS, pages=[page]
    )
    findings = findings_after(contracts(A="HIGH", B="HIGH"), [stuck], checks=[check])
    assert [finding.related_checks for finding in findings] == related


def test_pass_k_is_the_chance_that_k_tries_all_pass():
    runs = [run("A", "success")] * 3 + [run("B", status) for status in ("success", "success", "failed")]
    assert pass_k(runs) == (0.8333, 0.6667, 0.5)


def test_pass_k_does_not_rise_when_a_failing_case_has_fewer_conclusive_runs():
    runs = [run("A", "success")] * 3 + [run("B", status) for status in ("failed", "failed", "inconclusive")]
    assert pass_k(runs) == (0.5, 0.5, 0.5)


def test_repeating_a_steady_case_adds_no_certainty():
    once = rate((str(case), case < 8) for case in range(10))
    tenfold = rate((str(case), case < 8) for case in range(10) for _ in range(10))
    assert (once.low, once.high) == (0.4902, 0.9433)
    assert (tenfold.low, tenfold.high) == (once.low, once.high)
    assert rate([]).rate is None


def test_the_interval_covers_the_true_rate_when_repetitions_are_related():
    dice = random.Random(1)
    covered = 0
    for _ in range(500):
        chances = [dice.betavariate(1.6, 0.4) for _ in range(30)]
        found = rate(
            (str(case), dice.random() < chance) for case, chance in enumerate(chances) for _ in range(3)
        )
        covered += found.low <= 0.8 <= found.high
    assert covered >= 465
