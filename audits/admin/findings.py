from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from audits.admin.list_columns import TargetFilter
from audits.admin.run_view import RunDetail
from audits.models import Finding, FindingEvent, Run
from audits.results import formatting, labels
from audits.scoring.severity import CAPS
from audits.services.finding_responses import DISPOSITIONS, assign, respond
from audits.services.retests import passes_so_far, retest_job, retest_results
from groundtruth.admin.base import ClientFilter, Menu, ScopedAdmin, page
from groundtruth.admin.edit_conflicts import EditingForm
from groundtruth.admin.permissions import access_of
from groundtruth.admin.site import site
from groundtruth.models import Role
from groundtruth.models.ownership import client_of
from groundtruth.models.people import ANY_BUT_VIEWER
from groundtruth.revisions.actor import Actor
from groundtruth.revisions.drafts import StaleError

Action = FindingEvent.Action
MOST_RUNS_LINKED = 12


class StateFilter(admin.SimpleListFilter):
    """Shows the open ones until asked otherwise."""

    title = _("state")
    parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [*Finding.State.choices, ("mine", _("assigned to me"))]

    def value(self) -> str:
        return super().value() or Finding.State.OPEN

    def choices(self, changelist: Any) -> Any:
        return list(super().choices(changelist))[1:]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if "target" not in request.GET:
            queryset = queryset.filter(target__archived=False)
        if self.value() == "mine":
            return queryset.filter(state=Finding.State.OPEN, assignee=request.user)
        return queryset.filter(state=self.value())


class SeverityFilter(admin.SimpleListFilter):
    title = _("severity")
    parameter_name = "severity"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(priority, f"{priority} {label}") for priority, label in labels.PRIORITY.items()]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(severity=self.value()) if self.value() else queryset


class ResponseForm(EditingForm):
    action = forms.TypedChoiceField(
        coerce=Action,
        choices=[(each, each) for each in Action if each not in (Action.ASSIGNED, Action.UNASSIGNED)],
    )
    comment = forms.CharField(
        label=_("Your comment or reason"), required=False, max_length=5000, widget=forms.Textarea({"rows": 3})
    )

    def __init__(self, data: Any, finding: Finding) -> None:
        super().__init__(data)
        self.finding = finding

    def stored(self) -> Any:
        return self.finding.disposition

    def overtaken(self) -> None:
        """A comment or a retest replaces nothing."""
        if self.data.get("action") in DISPOSITIONS:
            super().overtaken()


class PersonField(forms.ModelChoiceField):
    def label_from_instance(self, obj: Any) -> str:
        return Actor.of(obj).name


class AssignmentForm(EditingForm):
    def __init__(self, data: Any, finding: Finding) -> None:
        super().__init__(data, initial={"assignee": finding.assignee_id})
        acting = finding.target.client.memberships.exclude(editor=False, approver=False, reviewer=False)
        involved = Q(memberships__in=acting) | Q(is_superuser=True)
        people = User.objects.filter(involved, is_active=True).distinct().order_by("first_name", "username")
        self.fields["assignee"] = PersonField(
            people, label=_("assigned to"), required=False, empty_label=_("Nobody")
        )

    def stored(self) -> Any:
        return self.initial["assignee"]


@admin.register(Finding, site=site)
class FindingAdmin(ScopedAdmin):
    menu = Menu(40, _("Findings"), "finding")
    intro = _("Problems that audits have found, the worst first. Only a successful retest closes one.")
    empty = _("No open findings.")
    list_display = ["name", "priority", "rule", "client_name", "where", "response", "responsible"]
    list_filter = [StateFilter, SeverityFilter, ClientFilter, TargetFilter]
    search_fields = ["case_key", "record_json"]
    ordering = ["severity", "pk"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("target__client", "assignee")

    @admin.display(description=_("finding"), ordering="number")
    def name(self, finding: Finding) -> str:
        return format_html(
            '<span class="id">{}</span> {}',
            finding,
            formatting.clipped(formatting.said(finding.record.title), 160),
        )

    @admin.display(description=_("severity"), ordering="severity")
    def priority(self, finding: Finding) -> str:
        return render_to_string("admin/audits/priority.html", {"priority": finding.severity})

    @admin.display(description=_("rule"), ordering="case_key")
    def rule(self, finding: Finding) -> str:
        return finding.case_key

    @admin.display(description=_("target"))
    def where(self, finding: Finding) -> str:
        return str(finding.target)

    @admin.display(description=_("response"), ordering="disposition")
    def response(self, finding: Finding) -> Any:
        return capfirst(finding.get_disposition_display())

    @admin.display(description=_("assigned to"))
    def responsible(self, finding: Finding) -> str:
        return Actor.of(finding.assignee).name if finding.assignee else ""

    @page("<int:pk>/", post=ANY_BUT_VIEWER, edits=True)
    def detail(self, request: HttpRequest, finding: Finding) -> HttpResponse:
        access, client, record = access_of(request), client_of(finding), finding.record
        form = ResponseForm(request.POST or None, finding)
        if form.is_valid():
            if form.cleaned_data["action"] == Action.ACCEPTED:
                access.require(Role.APPROVER, client)
            respond(finding, actor=access.actor, **form.answers)
            if form.cleaned_data["action"] != Action.RETEST:  # A retest shows in the history instead.
                messages.success(request, _("Saved."))
            return redirect(self.url("change", finding.pk))
        job = retest_job(finding)
        runs = list(Run.objects.with_context().filter(pk__in=record.runs[:MOST_RUNS_LINKED]).order_by("pk"))
        return self.render(
            request,
            "admin/audits/finding.html",
            formatting.said(record.title),
            finding=finding,
            record=record,
            cap=CAPS.get(record.severity),
            runs=[run for run in runs if not run.rerun] or runs,
            view=RunDetail(runs[0]) if runs else None,
            trail=_trail(finding),
            form=form if access.may(ANY_BUT_VIEWER, client) else None,
            may_accept=access.may(Role.APPROVER, client),
            assignment=AssignmentForm(None, finding),
            job=job,
            passes=passes_so_far(finding, job),
        )

    @page("<int:pk>/assign/", role=None, post=ANY_BUT_VIEWER, edits=True)
    def assign(self, request: HttpRequest, finding: Finding) -> HttpResponse:
        form = AssignmentForm(request.POST, finding)
        if form.is_valid():
            assign(finding, form.cleaned_data["assignee"], access_of(request).actor)
            messages.success(request, _("Saved."))
        elif form.has_error("seen"):
            messages.error(request, str(StaleError()))
        else:
            messages.error(request, _("That person cannot act on this client's findings."))
        return redirect(self.url("change", finding.pk))


def _trail(finding: Finding) -> list[dict[str, Any]]:
    """What audits and people have done, in one order of time."""
    history = finding.record.history
    finished = dict(
        finding.target.audits.filter(pk__in=[m.audit for m in history]).values_list("pk", "finished_at")
    )
    entries: list[dict[str, Any]] = [
        *({"at": at, "milestone": each} for each in history if (at := each.at or finished.get(each.audit))),
        *({"at": each.at, "retest": each} for each in retest_results(finding)),
        *({"at": each.at, "event": each} for each in finding.events.select_related("user")),
    ]
    return sorted(entries, key=lambda entry: entry["at"])
