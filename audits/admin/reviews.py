"""The queue in which people review answers and statements."""

from collections import Counter
from collections.abc import Sequence

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import urlencode
from django.utils.translation import gettext_lazy as _
from pydantic import ValidationError

from audits.admin.review_forms import VerdictForm
from audits.admin.run_view import RunDetail
from audits.models import Review, Run
from audits.services import reviews
from audits.services.jobs import request_rescores
from audits.services.review_queue import QueueItem, review_queue, statement_id
from audits.services.try_answer import keep_example
from groundtruth.admin.base import Menu, ScopedAdmin, page
from groundtruth.admin.permissions import access_of
from groundtruth.models import Revision, Role
from groundtruth.models.ownership import client_of
from plumbline_core.errors import InputError

OTHERS_SHOWN = 5  # How many of the case's other open answers are listed below the one under review.


class ReviewPages(ScopedAdmin):
    @page("review/", role=Role.REVIEWER, menu=Menu(30, _("Reviews"), "review"))
    def queue(self, request: HttpRequest) -> HttpResponse:
        clients = access_of(request).clients(Role.REVIEWER)
        chosen = next((each for each in clients if each.slug == request.GET.get("client")), None)
        waiting = review_queue([chosen] if chosen else clients, unconfirmed=True)
        shown = Paginator(waiting, self.list_per_page).get_page(request.GET.get("page"))
        runs = self.get_queryset(request).in_bulk([item.run for item in shown])
        return self.render(
            request,
            "admin/audits/queue.html",
            _("Reviews"),
            shown=shown,
            rows=[(item, runs[item.run], self._address(item.run, item.statement_id)) for item in shown],
            tally=sorted(Counter(item.urgency for item in waiting).items()),
            clients=clients,
            chosen=chosen,
            undo=reviews.last_review_by(request.user, chosen),
        )

    @page("review/<int:pk>/", role=Role.REVIEWER, post=Role.REVIEWER, edits=True)
    def review(self, request: HttpRequest, run: Run) -> HttpResponse:
        asked, client, view = request.GET.get("statement", ""), client_of(run), RunDetail(run)
        statement = reviews.statement_in(run, asked)
        if not reviews.reviewable(run) or (asked and not statement):
            return redirect(self.url("change", run.pk))
        waiting = review_queue([client], unconfirmed=bool(statement))
        item = next((each for each in waiting if each.stands_for(run, asked)), None)
        may_keep = not statement and access_of(request).may(Role.EDITOR, client)
        form = VerdictForm(request.POST or None, run, statement, may_keep=may_keep)
        if form.is_valid():
            ruling = form.ruling()
            reviews.record_rulings(client, [ruling], access_of(request).actor)
            request_rescores(client)
            messages.success(request, _receipt(ruling))
            if form.cleaned_data.get("keep"):
                _keep(request, view, ruling.is_right)
            # The review may have settled what came next.
            left = review_queue([client], unconfirmed=bool(statement))
            return redirect(self._after(item, left, run))
        others = [
            each.run
            for each in waiting
            if each.revision == run.revision_id and not each.statement and each.answer != run.fingerprint
        ]
        return self.render(
            request,
            "admin/audits/review.html",
            _("May the agent say this?") if statement else _("Is this answer right?"),
            run=run,
            view=view,
            lines=view.lines_marking(statement),
            statement=statement,
            others=[
                RunDetail(each) for each in self.get_queryset(request).filter(pk__in=others[:OTHERS_SHOWN])
            ],
            rule=run.revision.contract,
            policies=Revision.objects.filter(pk__in=run.audit.policies)
            .select_related("case")
            .defer("content"),
            reviews=reviews.earlier_reviews(run, statement),
            form=form,
            entry=item,
            left=len(waiting),
            onward=self._after(item, waiting, run),
            undo=reviews.last_review_by(request.user, client),
        )

    @page("review/undo/", role=None, post=Role.REVIEWER)
    def undo(self, request: HttpRequest) -> HttpResponse:
        """Takes back the user's own last review. Naming it keeps a double press from taking two."""
        clients = access_of(request).clients(Role.REVIEWER)
        latest = (reviews.last_review_by(request.user, each) for each in clients)
        review = next(
            (each for each in latest if each and each.reference == request.POST.get("review")), None
        )
        if review is None:
            messages.info(request, _("That review has been undone already, or is too old to undo."))
            return redirect(self.url("queue"))
        if isinstance(review, Review):
            same = Run.objects.filter(revision=review.revision_id, fingerprint=review.fingerprint)
            run, statement = same.values_list("pk", flat=True).last(), ""
        else:
            run, statement = review.run_id, statement_id(review.text)
        client = client_of(review)
        reviews.undo_review(review)
        request_rescores(client)
        messages.success(request, _("Your review is undone, with everything that it had settled."))
        return redirect(self._address(run, statement) if run else self.url("queue"))

    def _address(self, run: int, statement: str) -> str:
        return self.url("review", run) + (f"?statement={statement}" if statement else "")

    def _after(self, item: QueueItem | None, waiting: Sequence[QueueItem], run: Run) -> str:
        """The next in the queue, so that one that was skipped stays behind."""
        if item is None:
            return self.url("change", run.pk)
        if following := next((each for each in waiting if each > item), None):
            return self._address(following.run, following.statement_id)
        return f"{self.url('queue')}?{urlencode({'client': client_of(run).slug})}"


def _receipt(ruling: reviews.Ruling) -> str:
    if ruling.statement:
        return str(_("Saved. It holds wherever the agent says the same."))
    said = (
        _("You found the answer to %(case)s right.")
        if ruling.is_right
        else _("You found the answer to %(case)s wrong.")
    )
    return said % {"case": ruling.run.revision.case.key}


def _keep(request: HttpRequest, view: RunDetail, is_right: bool) -> None:
    case, field = view.run.revision.case, "accepted_examples" if is_right else "forbidden_examples"
    try:
        keep_example(case, view.answer, field, access_of(request).actor, seen=case.working_revision().stamp)
        messages.success(request, _("The answer is kept as an example, in a draft that awaits approval."))
    except (InputError, ValidationError):
        messages.warning(
            request, _("The answer could not be kept as an example. Add it by editing the test case.")
        )
