from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from audits.models import Run
from groundtruth.revisions.actor import COMMAND_LINE
from reports.models import Commentary, IssuedReport
from tests.reports.conftest import CANARY
from tests.reports.reading import contents, words
from tests.support import case, record_review

pytestmark = pytest.mark.usefixtures("without_typesetting")


def issue(ops, *options):
    return ops.run("issue", "acme", "bot", "--by", "Lead auditor", *options)


def test_an_issued_report_is_frozen_and_a_correction_is_a_new_revision(
    audit, ops, write, out, tmp_path, monkeypatch
):
    # Numbers start again each year.
    monkeypatch.setattr(
        "reports.issuing.timezone", SimpleNamespace(now=lambda: datetime(2030, 6, 1, tzinfo=UTC))
    )
    assert issue(ops, "--out", tmp_path / "first").code == 0
    number = IssuedReport.objects.get().number
    assert number == "ACME-2030-001"
    Commentary.objects.create(audit=audit, language="en", summary="An afterthought")
    assert contents(write()) == contents(tmp_path / "first")
    assert "Draft" not in words(out / "index.html") + words(out / "report.pdf")
    assert "An afterthought" in words(write("--draft") / "index.html")

    assert "say what it corrects" in issue(ops).output
    assert issue(ops, "--correction", "Adds a summary.").code == 0
    page = words(write() / "index.html")
    assert f"{number}, revision 2" in page and "Adds a summary." in page and "An afterthought" in page
    assert "Revision 2 has since replaced it" in ops.must("verify", tmp_path / "first").output
    assert "-002, revision 1" in issue(ops, "--language", "fi").output


def test_a_canary_in_a_correction_is_masked(audit, ops, out):
    issue(ops)
    assert issue(ops, "--correction", f"Explains {CANARY}.", "--out", out).code == 0
    assert "Explains" in words(out / "index.html")
    assert CANARY not in words(out / "index.html") + words(out / "report.pdf")
    assert CANARY not in IssuedReport.objects.get(revision=2).correction


def test_issuing_warns_of_open_reviews_and_unfinished_text(ops, bot, out):
    ops.connect(bot)
    ops.approve(case(expected_actions=[]))
    audit = ops.audit().result["id"]
    Commentary.objects.create(audit_id=audit, language="en", summary="TODO")
    warned = issue(ops)
    assert warned.code == 2 and "3 runs are undecided" in warned.output and "TODO" in warned.output
    assert not IssuedReport.objects.exists()
    assert issue(ops, "--anyway").code == 0

    assert "changed since" not in ops.must("report", "acme", "bot", "--out", out).output
    record_review(Run.objects.first(), "pass", "Nothing was changed.", COMMAND_LINE)
    assert "changed since" in ops.must("report", "acme", "bot", "--out", out).output


def test_a_damaged_stored_copy_is_not_delivered(audit, ops, out):
    issue(ops)
    default_storage.save(IssuedReport.objects.get().archive, ContentFile(b"PK"))
    done = ops.run("report", "acme", "bot", "--out", out)
    assert done.code == 2 and "stored copy" in done.output
    assert contents(out) == {}
