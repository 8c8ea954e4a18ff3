"""Tries scenarios once with the baseline, behind the stop gate. Nothing is approved or stored."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date

from audits.domain.outcome import Outcome
from audits.domain.visit import Assessed, Visit
from audits.web.channel import WebChannel
from audits.web.profiles.registry import read_profile
from audits.web.profiles.scripted import BASELINE
from audits.web.spec import WebsiteSpec
from audits.web.verdict.assertions import past_the_gate
from audits.web.verdict.assess import assess
from audits.web.verdict.attribution import attribute
from groundtruth.schemas.conditions import Condition
from groundtruth.schemas.scenario import Scenario
from plumbline_core.narrowing import as_type


@dataclass(frozen=True)
class Trial:
    scenario: Scenario
    visit: Visit
    outcome: Outcome

    @property
    def passed(self) -> bool:
        return self.outcome.status.passed

    @property
    def refused_writes(self) -> list[str]:
        """The `allow` line of each write that the gate refused, in the order in which they were met."""
        return list(dict.fromkeys(request.allow for request in self.visit.requests if request.allow))

    @property
    def past_the_gate(self) -> list[Condition]:
        return past_the_gate(self.scenario, self.visit)


class TrialRunner:
    def __init__(self, channel: WebChannel) -> None:
        self._channel = channel

    async def run(self, scenario: Scenario) -> Trial:
        # A channel remembers a scenario that missed its gate, and this may be the corrected one.
        channel = WebChannel(self._channel.spec, [scenario], date.today())
        channel.pool = self._channel.pool
        [attempt] = channel.plan(scenario, 1)
        visit = as_type(Visit, (await channel.observe(attempt, surveys=False)).observation)
        run = Assessed(channel.profiles[0], visit, assess(scenario, visit))
        [outcome] = attribute(scenario, [run], passed_before=False)
        return Trial(scenario, visit, outcome)


@asynccontextmanager
async def trial_runner(site: WebsiteSpec, scenarios: Sequence[Scenario]) -> AsyncIterator[TrialRunner]:
    """One browser for any number of trials. `scenarios` are checked before it starts."""
    alone = site.model_copy(update={"profiles": (read_profile(BASELINE),), "video": False})
    channel = WebChannel(alone, scenarios, date.today())
    async with channel.opened(1):
        yield TrialRunner(channel)
