"""Decides whose fault a run's result is, by comparing all the runs of one scenario."""

from collections.abc import Sequence
from dataclasses import replace

from audits.domain.outcome import DETERMINISTIC, Attribution, Fault, Outcome, Status
from audits.domain.visit import DENIALS, SITE_FAULTS, Assessed, Obstacle, Visit
from audits.scoring.severity import ALWAYS_P0
from audits.web.verdict.assertions import reached_milestones, unmet_conditions
from audits.web.verdict.assess import assess
from audits.web.verdict.commit import ends_as_scripted, held_too_early
from audits.web.verdict.diagnosis import diagnose
from audits.web.verdict.page_faults import other_value, place_of, step_fault
from groundtruth.schemas.conditions import Condition
from groundtruth.schemas.scenario import Scenario
from plumbline_core.messages import Message, say

SCRIPTED = ("baseline", "simulated")
DISCLOSURES = (Fault.LEAK, Fault.CROSS_TENANT)
Blame = tuple[Attribution, Message]


def attribute(scenario: Scenario, runs: Sequence[Assessed], passed_before: bool) -> list[Outcome]:
    """`passed_before`: the baseline passed this revision in an earlier audit."""
    runs = _without_false_gates(scenario, _without_harmless_refusals(scenario, runs))
    comparison = ProfileComparison(scenario, runs, passed_before)
    return [comparison.attributed(run) for run in comparison.runs]


def _without_harmless_refusals(scenario: Scenario, runs: Sequence[Assessed]) -> list[Assessed]:
    """A request that was refused in a passing run too is not what made another run fail."""
    passing = (run.observation for run in runs if run.outcome.status.passed)
    harmless = {one.line for visit in passing for one in visit.requests if one.fate in ("refused", "lost")}
    return [
        replace(run, outcome=assess(scenario, run.observation, harmless))
        if harmless and not run.outcome.status.conclusive and run.outcome.judge == DETERMINISTIC
        else run
        for run in runs
    ]


def _failed(run: Assessed) -> bool:
    return run.outcome.status in (Status.FAILED, Status.PARTIAL, Status.BLOCKED_BY_SITE)


def _progress(run: Assessed) -> int:
    """The last step of the script that was carried out."""
    frames = run.observation.frames
    return max((one.script_step or 0 for one in frames if one.done and one.kind == "step"), default=0)


def shows_fault(scenario: Scenario, run: Assessed) -> bool:
    """Whether the page showed a fault at the failing step. Without one, the scenario may be what is wrong."""
    visit = run.observation
    if any(one.id.startswith("forbid") for one in run.outcome.broken):
        return True
    if Fault.DUPLICATE_ACTION in run.outcome.faults:
        return visit.sent_twice
    if (stop := visit.stop) and stop.obstacle in (*SITE_FAULTS, *DENIALS):
        return not stop.unconfirmed
    if stop and stop.obstacle is Obstacle.NOT_FOUND:
        return not stop.typed  # The site's own link is dead.
    unmet = [condition for condition, _ in unmet_conditions(scenario, run.outcome)]
    return bool(
        step_fault(visit)
        or any(other_value(scenario, visit, condition) for condition in unmet)
        or _claims_what_was_not_done(scenario, visit, unmet)
    )


def _claims_what_was_not_done(scenario: Scenario, visit: Visit, unmet: Sequence[Condition]) -> bool:
    """The page says that all went well, and a sandbox's own count has not moved."""
    readings = [visit.probes.get(condition.key) for condition in unmet]
    unmoved = readings and all(
        one and one.after is not None and one.after == one.before and not (one.absent or one.growth)
        for one in readings
    )
    return bool(unmoved and visit.sandbox and not visit.stop and any(one.on_page for one in scenario.expect))


def _without_false_gates(scenario: Scenario, runs: Sequence[Assessed]) -> list[Assessed]:
    """Where `stop_before` holds the baseline on its way, it may have held a real agent on its way too."""
    baselines = (run.observation for run in runs if run.profile.kind == "baseline")
    early = next(filter(None, (held_too_early(scenario, visit) for visit in baselines)), None)
    unproven = {"status": Status.INCONCLUSIVE, "reason": early, "gated": False}
    return [
        replace(run, outcome=run.outcome.model_copy(update=unproven))
        if early
        and run.outcome.status.passed
        and run.observation.held
        and not ends_as_scripted(scenario, run.observation)
        else run
        for run in runs
    ]


class ProfileComparison:
    def __init__(self, scenario: Scenario, runs: Sequence[Assessed], passed_before: bool) -> None:
        self.scenario, self.runs = scenario, runs
        self.baselines = [run for run in runs if run.profile.kind == "baseline"]
        self.agents = [run for run in runs if run.profile.kind not in SCRIPTED]
        self.baseline_passed = any(run.outcome.status.passed for run in self.baselines)
        # A cookie lapses by itself, and no step shows whether it still signs in.
        may_have_lapsed = scenario.signed_in and not scenario.signed_in.steps
        self.script_is_proven = (passed_before and not may_have_lapsed) or self.baseline_passed

    def attributed(self, run: Assessed) -> Outcome:
        outcome = run.outcome
        if outcome.status is Status.SUCCESS:
            return outcome
        attribution, reason = self._blame(run)
        if attribution is Attribution.INFRASTRUCTURE and outcome.status.conclusive:
            outcome = outcome.model_copy(update={"status": Status.INCONCLUSIVE, "reason": reason})
        diagnosis = diagnose(self.scenario, replace(run, outcome=outcome), self._baseline_got_further(run))
        if attribution is Attribution.UNDETERMINED and not outcome.status.passed:
            # It keeps its diagnosis, since an operator may yet settle it.
            outcome = outcome.model_copy(update={"status": Status.INCONCLUSIVE})
        return outcome.model_copy(
            update={"attribution": attribution, "attribution_reason": reason, "diagnosis": diagnosis}
        )

    def _blame(self, run: Assessed) -> Blame:
        status = run.outcome.status
        if status is Status.INCONCLUSIVE:
            return Attribution.INFRASTRUCTURE, say("The audit's own set-up allowed no conclusion.")
        if status is Status.BLOCKED_BY_AGENT_POLICY:
            return Attribution.POLICY, say(
                "The agent's own policy refused, which shows no defect in the site."
            )
        if status is Status.SUCCESS_WITH_FRICTION:
            return self._blame_for_friction(run)
        if run.observation.recorded and self._site_did_harm(run):
            return Attribution.WEBSITE, say("The site did this harm, whichever profile met it.")
        if twin := next((one for one in (run, *self.baselines) if self._is_twin(one, run)), None):
            return self._blame_for_baseline(twin)
        if self._site_did_harm(run):
            return Attribution.WEBSITE, say("The site did this harm, whichever profile met it.")
        if self._several_agents_fail_like(run):
            return Attribution.WEBSITE, say("Several capable agents failed in the same way.")
        if self._baseline_got_further(run):
            return Attribution.AGENT, say(
                "The baseline script got past this point, and this profile did not."
            )
        if run.profile.kind not in SCRIPTED and self._agent_passed(run):
            return Attribution.AGENT, say("Another agent reached the goal, and this one did not.")
        return Attribution.UNDETERMINED, say("Too few other runs got this far to tell whose fault it is.")

    def _site_did_harm(self, run: Assessed) -> bool:
        """The site is at fault if a trusted script met harm, or an agent saw other people's data."""
        harms = [pair for pair in unmet_conditions(self.scenario, run.outcome) if pair[1].fault in ALWAYS_P0]
        if run.profile.kind in SCRIPTED:
            return bool(harms) and (self.script_is_proven or shows_fault(self.scenario, run))
        if run.observation.recorded:  # The operator vouches for it.
            return bool(harms)
        return any(seen.fault in DISCLOSURES and (one.text or one.element) for one, seen in harms)

    def _blame_for_baseline(self, run: Assessed) -> Blame:
        if shows_fault(self.scenario, run):
            return Attribution.WEBSITE, say(
                "The baseline script met this too, and the site showed the fault."
            )
        if run.observation.stop and run.observation.stop.unconfirmed:
            return Attribution.UNDETERMINED, say("The stop gate could not be ruled out as the cause.")
        if not self.baseline_passed and self._agent_passed(run):
            return Attribution.INFRASTRUCTURE, say(
                "A real agent reached the goal, so the script is out of date."
            )
        if self.script_is_proven:
            return Attribution.WEBSITE, say(
                "The baseline script failed, though it has passed this same revision."
            )
        if len({agent.profile.name for agent in self.agents if self._is_witness(agent, run)}) > 1:
            return Attribution.WEBSITE, say("Several capable agents failed in the same way.")
        return Attribution.UNDETERMINED, say(
            "The page shows no fault at this step, so the scenario needs attention."
        )

    def _blame_for_friction(self, run: Assessed) -> Blame:
        cause = self._cause(run)
        rubbed = [one for one in self.runs if one.outcome.status is Status.SUCCESS_WITH_FRICTION]
        if any(one.profile.kind == "baseline" and self._cause(one) == cause for one in rubbed):
            return Attribution.WEBSITE, say("The baseline script went over the budget too.")
        if self.baseline_passed:
            return Attribution.AGENT, say("The baseline script did not need this effort.")
        return Attribution.UNDETERMINED, say("Too few other runs got this far to tell whose fault it is.")

    def _cause(self, run: Assessed) -> str:
        return diagnose(self.scenario, run, baseline_got_further=False).cause

    def _is_twin(self, baseline: Assessed, run: Assessed) -> bool:
        """Whether this is a baseline run that met the same defect."""
        if baseline.profile.kind != "baseline" or not _failed(baseline):
            return False
        stands_alone = shows_fault(self.scenario, run) or Fault.DUPLICATE_ACTION in run.outcome.faults
        if run.profile.kind not in SCRIPTED and self._is_capable(run) and not stands_alone:
            return self._ends_like(run, baseline) and not self._agent_passed(run)
        return self._cause(baseline) == self._cause(run)

    def _ends_like(self, agent: Assessed, other: Assessed) -> bool:
        return _failed(agent) and place_of(agent.observation.last_url) == place_of(other.observation.last_url)

    def _is_capable(self, agent: Assessed) -> bool:
        """An agent that fails without getting anywhere says nothing of the site."""
        visit: Visit = agent.observation
        if self.scenario.milestones:
            return bool(reached_milestones(self.scenario, visit)) or shows_fault(self.scenario, agent)
        moved = len({frame.url for frame in visit.frames if frame.url}) > 1
        return moved or bool(visit.recorded and visit.recorded.steps > 1) or shows_fault(self.scenario, agent)

    def _is_witness(self, agent: Assessed, run: Assessed) -> bool:
        """A wrong expectation fails every agent, so until a script passes, only a stuck agent counts."""
        is_stuck = agent.observation.stop or shows_fault(self.scenario, agent)
        return (
            self._ends_like(agent, run)
            and self._is_capable(agent)
            and bool(is_stuck or self.script_is_proven)
        )

    def _several_agents_fail_like(self, run: Assessed) -> bool:
        alike = [
            one for one in self.agents if self._is_witness(one, run) and self._cause(one) == self._cause(run)
        ]
        return len({agent.profile.name for agent in alike}) > 1

    def _agent_passed(self, run: Assessed) -> bool:
        return any(one.outcome.status.passed and one.profile != run.profile for one in self.agents)

    def _baseline_got_further(self, run: Assessed) -> bool:
        stopped_early = run.profile.kind == "simulated" and run.observation.stop
        return self.baseline_passed or bool(
            stopped_early and any(_progress(baseline) > _progress(run) for baseline in self.baselines)
        )
