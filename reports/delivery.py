"""Writes reports into folders. Commands, the scheduler, the demo and the admin all come through here."""

from collections.abc import Sequence
from dataclasses import astuple
from datetime import datetime
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection

from audits.domain.channel import Attachment
from audits.domain.outcome import Check
from audits.models import Audit
from audits.pipeline.summarise import rescore
from audits.results.builder import result_of
from audits.results.masking import masker_for
from audits.storage.evidence import read_many
from groundtruth.models import Client
from plumbline_core.errors import InputError
from reports.archive import extract_archive
from reports.customisation import Brand, Edition, Issue, Wording
from reports.evidence_files import EvidenceSource
from reports.models import Branding, Commentary, FindingWording, IssuedReport
from reports.output_folder import replacing
from reports.rendering import render_finding, render_report, render_scan


def write_report(
    audit: Audit, out_dir: Path, language: str | None = None, *, draft: bool = False
) -> IssuedReport | None:
    """Writes and returns the issued report, if there is one in that language. Otherwise writes a draft.

    It first does any rescoring that is still queued, since a command may run without a worker.
    """
    rescore(audit.target)
    language = language_of_report(audit, language)
    issued = None if draft else audit.issued_reports.filter(language=language).last()
    if issued:
        with replacing(out_dir) as folder:
            extract_archive(issued, folder)
    else:
        write_draft(audit, out_dir, edition_of(audit, language))
    return issued


def write_draft(audit: Audit, out_dir: Path, edition: Edition) -> None:
    """Changes nothing in the database, so a page may call it."""
    result = result_of(audit)
    with replacing(out_dir) as folder:
        render_report(result, edition, evidence_of(audit), folder)


def write_finding(audit: Audit, finding_id: str, out_dir: Path, edition: Edition) -> None:
    result = result_of(audit)
    findings = {finding.id: finding for finding in result.findings}
    if finding_id not in findings:
        known = ", ".join(findings) or "none"
        raise InputError(f"Audit {audit.pk} has no open finding “{finding_id}”. Open findings: {known}.")
    with replacing(out_dir) as folder:
        render_finding(result, findings[finding_id], edition, evidence_of(audit), folder)


def write_scan_report(
    url: str,
    scanned_at: datetime,
    checks: Sequence[Check],
    attachments: Sequence[Attachment],
    out_dir: Path,
    language: str | None = None,
    brand: Brand | None = None,
) -> None:
    """Needs no database."""
    edition = Edition(language_for(None, language), brand or Brand())
    with replacing(out_dir) as folder:
        render_scan(url, scanned_at, checks, attachments, edition, folder)


def brand_if_set_up() -> Brand:
    """A scan needs no database and makes none, but it carries the firm's branding where there is one."""
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return Brand()
    try:
        return Branding.current()
    except DatabaseError:  # The database is down, damaged or not set up yet.
        return Brand()


def language_for(client: Client | None, asked: str | None) -> str:
    """What was asked for, or else the client's language, or English if reports do not come in that."""
    offered = [code for code, _name in settings.LANGUAGES]
    if asked and asked not in offered:
        raise InputError(f"Reports do not come in “{asked}”. Languages: {', '.join(offered)}.")
    return asked or (client.report_language if client else "en")


def language_of_report(audit: Audit, asked: str | None) -> str:
    """Unless a language is asked for, an issued report goes before a draft in the client's language."""
    own = language_for(audit.target.client, asked)
    issued = [] if asked else [each.language for each in audit.issued_reports.all()]
    return issued[-1] if issued and own not in issued else own


def edition_of(audit: Audit, language: str, issues: Sequence[Issue] = ()) -> Edition:
    # An operator may paste a leaked canary into a text of their own.
    mask = masker_for(audit)
    commentary = Commentary.objects.filter(audit=audit, language=language).first()
    rows = FindingWording.objects.filter(finding__target=audit.target_id, language=language)
    return Edition(
        language=language,
        brand=Branding.current(),
        summary=mask(commentary.summary) if commentary else "",
        wordings={
            str(row.finding): Wording(*map(mask, astuple(row.wording)))
            for row in rows.select_related("finding")
            if any(astuple(row.wording))
        },
        issues=tuple(issues),
    )


def released_edition(audit: Audit, language: str) -> Edition:
    """For anyone but an operator. The operator's words leave the firm only as they were issued."""
    issued = audit.issued_reports.filter(language=language).last()
    wordings = {id: Wording(**words) for id, words in issued.wordings.items()} if issued else {}
    return Edition(language, Branding.current(), wordings=wordings)


def evidence_of(audit: Audit) -> EvidenceSource:
    return partial(read_many, audit.target.client_id)
