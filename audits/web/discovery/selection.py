"""Tries a task's drafts, and keeps the first that passes as it is written."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from audits.web.discovery.crawl import SitePages
from audits.web.discovery.drafts import Fields, NotOffered, Task
from audits.web.spec import WebsiteSpec, secrets_named
from audits.web.trial import Trial, TrialRunner, trial_runner
from groundtruth.schemas.scenario import Scenario
from plumbline_core.errors import explain
from plumbline_core.messages import Message, say, verbatim

NO_REASON = verbatim("")


@dataclass(frozen=True)
class Selection:
    scenario: Fields | None = None  # As a client file has it.
    tried: Scenario | None = None
    why_not: Message = NO_REASON


async def selections(
    tasks: Sequence[Task], site: SitePages, spec: WebsiteSpec, common: Fields
) -> AsyncIterator[tuple[Task, Selection]]:
    async with trial_runner(spec, []) as runner:
        for task in tasks:
            yield task, await select(task, site, common, runner)


async def select(task: Task, site: SitePages, common: Fields, runner: TrialRunner) -> Selection:
    """`common` has the keys that all the site's scenarios share."""
    try:
        drafts = [{"id": task.id, **common, "severity": task.severity} | one for one in task.drafts(site)]
    except NotOffered as absent:
        return Selection(why_not=absent.reason)
    reasons = []
    for draft in drafts:
        try:
            scenario = Scenario.model_validate(draft | {"platform": site.platform})
        except ValidationError as error:
            reasons.append(say("The draft is not valid: {detail}", detail=" ".join(explain(error, ""))))
            continue
        if secrets_named(scenario):
            return Selection(why_not=say("The page's text names one of Plumbline's secrets."))
        trial = await runner.run(scenario)
        if not trial.passed and (lines := _sent_by_script(trial)):
            draft["stop_before"] = lines
            trial = await runner.run(Scenario.model_validate(draft | {"platform": site.platform}))
        if trial.passed:
            return Selection(draft, trial.scenario)
        reasons.append(say("Its trial did not pass. {reason}", reason=trial.outcome.reason))
    return Selection(why_not=reasons[0])


def _sent_by_script(trial: Trial) -> list[str]:
    """A script may send a form to another address than the form names. Holding that instead is safe."""
    visit = trial.visit
    if not trial.scenario.expects_gate or visit.held:
        return []
    lines = {one.allow for one in visit.requests if one.allow and one.may_commit and not one.beacon}
    return list(lines) if len(lines) == 1 else []
