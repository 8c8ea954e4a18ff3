"""Adding a target with a form, trying it, and seeing whether it is ready for an audit."""

from base64 import b64encode
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from audits.admin.target_forms import ApiTargetForm, NewTargetForm, TestMessageForm, WidgetTargetForm
from audits.chat.spec import LiveSpec
from audits.domain.conversation import Conversation
from audits.domain.target import TargetSpec
from audits.models import Discovery, Target
from audits.services.new_targets import API_KINDS, add_target, send_test_message
from audits.services.readiness import obstacles, readable_spec, rules_in_force
from audits.services.target_discovery import request_discovery
from audits.services.widget_discovery import propose_widget
from audits.target_kinds import WEBSITE
from groundtruth.admin.base import ScopedAdmin, page
from groundtruth.admin.permissions import access_of
from groundtruth.models import Client, Revision, Role
from plumbline_core.errors import InputError

WIDGET = "widget"
CHAT_KINDS = {name: label for name, (label, _answers) in API_KINDS.items()} | {WIDGET: _("Widget on a page")}


class SetupPages(ScopedAdmin):
    @page("add/chat/", role=Role.OPERATOR, post=Role.OPERATOR)
    def add_chat(self, request: HttpRequest) -> HttpResponse:
        kind, client = request.GET.get("kind", "openai"), request.GET.get("client", "")
        if kind not in CHAT_KINDS:
            raise Http404
        form = (WidgetTargetForm if kind == WIDGET else ApiTargetForm)(request.POST or None, kind, client)
        context: dict[str, Any] = {"form": form, "kind": kind, "kinds": CHAT_KINDS, "client": client}
        if form.is_valid():
            if isinstance(form, WidgetTargetForm) and form.is_search:
                context |= _search(form)
            elif "save" in request.POST:
                return self._added(request, add_target(form.cleaned_data["client"], form.spec))
            else:
                context["answer"] = _test(
                    form.spec, form.cleaned_data["message"], form.cleaned_data["client"]
                )
        template = "widget" if kind == WIDGET else "api"
        return self.render(request, f"admin/target_setup/{template}.html", _("Add a chat agent"), **context)

    @page("add/website/", role=Role.OPERATOR, post=Role.OPERATOR)
    def add_website(self, request: HttpRequest) -> HttpResponse:
        form = NewTargetForm(request.POST or None, WEBSITE, request.GET.get("client", ""))
        if form.is_valid():
            return self._added(request, add_target(form.cleaned_data["client"], form.spec))
        return self.render(request, "admin/target_setup/website.html", _("Add a website"), form=form)

    def _added(self, request: HttpRequest, target: Target) -> HttpResponse:
        messages.success(request, _("Saved."))
        return redirect(self.url("readiness", target.pk))

    @page("<int:pk>/discover/", role=None, post=Role.OPERATOR)
    def discover(self, request: HttpRequest, target: Target) -> HttpResponse:
        request_discovery(target, access_of(request).actor)
        return redirect(self.url("readiness", target.pk))

    @page("<int:pk>/readiness/", role=Role.OPERATOR, post=Role.OPERATOR)
    def readiness(self, request: HttpRequest, target: Target) -> HttpResponse:
        spec = readable_spec(target)
        form = TestMessageForm(request.POST or None) if isinstance(spec, LiveSpec) else None
        context: dict[str, Any] = {
            "target": target,
            "obstacles": obstacles(target),
            "has_rules": bool(rules_in_force(target)),
            "has_drafts": Revision.objects.pending()
            .filter(case__client=target.client, case__kind=target.case_kind)
            .exists(),
            "discovery": Discovery.objects.filter(target=target).first(),
            "form": form,
        }
        if spec and form and form.is_valid():
            context["answer"] = _test(spec, form.cleaned_data["message"], target.client)
        return self.render(request, "admin/target_setup/readiness.html", _("Readiness"), **context)


def _search(form: WidgetTargetForm) -> dict[str, Any]:
    client, message = form.cleaned_data["client"], form.cleaned_data["message"]
    try:
        proposal = propose_widget(form.entry(), message, client.language, client.today())
    except InputError as error:
        return {"answer": {"problem": str(error)}}
    return {
        "form": form.with_selectors(proposal.selectors),
        "answer": _shown(proposal.trial),
        "screenshot": b64encode(proposal.screenshot).decode(),
    }


def _test(spec: TargetSpec, message: str, client: Client) -> dict[str, str]:
    try:
        return _shown(send_test_message(spec, message, client.language, client.today()))
    except InputError as error:
        return {"problem": str(error)}


def _shown(conversation: Conversation) -> dict[str, str]:
    problem = conversation.outage.render(translation) if conversation.outage else ""
    return {"text": conversation.answer, "problem": problem}
