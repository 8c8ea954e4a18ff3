"""Makes an audit's runs. Observing, storing and judging overlap, and none waits for another."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence

from asgiref.sync import sync_to_async

from audits.domain.channel import HALTED, Attempt
from audits.pipeline.judge import Assessment
from audits.pipeline.outage_watch import ENDED_BY_OUTAGE, OutageWatch
from audits.pipeline.plan import Plan
from audits.pipeline.run_store import PendingRun, RunStore
from plumbline_core.messages import say

# Runs that end within this time of each other share a transaction.
GATHERING_SECONDS = 0.05
# Observing pauses when this many runs are still to be stored, which bounds memory and what a crash can lose.
MOST_UNSTORED = 500
MOST_BEING_JUDGED = 256

INTERRUPTED = say(
    "The audit was interrupted during this run. It may have acted, so it was not started again."
)


class Execution:
    def __init__(self, plan: Plan, run_store: RunStore, on_stored: Callable[[], None] = lambda: None) -> None:
        self.plan = plan
        self.run_store = run_store
        self.being_judged = 0
        self._on_stored = on_stored
        self._halting = False
        self._outage = OutageWatch()
        self._unstored: list[PendingRun] = []
        self._storing = asyncio.Lock()
        self._judging = asyncio.Semaphore(MOST_BEING_JUDGED)

    async def complete(self, cases: Collection[str] | None = None) -> None:
        """Does what is left of the plan, or of these cases: by now another process may have done some."""
        pins = self.plan.in_force if cases is None else {case: self.plan.in_force[case] for case in cases}
        only = {} if cases is None else {"revision__in": [pin.id for pin in pins.values()]}
        await sync_to_async(self.run_store.load)(**only)
        unjudged = await sync_to_async(self.run_store.pending_runs)(pins, needs_review=True, judge="", **only)
        attempts = [
            each
            for each in self.plan.attempts
            if each.contract.id in pins
            and (each.contract.id, each.profile, each.repetition) not in self.run_store.runs
        ]
        await self.perform(
            attempts, unjudged=[each for each in unjudged if each.assessment and each.assessment.awaits_judge]
        )

    async def perform(
        self, attempts: Sequence[Attempt], *, rerun: bool = False, unjudged: Sequence[PendingRun] = ()
    ) -> None:
        """Returns when every attempt, and every run in `unjudged`, is judged and stored."""
        self._unstored += unjudged
        await self._recall_baselines({attempt.contract.id for attempt in attempts if attempt.profile})
        queue = iter(attempts)
        try:
            async with asyncio.TaskGroup() as self._group:
                if unjudged:
                    self._group.create_task(self._store_soon())
                for _ in range(min(self.plan.audit.options_json["concurrency"], len(attempts))):
                    self._group.create_task(self._work(queue, rerun))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        except asyncio.CancelledError:
            await self._store()
            raise

    async def _recall_baselines(self, cases: Collection[str]) -> None:
        """Another process may have made them, or this one before it was interrupted."""
        if pins := {case: self.plan.in_force[case] for case in cases}:
            only = {"profile": "baseline", "rerun": False, "revision__in": [pin.id for pin in pins.values()]}
            runs = await sync_to_async(self.run_store.pending_runs)(pins, **only)
            self.plan.channel.recall(
                [(one.attempt, one.assessment.observation) for one in runs if one.assessment]
            )

    async def _work(self, queue: Iterator[Attempt], rerun: bool) -> None:
        channel = self.plan.channel
        for attempt in queue:
            pin = self.plan.in_force[attempt.contract.id]
            if self._outage.is_down and channel.repeatable and not self._halted:
                await sync_to_async(self.run_store.halt)(ENDED_BY_OUTAGE)
            if not self._halted and channel.may_act(attempt):
                # Stored before anything is sent, so that after a crash the attempt is not made twice.
                self._unstored.append(PendingRun(pin, attempt, rerun, not_made=INTERRUPTED))
                await self._store_and_judge()
            if self._halted:
                await self._arrive(PendingRun(pin, attempt, rerun, not_made=HALTED))
                continue
            observed = await channel.observe(attempt)
            assessment = self.plan.judges.assessment(pin, observed.observation)
            self._halting |= assessment.asserted.halts
            self._outage.note(pin.contract.id, assessment.asserted)
            await self._arrive(PendingRun(pin, attempt, rerun, assessment, observed.attachments))

    async def _judge(self, pending: PendingRun, assessment: Assessment) -> None:
        self.being_judged += 1
        async with self._judging:
            await self.plan.judges.ask(assessment)
        self.being_judged -= 1
        await self._arrive(pending)

    async def _arrive(self, pending: PendingRun) -> None:
        self._unstored.append(pending)
        if len(self._unstored) == 1:
            self._group.create_task(self._store_soon())
        elif len(self._unstored) >= MOST_UNSTORED:
            await self._store_and_judge()

    async def _store_soon(self) -> None:
        await asyncio.sleep(GATHERING_SECONDS)
        await self._store_and_judge()

    async def _store_and_judge(self) -> None:
        """An answer is stored before it is judged, so a slow judge never puts it at risk."""
        for pending in await self._store():
            if pending.assessment and pending.assessment.awaits_judge:
                self._group.create_task(self._judge(pending, pending.assessment))

    async def _store(self) -> list[PendingRun]:
        async with self._storing:
            batch, self._unstored = self._unstored, []
            if batch:
                writing = asyncio.ensure_future(sync_to_async(self.run_store.store)(batch))
                # If we are cancelled because a write failed, this one's failure must not be printed as well.
                writing.add_done_callback(lambda done: done.cancelled() or done.exception())
                await asyncio.shield(writing)
                self._on_stored()
            return batch

    @property
    def _halted(self) -> bool:
        """Our own run halts the audit at once. Another worker's halt is seen when we next store a run."""
        return self._halting or self.plan.audit.halted is not None
