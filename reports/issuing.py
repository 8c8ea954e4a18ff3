"""Freezes a report under a number."""

import re
import tempfile
from dataclasses import asdict, astuple
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from django.core.files.storage import default_storage
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from audits.models import Audit
from audits.pipeline.summarise import rescore
from audits.results.builder import result_of
from audits.results.masking import masker_for
from groundtruth.models import Client
from groundtruth.revisions.actor import Actor
from plumbline_core.errors import InputError
from plumbline_core.hashing import digest
from reports.archive import store_archive
from reports.customisation import Edition, Issue
from reports.delivery import edition_of, evidence_of, language_for
from reports.manifest import MANIFEST, hash_of
from reports.models import IssuedReport
from reports.rendering import render_report

LONGEST_CORRECTION = 1000
_UNFINISHED = re.compile(r"\b(TODO|TBD|FIXME|XXX)\b")


class OpenQuestions(InputError):
    """Reasons to wait, which the operator may overrule."""


def open_questions(audit: Audit, edition: Edition) -> list[str]:
    questions, summary = [], audit.summary
    if count := audit.runs.filter(needs_review=True).count():
        waiting = ngettext(
            "%(count)s run is undecided until its answer is reviewed.",
            "%(count)s runs are undecided until their answers are reviewed.",
            count,
        )
        questions.append(waiting % {"count": count})
    if "unreviewed_cap" in summary.score.doubts:
        questions.append(_("The cap rests on a model's verdict that no person has reviewed."))
    if "undetermined" in summary.score.doubts:
        questions.append(_("The cause of a failure is still undetermined."))
    used = (edition.wordings[finding.id] for finding in summary.findings if finding.id in edition.wordings)
    if found := _UNFINISHED.search(
        "\n".join([edition.summary, *(t for each in used for t in astuple(each))])
    ):
        questions.append(_("One of your own texts still says “%(word)s”.") % {"word": found[0]})
    return questions


def issue_report(
    audit: Audit, actor: Actor, language: str | None = None, *, correction: str = "", anyway: bool = False
) -> IssuedReport:
    client = audit.target.client
    language = language_for(client, language)
    earlier = [row.issue for row in audit.issued_reports.filter(language=language)]
    issue = _next_issue(client, earlier, actor, masker_for(audit)(correction.strip()))
    rescore(audit.target)
    audit = Audit.objects.get(pk=audit.pk)
    edition = edition_of(audit, language, [*earlier, issue])
    worded = edition.wordings.keys() & {finding.id for finding in audit.summary.findings}
    if not anyway and (questions := open_questions(audit, edition)):
        raise OpenQuestions(*questions)
    with tempfile.TemporaryDirectory(prefix="plumbline-issue-") as scratch:
        render_report(result_of(audit), edition, evidence_of(audit), Path(scratch))
        manifest_hash = hash_of(Path(scratch, MANIFEST))
        archive = f"issued/{client.pk}/{manifest_hash}.zip"
        store_archive(Path(scratch), archive)
    try:
        with transaction.atomic():
            return audit.issued_reports.create(
                client=client,
                language=language,
                number=issue.number,
                revision=issue.revision,
                issued_at=issue.at,
                issued_by=issue.by,
                correction=issue.correction,
                manifest_hash=manifest_hash,
                summary_hash=digest(audit.summary_json),
                archive=archive,
                wordings={id: asdict(edition.wordings[id]) for id in worded},
            )
    except IntegrityError:
        default_storage.delete(archive)
        raise InputError(_("Someone issued a report for this client meanwhile. Try again.")) from None


def is_outdated(issued: IssuedReport) -> bool:
    """Whether a review or a regrading has changed the audit's results since the report was issued."""
    return issued.summary_hash != digest(Audit.objects.get(pk=issued.audit_id).summary_json)


def _next_issue(client: Client, earlier: list[Issue], actor: Actor, correction: str) -> Issue:
    if earlier and not correction:
        issued = _("This report is issued as %(number)s. To issue a new revision, say what it corrects.")
        raise InputError(issued % {"number": earlier[0].number})
    if correction and not earlier:
        raise InputError(_("This report has not been issued yet, so there is nothing to correct."))
    if len(correction) > LONGEST_CORRECTION:
        raise InputError(
            _("Say what is corrected in at most %(most)s characters.") % {"most": LONGEST_CORRECTION}
        )
    now = timezone.now()
    number = earlier[0].number if earlier else _new_number(client, now)
    return Issue(number, len(earlier) + 1, now, actor.name[:200], correction)


def _new_number(client: Client, now: datetime) -> str:
    series = f"{client.slug.upper()}-{now.astimezone(ZoneInfo(client.timezone)).year}-"
    used = client.issued_reports.filter(number__startswith=series).values_list("number", flat=True)
    return f"{series}{max((int(number.removeprefix(series)) for number in used), default=0) + 1:03}"
