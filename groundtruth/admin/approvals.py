"""Submitting, approving, rejecting and withdrawing: one revision or many, exactly as they were shown."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from groundtruth.admin.base import Menu, ScopedAdmin, back, page
from groundtruth.admin.case_forms import Text
from groundtruth.admin.case_list import chosen_client
from groundtruth.admin.permissions import Access, access_of
from groundtruth.display.case_status import RevisionDiff, histories
from groundtruth.models import Client, Revision, Role
from groundtruth.models.people import operator_link_at
from groundtruth.revisions import approval
from groundtruth.revisions.actor import Actor
from plumbline_core.errors import InputError

PER_PAGE = 50
LONGEST_COMMENT = 2_000
LONGEST_NAME = 200
NEEDED_FOR = {"approve": Role.APPROVER, "reject": Role.APPROVER, "record": Role.OPERATOR}
MENU = Menu(20, gettext_lazy("Approvals"), "approve")


def powers(access: Access, client: Client, revisions: Sequence[Revision]) -> dict[str, Any]:
    """What the decision form offers this user."""
    may_approve = access.may(Role.APPROVER, client)
    return {
        "client": client,
        "may_edit": access.may(Role.EDITOR, client),
        "may_approve": may_approve,
        "may_record": access.is_operator,
        "own": access.own_drafts(client, revisions) if may_approve else [],
        "has_drafts": any(revision.status == Revision.Status.DRAFT for revision in revisions),
    }


class ApprovalPages(ScopedAdmin):
    @page("approvals/", menu=MENU)
    def approvals(self, request: HttpRequest) -> HttpResponse:
        access = access_of(request)
        pending = access.scope(Revision.objects.pending())
        counts = dict(pending.values_list("case__client").annotate(Count("pk")))
        waiting = [(client, counts[client.pk]) for client in access.clients() if client.pk in counts]
        context: dict[str, Any] = {"waiting": waiting}
        if client := chosen_client(request, Role.VIEWER) or (waiting[0][0] if waiting else None):
            queue = (
                pending.filter(case__client=client).select_related("case", "author").order_by("-status", "pk")
            )
            sheet = Paginator(queue, PER_PAGE).get_page(request.GET.get("page"))
            revisions = histories(revision.case for revision in sheet)
            changes = [RevisionDiff(revision, revisions[revision.case_id]) for revision in sheet]
            context |= {"sheet": sheet, "changes": changes, **powers(access, client, list(sheet))}
            context["approvers"] = _approvers(client)
        return self.render(request, "admin/rules/approvals.html", MENU.label, **context)

    @page("decide/<int:client>/", role=None, post=Role.EDITOR | Role.APPROVER)
    def decide(self, request: HttpRequest, client: Client) -> HttpResponse:
        access, verb = access_of(request), request.POST.get("decision")
        access.require(NEEDED_FOR.get(verb or "", Role.EDITOR), client)
        revisions = approval.as_seen(client, _stamps(request.POST.getlist("revision")))
        comment = _text(request, "comment", LONGEST_COMMENT)
        match verb:
            case "approve":
                access.require_approver(client, revisions)
                approval.approve(client, revisions, access.actor, comment=comment)
                done = _("Approved: %(count)d.")
            case "record":
                _record_approval(request, client, revisions, comment)
                done = _("Approved: %(count)d.")
            case "reject":
                approval.reject(client, revisions, access.actor, comment=comment)
                done = _("Rejected: %(count)d.")
            case "submit":
                revisions = [revision for revision in revisions if revision.status == Revision.Status.DRAFT]
                approval.submit(client, revisions, access.actor, comment=comment)
                done = _("Sent for approval: %(count)d.")
            case "withdraw":
                approval.withdraw(client, revisions, access.actor, comment=comment)
                done = _("Withdrawn: %(count)d.")
            case _:
                raise InputError(_("Nothing was changed."))
        messages.success(request, done % {"count": len(revisions)})
        return back(request)


def _record_approval(
    request: HttpRequest, client: Client, revisions: Sequence[Revision], comment: str
) -> None:
    """As `plumbline approve` does. The reference names the operator, since reports show it."""
    by, reference = _text(request, "by", LONGEST_NAME), _text(request, "reference", LONGEST_NAME)
    if not (by and reference):
        raise InputError(_("Say who approved and where: that is the record of the approval."))
    record = _("%(reference)s; recorded by %(operator)s")
    signed = record % {"reference": reference, "operator": access_of(request).actor.name}
    approval.approve(client, revisions, Actor(by), comment=comment, reference=signed)


def _approvers(client: Client) -> list[tuple[Any, Any]]:
    """Shown to the client's own people, who can tell a colleague from a stranger."""
    roles = client.memberships.filter(approver=True, user__is_active=True, user__is_superuser=False)
    people = (each.user for each in roles.select_related("user__password_link").order_by("user__username"))
    return [(user, operator_link_at(user)) for user in people]


def _text(request: HttpRequest, name: str, longest: int) -> str:
    try:
        return Text(required=False, max_length=longest).clean(request.POST.get(name))
    except ValidationError as error:
        raise InputError(*error.messages) from None


def _stamps(ticked: list[str]) -> dict[int, str]:
    pairs = (value.partition(":") for value in ticked)
    if stamps := {int(pk): stamp for pk, _colon, stamp in pairs if pk.isdecimal() and len(pk) < 19}:
        return stamps
    raise InputError(_("Tick at least one rule first."))
