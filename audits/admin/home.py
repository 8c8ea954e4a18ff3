"""The home page: what needs me, how each target stands, and which rules are about to change."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext_lazy

from audits.admin.target_status import TargetStatus, standings
from audits.models import Finding, Run
from audits.services.readiness import obstacles, rules_in_force
from audits.services.review_queue import queue_lengths
from groundtruth.admin.permissions import Access, access_of
from groundtruth.admin.site import site
from groundtruth.models import Client, Revision, Role
from groundtruth.revisions.drafts import SUPERSEDED
from groundtruth.revisions.in_force import decides_own

HORIZON = timedelta(days=45)
MOST_SHOWN = 8
MOST_NEW_TARGETS = 3  # Checking a new target's readiness reads all of its rules.

APPROVALS = ngettext_lazy("%d rule awaits your approval", "%d rules await your approval")
REVIEWS = ngettext_lazy("%d answer requires review", "%d answers require review")
OPTIONAL_REVIEWS = ngettext_lazy(
    "%d answer is open to optional review", "%d answers are open to optional review"
)
ASSIGNED = ngettext_lazy("%d finding is assigned to you", "%d findings are assigned to you")
UNDETERMINED = ngettext_lazy("%d failure has no settled cause", "%d failures have no settled cause")


@dataclass(frozen=True)
class TodoItem:
    icon: str
    text: str
    url: str
    about: Any = ""


def home(request: HttpRequest) -> HttpResponse:
    access = access_of(request)
    targets = standings(access)
    coming = sorted(_coming(access), key=lambda each: (each["day"], each["revision"].pk))
    context = {
        "title": _("Home"),
        "several": len(access.clients()) > 1,
        "needs": [
            *_outages(targets),
            *_needs(access),
            *(_operators_needs(targets) if access.is_operator else ()),
        ],
        "standings": targets,
        "coming": coming[:MOST_SHOWN],
        "more_coming": len(coming) > MOST_SHOWN,
    }
    return TemplateResponse(request, "admin/index.html", site.each_context(request) | context)


def _outages(targets: list[TargetStatus]) -> Iterator[TodoItem]:
    for each in targets:
        if each.outage and each.latest:
            url = reverse("admin:audits_audit_change", args=[each.latest["pk"]])
            text = _("%(target)s is not answering") % {"target": each.target}
            yield TodoItem("alert", text, url, each.target.client)


def _needs(access: Access) -> Iterator[TodoItem]:
    clients = {client.pk: client for client in access.clients()}
    written = access.writings().filter(revision=OuterRef("pk"))
    pending = access.scope(Revision.objects.pending(), Role.APPROVER)
    approvable = pending.filter(Q(case__client__four_eyes=False) | ~Exists(written))
    tally = dict(approvable.values_list("case__client").annotate(Count("pk")))
    yield from _for_each(clients, tally, "approve", APPROVALS, "admin:groundtruth_case_approvals")

    rejected = Revision.objects.filter(~SUPERSEDED, status=Revision.Status.REJECTED, author=access.user)
    for revision in access.scope(rejected, Role.EDITOR).select_related("case").order_by("-pk")[:3]:
        url = reverse("admin:groundtruth_case_change", args=[revision.case_id])
        yield TodoItem(
            "rules", _("Your draft of %(case)s was rejected") % {"case": revision.case}, url, revision.comment
        )

    required, optional = queue_lengths(access.clients(Role.REVIEWER))
    yield from _for_each(clients, required, "review", REVIEWS, "admin:audits_run_queue")
    yield from _for_each(clients, optional, "review", OPTIONAL_REVIEWS, "admin:audits_run_queue")

    assigned = Finding.objects.filter(assignee=access.user, state=Finding.State.OPEN, target__archived=False)
    if mine := access.scope(assigned).count():
        yield TodoItem("finding", ASSIGNED % mine, reverse("admin:audits_finding_changelist") + "?state=mine")


def _for_each(
    clients: Mapping[int, Client], tally: Mapping[int, int], icon: str, sentence: Any, view: str
) -> Iterator[TodoItem]:
    """A line for each client, or one for them all if that would fill the page."""
    if len(tally) > 3:
        yield TodoItem(icon, sentence % sum(tally.values()), reverse(view))
        return
    for pk, count in tally.items():
        url = f"{reverse(view)}?{urlencode({'client': clients[pk].slug})}"
        yield TodoItem(icon, sentence % count, url, clients[pk] if len(clients) > 1 else "")


def _operators_needs(targets: list[TargetStatus]) -> Iterator[TodoItem]:
    doubted = {
        each.latest["pk"]: each.target
        for each in targets
        if each.target.is_website and each.latest and each.latest["provisional"]
    }
    unsettled = Run.objects.filter(audit__in=doubted).undetermined()
    for audit, count in unsettled.values_list("audit").annotate(Count("pk")):
        url = reverse("admin:audits_audit_runs", args=[audit]) + "?status=undetermined"
        yield TodoItem("target", UNDETERMINED % count, url, f"{doubted[audit].client}: {doubted[audit]}")
    new = sorted((each.target for each in targets if not each.latest), key=lambda target: -target.pk)
    for target in new[:MOST_NEW_TARGETS]:
        empty = _("There is nothing to audit yet: no approved rule is in force today.")
        if found := obstacles(target) or ([] if rules_in_force(target) else [empty]):
            text = _("%(target)s is not ready for its first audit") % {"target": f"{target.client}: {target}"}
            yield TodoItem(
                "target", text, reverse("admin:audits_target_readiness", args=[target.pk]), found[0]
            )
    for target in (each.target for each in targets):
        if target.authorised_until and target.authorised_until <= target.client.today() + HORIZON:
            url = reverse("admin:audits_target_change", args=[target.pk])
            yield TodoItem(
                "calendar", _("An authorisation needs renewing"), url, f"{target.client}: {target}"
            )


def _coming(access: Access) -> Iterator[dict[str, Any]]:
    by_today: dict[date, list[Client]] = defaultdict(list)
    for client in access.clients():
        by_today[client.today()].append(client)
    for column, first in (("effective_from", timedelta(days=1)), ("effective_until", timedelta())):
        soon = Q(pk=None)
        for today, clients in by_today.items():
            soon |= Q(case__client__in=clients, **{f"{column}__range": (today + first, today + HORIZON)})
        changing = Revision.objects.approved().filter(soon, decides_own(column))
        revisions = changing.select_related("case__client").defer("content")
        for revision in revisions.order_by(column, "pk")[: MOST_SHOWN + 1]:
            yield {
                "day": getattr(revision, column),
                "revision": revision,
                "starts": column == "effective_from",
            }


site.home = home
