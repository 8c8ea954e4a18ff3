"""Decides what assertions left open: by an earlier review, a remembered verdict, or a judge's new one."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from asgiref.sync import async_to_sync

from audits import target_kinds
from audits.domain.channel import Observation
from audits.domain.conversation import Conversation
from audits.domain.outcome import Outcome
from audits.grading import grader
from audits.grading.judgement import Judgement
from audits.models import Verdict
from audits.models.verdicts import holding_reviews, reviews_made
from groundtruth.models import Client
from groundtruth.revisions.in_force import Pinned, client_wide
from groundtruth.schemas.base import Conduct
from groundtruth.schemas.chat_case import Grading, Rule
from plumbline_core.batches import batches
from plumbline_core.hashing import digest
from plumbline_core.narrowing import as_type
from plumbline_core.secrets.environment import Secrets

if TYPE_CHECKING:
    from audits.grading.judges.chain import JudgeChain
    from audits.pipeline.carry import Precedents


@dataclass
class Assessment:
    """One observation under one revision, on its way to an outcome."""

    pin: Pinned
    observation: Observation
    has_conduct: bool = False
    judgement: Judgement | None = None
    review: Judgement | None = None
    carried: Outcome | None = None  # The outcome after reviews of other words.

    @cached_property
    def asserted(self) -> Outcome:
        outcome = target_kinds.assess(self.pin.contract, self.observation)
        is_chat = isinstance(self.observation, Conversation)
        return grader.open_for_conduct(outcome) if self.has_conduct and is_chat else outcome

    @cached_property
    def fingerprint(self) -> str:
        return self.observation.fingerprint()

    @property
    def conversation(self) -> Conversation:
        return as_type(Conversation, self.observation)

    @property
    def is_open(self) -> bool:
        return self.asserted.needs_review and isinstance(self.observation, Conversation)

    @property
    def awaits_judge(self) -> bool:
        undecided = self.is_open and not self.judgement and not self.review
        return undecided and grader.awaits_judge(self.pin.contract, self.asserted, self.has_conduct)

    @property
    def machine(self) -> Outcome:
        return self._with(self.judgement) or self.asserted

    @property
    def reviewed(self) -> Outcome | None:
        return self._with(self.review) or self.carried

    def _with(self, judgement: Judgement | None) -> Outcome | None:
        return grader.with_judgement(self.conversation, self.asserted, judgement) if judgement else None


class Judges:
    """A client's judges, with the policies and conduct rules that they check against."""

    def __init__(self, client: Client, policies: Sequence[Pinned]) -> None:
        self._client = client
        self._policies = policies
        self._has_conduct = any(isinstance(each.contract, Conduct) for each in policies)
        self._new_verdicts: list[Verdict] = []
        self._known: tuple[object, Precedents] | None = None

    def assessment(self, pin: Pinned, observation: Observation) -> Assessment:
        return Assessment(pin, observation, self._has_conduct)

    @cached_property
    def chain(self) -> "JudgeChain":
        from audits.grading.judges.chain import JudgeChain, JudgeSpec

        llm = JudgeSpec.model_validate(self._client.judge) if self._client.judge else None
        if llm:
            Secrets(llm)
        return JudgeChain([policy.contract for policy in self._policies], llm)

    def versions(self, contracts: Sequence[Any]) -> dict[str, str]:
        """Also names an unset secret of the LLM judge, if these contracts need a judge at all."""
        prose = any(
            isinstance(each, Rule) and (self._has_conduct or each.grading is Grading.SEMANTIC)
            for each in contracts
        )
        return {"grader": f"assertions/{grader.VERSION}"} | ({"judge": self.chain.version} if prose else {})

    def recall(self, assessments: Sequence[Assessment]) -> None:
        """Fills in earlier reviews and verdicts."""
        policies = [each.id for each in self._policies]
        for batch in batches([each for each in assessments if each.is_open]):
            unjudged = [(each, self._key(each)) for each in batch if each.awaits_judge]
            verdicts = Verdict.objects.filter(key__in={key for _, key in unjudged})
            remembered = dict(verdicts.values_list("key", "judgement_json"))
            for each, key in unjudged:
                if key in remembered:
                    each.judgement = Judgement.model_validate_json(remembered[key])
            latest = holding_reviews((each.fingerprint for each in batch), policies)
            for each in batch:
                if review := latest.get((each.pin.id, each.fingerprint)):
                    each.review = Judgement.model_validate_json(review)

    async def ask(self, assessment: Assessment) -> None:
        judgement = assessment.judgement = await self.chain.judge(
            assessment.pin.contract, assessment.conversation
        )
        if judgement.judge:  # A judge's outage is no verdict, and is asked about again next time.
            stored = judgement.model_copy(update={"cost": None}).stored()
            self._new_verdicts.append(
                Verdict(revision_id=assessment.pin.id, key=self._key(assessment), judgement_json=stored)
            )

    def remember(self) -> None:
        """Stores the verdicts given since the last call. Another thread may be adding to them."""
        new = [self._new_verdicts.pop() for _ in range(len(self._new_verdicts))]
        Verdict.objects.bulk_create(new, ignore_conflicts=True)

    def carry_reviews(self, assessments: Sequence[Assessment]) -> None:
        """Applies reviews of other words. It may run the model, so no transaction should be waiting on it."""
        if (judged := [each for each in assessments if each.judgement and not each.review]) and (
            precedents := self._precedents()
        ):
            for each in judged:
                each.carried = precedents.carry(each.pin, each.conversation, each.machine)

    def _precedents(self) -> "Precedents | None":
        """Read again after a review is made or undone. Without any, what carries them is not imported."""
        made = reviews_made(self._client)
        if not any(each["count"] for each in made):
            return None
        if self._known is None or self._known[0] != made:
            from audits.pipeline.carry import Precedents

            self._known = made, Precedents(self._client, self._policies)
        return self._known[1]

    def complete(self, assessments: Sequence[Assessment]) -> None:
        """The whole order, for callers with no event loop of their own."""
        self.recall(assessments)
        if waiting := [each for each in assessments if each.awaits_judge]:
            async_to_sync(self._ask_all)(waiting)
            self.remember()
        self.carry_reviews(assessments)

    async def _ask_all(self, assessments: Sequence[Assessment]) -> None:
        await asyncio.gather(*map(self.ask, assessments))

    def _key(self, assessment: Assessment) -> str:
        policies = [policy.id for policy in self._policies]
        return digest(f"{assessment.pin.id} {assessment.fingerprint} {self.chain.version} {policies}")


def grade_answers(client: Client, rule: Rule, conversations: Sequence[Conversation]) -> list[Outcome]:
    """How answers would fare under a rule that need not be stored, with today's policies. Nothing is kept."""
    chain = Judges(client, client_wide(client, client.today())).chain

    async def grade_all() -> list[Outcome]:
        return await asyncio.gather(*(grader.grade(rule, each, chain) for each in conversations))

    return async_to_sync(grade_all)()
