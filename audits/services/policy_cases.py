"""Drafts test cases from a client's policy, and keeps them in line with it. Nothing here approves."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from asgiref.sync import async_to_sync
from django.db import transaction
from django.utils.translation import gettext as _

from audits.domain.llm import ModelSpec
from audits.drafting.coverage import PassageCoverage, PassageFinder, counted, coverage_of
from audits.drafting.draft import MOST_DRAFTS, CaseDraft
from audits.drafting.keyless import keyless_drafts
from audits.drafting.passages import passages_of
from audits.drafting.policy_changes import Disagreement, disagreements
from audits.drafting.questions import phrasebook
from groundtruth.models import Case, Client, Event, Revision
from groundtruth.revisions.actor import Actor
from groundtruth.revisions.drafts import draft, lock
from groundtruth.schemas.base import Policy
from groundtruth.schemas.chat_case import ChatCase
from plumbline_core.errors import InputError


@dataclass(frozen=True)
class Drafted:
    cases: list[ChatCase]
    by_llm: int


def policy_named(client: Client, key: str) -> Case:
    policies = {each.key: each for each in client.cases.filter(kind=Case.Kind.POLICY)}
    if key not in policies:
        known = f"Its policies are {', '.join(policies)}." if policies else "Add one with `add_policy`."
        raise InputError(f"{client.slug} has no policy “{key}”. {known}")
    return policies[key]


class PolicyCases:
    """A policy's newest text beside the newest text of each test case, drafts included."""

    def __init__(self, case: Case) -> None:
        self.case, self.client = case, case.client
        self.revision = case.working_revision()
        self.policy: Policy = self.revision.contract

    @cached_property
    def _working(self) -> list[Revision]:
        revisions = Revision.objects.filter(case__client=self.client, case__kind=Case.Kind.CHAT)
        return list(revisions.working(self.client.today()).select_related("case").order_by("case_id"))

    @cached_property
    def revisions(self) -> dict[str, Revision]:
        """Without the cases that were dropped or retired."""
        return {
            each.case.key: each
            for each in self._working
            if each.status not in Revision.DROPPED and not each.retires
        }

    @cached_property
    def coverage(self) -> list[PassageCoverage]:
        rows = coverage_of(self.policy.text, (each.contract for each in self.revisions.values()))
        return counted(rows)

    @cached_property
    def disagreements(self) -> list[Disagreement]:
        revisions = self.case.revisions.exclude(pk=self.revision.pk).order_by("-number")
        edits = Event.objects.filter(revision__case=self.case).exclude(replaced="").reverse()
        contents = [*edits.values_list("replaced", flat=True), *revisions.values_list("content", flat=True)]
        texts = list(dict.fromkeys(self.case.read(each).text for each in contents))
        cases = [each.contract for each in self.revisions.values()] if texts else []
        return disagreements(self.policy.text, texts, cases)

    def may_revise(self, found: Disagreement) -> bool:
        """A change that someone has drafted for another day, or sent for approval, is theirs to mend."""
        revision = self.revisions[found.case.id]
        is_free = not revision.is_pending or (
            revision.status == Revision.Status.DRAFT
            and (revision.number == 1 or revision.effective_from == self.policy.effective_from)
        )
        return bool(found.revised) and is_free and not found.case.effective_until

    def draft_cases(self, actor: Actor, *, use_llm: bool = True) -> Drafted:
        """For the passages that no case tests. What an owner has dropped is not drafted again."""
        if self.revision.retires or self.revision.status in Revision.DROPPED:
            raise InputError(_("This policy has been retired or dropped."))
        passages = passages_of(self.policy.text)
        finder = PassageFinder(passages)
        cited = (each.contract for each in self._working if each.contract.policy_passages)
        taken = {passage for case in cited for passage in finder.behind(case)}
        taken |= {row.passage for row in self.coverage if row.is_tested}
        revised = " ".join(each.now for each in self.disagreements)
        wanted = [each for each in passages if each not in taken and each.quote not in revised]
        by_llm: list[CaseDraft] = []
        if use_llm and self.client.judge and wanted:
            from audits.drafting.llm import llm_drafts

            by_llm = async_to_sync(llm_drafts)(
                ModelSpec.model_validate(self.client.judge), wanted[: 2 * MOST_DRAFTS]
            )
        if not by_llm and wanted and not any(phrasebook(each.language) for each in passages):
            message = _("A policy in this language (%(code)s) needs an LLM judge that answers.")
            raise InputError(message % {"code": passages[0].language})
        done = {quote for each in by_llm for quote in each.policy_passages}
        drafts = by_llm + keyless_drafts(passages, {each for each in wanted if each.quote not in done})
        return Drafted(self._store(drafts, actor), min(len(by_llm), MOST_DRAFTS))

    @transaction.atomic
    def _store(self, drafts: list[CaseDraft], actor: Actor) -> list[ChatCase]:
        lock(self.client)
        # Someone else may have drafted the same while the model was at work.
        known = [each.contract for each in PolicyCases(self.case)._working]
        asked = {(each.prompt, each.policy_passages) for each in known}
        cited = {each.policy_passages for each in known} - {
            each.contract.policy_passages for each in self._working
        }
        fresh = [
            each
            for each in drafts
            if (each.prompt, each.policy_passages) not in asked and each.policy_passages not in cited
        ]
        keys = {key.casefold() for key in self.client.cases.values_list("key", flat=True)}
        prefix = re.sub(r"\W+", "-", self.policy.id)[:60].upper()
        free_ids = (key for number in count(1) if (key := f"{prefix}-{number}").casefold() not in keys)
        shared = {"source_owner": self.client.name, "effective_from": self.policy.effective_from}
        cases = [ChatCase(id=next(free_ids), **dict(each), **shared) for each in fresh[:MOST_DRAFTS]]
        draft(self.client, cases, actor)
        return cases


@dataclass(frozen=True)
class Followed:
    revised: list[str]
    left: list[str]  # These disagree with the policy too, and need a person.

    def lines(self) -> list[str]:
        sentences = (
            (_("These test cases disagreed with the policy, and have new drafts: %(ids)s."), self.revised),
            (_("These test cases rest on text that has changed. Edit or retire them: %(ids)s."), self.left),
        )
        return [sentence % {"ids": ", ".join(ids)} for sentence, ids in sentences if ids]


@transaction.atomic
def follow_policy(case: Case, actor: Actor) -> Followed:
    """Drafts, for the policy's own days, a revision of each test case that its change has left behind."""
    lock(case.client)
    cases = PolicyCases(case)
    policy, followed = cases.policy, Followed([], [])
    for each in [] if cases.revision.retires else cases.disagreements:
        days = {
            "effective_from": max(policy.effective_from, each.case.effective_from),
            "effective_until": policy.effective_until,
        }
        try:
            if cases.may_revise(each):
                draft(case.client, [ChatCase.model_validate(dict(each.case) | each.revised | days)], actor)
                followed.revised.append(each.case.id)
                continue
        except (InputError, ValueError):
            pass  # Its days clash with a retirement, or with the policy's last day.
        followed.left.append(each.case.id)
    return followed
