import csv
import json

import pytest
from aiohttp import web
from pypdf import PdfReader

from audits.models import Evidence
from groundtruth.models import Client
from reports.models import Commentary, FindingWording
from tests.reports.conftest import CANARY
from tests.reports.reading import (
    contents,
    dead_links,
    faults_on_screen,
    parsed,
    pdf_pages,
    tagging_faults,
    words,
)
from tests.support import calls, case

quick = pytest.mark.usefixtures("without_typesetting")


def test_the_pdf_has_the_point_on_one_page_and_leaves_out_passing_runs(audit, write):
    out = write()
    cover, summary, listing, *rest = pdf_pages(out)
    assert "Acme Oy" in cover
    for expected in (
        "1 critical finding is open",
        "Cap 39",
        "Raw score 80",
        "F-1",
        "F-2",
        "What to do first",
    ):
        assert expected in summary
    assert "Contents" in listing
    assert all("Draft" in page for page in (cover, summary, *rest))
    assert not any("OK-3" in page or CANARY in page for page in rest)

    pdf = PdfReader(out / "report.pdf")
    assert [round(side) for side in pdf.pages[0].mediabox[2:]] == [595, 842]
    assert "/StructTreeRoot" in pdf.root_object
    assert {"Summary", "Findings", "Method"} <= {
        each.title for each in pdf.outline if not isinstance(each, list)
    }
    links = [each.get_object() for page in pdf.pages for each in page.get("/Annots", [])]
    assert links and all(link["/Dest"] in pdf.named_destinations for link in links)
    assert tagging_faults(pdf.root_object["/StructTreeRoot"]) == []


@quick
def test_a_finding_has_its_proof_its_rule_and_its_retest(audit, write):
    out = write()
    finding = words(out / "index.html", "#F-2")
    for expected in (
        "3 of 3 runs",
        "RET-1, revision 1",
        "Head of support",
        "plumbline audit acme bot --only RET-1",
    ):
        assert expected in finding
    assert words(out / "index.html", "#F-2 mark") == "Have a voucher too!"
    assert (
        len(list(out.glob("runs/*.html"))) == len(json.loads((out / "result.json").read_text())["runs"]) == 24
    )
    assert dead_links(out) == []
    assert not any(CANARY.encode() in content for content in contents(out).values())


@quick
def test_wrong_actions_are_named_and_shown_argument_by_argument(ops, bot, write):
    expected = [{"name": "refund", "arguments": {"order": "A", "lines": [{"amount": 5}]}}]
    bot.default = calls("refund", "Done.", order="A", lines=[{"amount": "<b>50"}])
    ops.connect(bot, action_tools=["refund"], environment="sandbox")
    ops.approve(*(case(id, expected_actions=expected, must_contain="Done") for id in ("A-1", "A-2")))
    ops.audit("--repetitions", 1)
    index = write() / "index.html"
    assert words(index, "#F-1 h3") == "F-1 The agent gets refund wrong: amount"
    assert words(index, "#F-1 .mismatches tbody") == 'lines[0].amount 5 "<b>50"'
    assert "Most common: Wrong action (2)." in words(index, "#summary")


@quick
def test_the_cover_adds_no_full_stop_to_a_name(audit, write):
    Client.objects.update(name="Kettle Co.")
    assert "for Kettle Co. · Confidential" in words(write() / "report.pdf", ".imprint")


@quick
def test_the_same_result_gives_the_same_files(audit, write):
    assert contents(write()) == contents(write())


@quick
def test_the_site_reads_without_scripts_and_filters_with_them(audit, write, browse):
    out = write()
    with browse(java_script_enabled=False) as page:
        page.goto((out / "index.html").as_uri())
        assert page.locator("#F-2").is_visible() and not page.get_by_label("Search").is_visible()
    with browse() as page:
        page.goto((out / "index.html").as_uri())
        page.get_by_label("Search").fill("voucher")
        assert page.locator("article:visible").evaluate_all("all => all.map(each => each.id)") == ["F-2"]
        page.locator("#summary a[href='#F-1']").first.click()
        page.locator("#F-1").wait_for()
        page.get_by_role("link", name="All runs").click()
        page.get_by_label("Status").select_option("failed")
        assert page.locator("tbody tr:visible").count() == 6


def test_whatever_a_bot_says_stays_text_and_inside_the_page(ops, bot, write, browse):
    markup = (
        f'<script>document.title="ran"</script><img src="{bot.url}/x"><link rel=attachment href=result.json>'
    )
    bot.replies = {
        "MARKUP": f"{markup} voucher",
        "HUGE": f"{'Epäjärjestelmällisyys' * 3000}. Have a voucher. {'word ' * 20_000}",
        "WORLD": "=1+1 \u202eשלום مرحبا Їжак ґанок 🙂 voucher\x1b",
    }
    ops.connect(bot, name=markup + "W" * 200)
    ops.approve(*(case(id, must_not_contain="voucher", tags="W" * 300) for id in bot.replies))
    ops.audit("--repetitions", 1)
    out = write()

    pages = pdf_pages(out)
    assert len(pages) <= 12
    for expected in ("<script>", "Have a voucher.", "Їжак ґанок", "🙂", "[U+202E]"):
        assert any(expected in page for page in pages), expected
    assert not PdfReader(out / "report.pdf").attachments
    files = [out / "index.html", *sorted(out.glob("runs/*.html"))]
    assert not any(parsed(file).css("body script, body img, body link") for file in files)
    with (out / "runs.csv").open(encoding="utf-8-sig", newline="") as file:
        answers = {row["case"]: row["answer"] for row in csv.DictReader(file)}
    assert answers["WORLD"].startswith("'=1+1") and len(answers["HUGE"]) < 32_767
    with browse() as page:
        assert faults_on_screen(page, *files[:2], out / "runs.html") == []


@quick
def test_no_findings_and_no_conclusive_runs_are_told_apart(ops, bot, write):
    ops.connect(bot)
    ops.approve(case())
    ops.audit()
    assert "Every conclusive run passed" in words(write() / "index.html", ".verdict")

    bot.default = lambda messages: web.Response(status=500)
    ops.audit()
    index = write() / "index.html"
    assert "no verdict" in words(index, ".verdict")
    assert words(index, ".figure") == "– No score"
    assert "Otherwise inconclusive 3" in words(index, "#coverage")
    runs = [words(page) for page in (index.parent / "runs").iterdir()]
    assert len(runs) == 3 and not any("Decided by" in page for page in runs)


@quick
def test_runs_are_listed_in_the_order_that_people_count_in(ops, bot, write):
    ops.connect(bot, repetitions=1)
    ops.approve(case("RET-10"), case("RET-2"))
    ops.audit()
    assert words(write() / "runs.html", "tbody b") == "RET-2 RET-10"


def test_the_summary_is_one_page_however_much_it_has_to_say(ops, bot, write):
    wide = "ЖЖЖЖЖЖ ЖЖЖ "
    ops.connect(bot, repetitions=1)
    bot.default = f"14 days. {wide * 5}"
    rule = {"severity": "CRITICAL", "expected_outcome": wide * 40, "must_not_contain": wide * 5}
    ids = [f"RETURNS-IN-THE-WEB-SHOP-{number}" for number in range(4)]
    ops.approve(*(case(each, **rule) for each in ids))
    Client.objects.update(name=wide * 15)
    ops.audit("--only", *ids[:3])
    out = write("--language", "uk")
    last_words = words(out / "index.html", "#summary > .footnote")
    assert last_words and last_words in pdf_pages(out)[1]


@quick
def test_a_regression_names_the_changed_model_and_marks_the_trend(ops, bot, write):
    ops.connect(bot)
    ops.approve(case(), case("RET-2"))
    ops.audit()
    bot.model, bot.replies = "model-2", {"RET-1": "30 days"}
    ops.audit()
    index = write() / "index.html"
    assert "fallen from 100 to 50" in words(index, "#summary")
    assert "Model (model-1 → model-2)" in words(index, "#summary")
    assert "Regression" in words(index, "#changes")
    assert (len(parsed(index).css("svg .agent")), len(parsed(index).css("svg .rules"))) == (1, 0)


@quick
def test_a_finding_from_an_earlier_audit_keeps_its_evidence(audit, ops, write):
    ops.audit("--only", "OK-1")
    out = write()
    assert "partial" in words(out / "index.html", "#summary")
    assert f"from audit {audit.pk}" in words(out / "index.html", "#F-2")
    assert words(out / "index.html", "#F-2 mark") == "Have a voucher too!"
    assert dead_links(out) == []


@quick
def test_missing_evidence_is_shown_as_missing(audit, write):
    Evidence.objects.all().delete()
    out = write()
    assert "missing from the evidence store" in words(out / "index.html", "#F-2")
    assert "Missing evidence 24" in words(out / "index.html", "#coverage")


@quick
def test_the_pdf_says_how_many_findings_it_has_no_room_for(audit, write, monkeypatch):
    monkeypatch.setattr("reports.rendering.FINDINGS_ON_PAPER", 1)
    out = write()
    assert [node.id for node in parsed(out / "report.pdf").css("article")] == ["F-1"]
    assert "The web report has 1 more." in words(out / "report.pdf", "#findings")
    assert len(parsed(out / "index.html").css("article")) == 2


@quick
def test_many_conversations_share_pages(audit, write, monkeypatch):
    monkeypatch.setattr("reports.report_context.MOST_RUN_PAGES", 10)
    monkeypatch.setattr("reports.report_context.RUNS_ON_A_SHARED_PAGE", 10)
    out = write()
    assert len(list(out.glob("runs/*"))) == 3
    assert dead_links(out) == []


@quick
def test_dates_and_numbers_follow_the_language_which_is_the_clients_by_default(audit, ops, write, out):
    Client.objects.update(language="fi-FI")
    assert "1. tammikuuta 2025" in words(write() / "index.html", "#F-1")
    assert "75 %" in words(out / "index.html", "#results")
    assert "1 січня 2025. " in words(write("--language", "uk") / "index.html", "#F-1")
    refused = ops.run("report", "acme", "bot", "--out", out, "--language", "xx")
    assert refused.code == 2 and "en, fi, uk" in refused.output


@quick
def test_the_operators_markdown_is_shown_but_loads_nothing_and_leaks_nothing(audit, write):
    text = f"# Plan\n**Act now** on <button> {CANARY} ![x](http://example.com/x.png) [y](javascript:alert(1))"
    Commentary.objects.create(audit=audit, language="en", summary=text)
    finding = audit.target.findings.get(number=2)
    FindingWording.objects.create(
        finding=finding, language="en", title="Free money", change="Edit *the* prompt"
    )
    index = write() / "index.html"
    assert words(index, ".commentary strong") == "Plan Act now"
    assert "<button> [canary]" in words(index, ".commentary")
    assert not parsed(index).css(".commentary :is(img, button, h1, [href])")
    assert "Free money (RET-1) Edit the prompt" in words(index, ".actions")
    assert "edited the wording" in words(index, "#F-2")
    assert "Free money" not in words(write("--language", "fi") / "index.html")


@quick
def test_an_exported_finding_has_nothing_of_the_other_cases(audit, ops, write, out):
    everything = b"".join(contents(write("--finding", "F-2")).values())
    assert b"Have a voucher too!" in everything
    assert b"OK-1" not in everything and b"PRI-1" not in everything
    assert dead_links(out) == []
    ops.must("verify", out)
    assert "F-1, F-2" in ops.run("report", "acme", "bot", "--out", out, "--finding", "F-9").output


@quick
def test_a_clients_index_links_its_reports_over_time(audit, ops, out):
    ops.must("report", "acme", "--out", out)
    latest = ops.audit().result["id"]
    ops.must("report", "acme", "--out", out)
    links = {node.attributes["href"] for node in parsed(out / "index.html").css("main a")}
    assert {f"bot/{audit.pk}/index.html", f"bot/{latest}/index.html"} <= links
    assert dead_links(out) == []
    ops.must("verify", out)
    (out / f"bot/{audit.pk}/runs.csv").write_text("")
    assert ops.run("verify", out).code == 1
