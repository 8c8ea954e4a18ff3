"""Adding a policy from a document, drafting test cases from it, and seeing what they leave untested."""

from functools import partial
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import ValidationError

from audits.models import WatchedPolicy
from audits.services.policy_cases import Followed, PolicyCases, follow_policy
from audits.services.policy_page import read_address
from audits.services.policy_sources import draft_policy
from groundtruth.admin.base import DateInput, page
from groundtruth.admin.case_editing import EditingPages
from groundtruth.admin.case_forms import Text
from groundtruth.admin.permissions import access_of
from groundtruth.display.columns import COLUMNS
from groundtruth.display.validation_errors import causes
from groundtruth.documents.reader import MAX_BYTES, SUFFIXES, read_document
from groundtruth.models import Case, Client, Role
from groundtruth.schemas.base import Policy
from plumbline_core.errors import InputError

PER_PAGE = 200


class PolicySourceForm(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("Your file"),
        help_text=gettext_lazy("PDF, Word (.docx), HTML, Markdown or text."),
        widget=forms.FileInput({"accept": ",".join(SUFFIXES)}),
        required=False,
    )
    url = Text(
        label=gettext_lazy("Or its web address"),
        help_text=gettext_lazy("The page is read again every day. A change becomes a draft."),
        max_length=2000,
        required=False,
    )
    id = Text(
        label=COLUMNS["id"].label,
        help_text=gettext_lazy("A short name, such as terms. A policy that has this ID gets a new revision."),
    )
    effective_from = Text(
        label=COLUMNS["effective_from"].label, help_text=COLUMNS["effective_from"].help, widget=DateInput()
    )
    policy: Policy

    def __init__(self, request: HttpRequest, client: Client) -> None:
        initial = {"id": request.GET.get("id", "terms"), "effective_from": client.today()}
        is_sent = request.method == "POST"
        super().__init__(
            request.POST if is_sent else None, request.FILES if is_sent else None, initial=initial
        )
        self.client = client
        self.warn = partial(messages.warning, request)
        # The server fetches an address, and can reach hosts that a client's people cannot.
        if not access_of(request).is_operator:
            del self.fields["url"]

    def clean(self) -> None:
        given = self.cleaned_data
        file, url = given.get("file"), given.get("url")
        if self.errors:
            return None
        if bool(file) == bool(url):
            return self.add_error("file", _("Choose one file, or give one address."))
        language = self.client.language
        try:
            text = (
                read_document(file.read(MAX_BYTES + 1), file.name, language, warn=self.warn)
                if file
                else read_address(url or "", language, self.warn)
            )
            self.policy = Policy(id=given["id"], text=text, effective_from=given["effective_from"])
        except InputError as error:
            self.add_error("file" if file else "url", str(error))
        except ValidationError as error:
            for name, cause in causes(error):
                self.add_error(name if name in self.fields else "file", cause)


class PolicyPages(EditingPages):
    @page("policy/<int:client>/", role=Role.EDITOR, post=Role.EDITOR)
    def add_policy(self, request: HttpRequest, client: Client) -> HttpResponse:
        form = PolicySourceForm(request, client)
        if form.is_valid():
            try:
                url = form.cleaned_data.get("url", "")
                case, followed = draft_policy(client, form.policy, access_of(request).actor, url=url)
                _tell(request, followed)
                return super()._saved(request, case, changed=followed is not None)
            except InputError as error:
                form.add_error("id", str(error))
        return self.render(request, "admin/policies/add.html", _("Add a policy"), form=form, client=client)

    @page("<int:pk>/coverage/")
    def coverage(self, request: HttpRequest, case: Case) -> HttpResponse:
        cases = PolicyCases(_policy(case))
        rows = cases.coverage
        shown = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
        context: dict[str, Any] = {
            "case": case,
            "revision": cases.revision,
            "watched": WatchedPolicy.objects.filter(case=case).first(),
            "tested": sum(row.is_tested for row in rows),
            "shown": shown,
            "rows": [(row, [cases.revisions[key] for key in row.cases]) for row in shown],
            "disagreements": [(each, cases.revisions[each.case.id]) for each in cases.disagreements],
            "may_edit": self.allows(request, Role.EDITOR, case),
        }
        return self.render(request, "admin/policies/coverage.html", _("Coverage"), **context)

    @page("<int:pk>/draft-cases/", role=None, post=Role.EDITOR)
    def draft_cases(self, request: HttpRequest, case: Case) -> HttpResponse:
        actor = access_of(request).actor
        followed = follow_policy(_policy(case), actor)
        _tell(request, followed)
        drafted = PolicyCases(case).draft_cases(actor)
        messages.success(request, _("Test cases added as drafts: %(count)d.") % {"count": len(drafted.cases)})
        if drafted.cases and case.client.judge and not drafted.by_llm:
            messages.warning(request, _("The LLM gave no usable drafts, so these were made without it."))
        if drafted.cases or followed.revised:
            return redirect(f"{self.url('approvals')}?client={case.client.slug}")
        return redirect(self.url("coverage", case.pk))

    def _saved(self, request: HttpRequest, case: Case, *, changed: bool = True) -> HttpResponse:
        response = super()._saved(request, case, changed=changed)
        if changed and case.kind == Case.Kind.POLICY:
            _tell(request, follow_policy(case, access_of(request).actor))
        return response


def _policy(case: Case) -> Case:
    if case.kind != Case.Kind.POLICY:
        raise Http404
    return case


def _tell(request: HttpRequest, followed: Followed | None) -> None:
    for line in followed.lines() if followed else ():
        messages.warning(request, line)
