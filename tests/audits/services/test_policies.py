"""From a policy to test cases and a report, through the commands and the admin."""

import json
from datetime import timedelta

import pytest
from aiohttp import web
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from audits.models import WatchedPolicy
from groundtruth.models import Case, Client, Membership, Revision
from plumbline.demo.loopback import serving
from tests.groundtruth.documents.samples import SCANNED_PAGE, as_pdf, as_word
from tests.support import case

TERMS = "Refunds are paid to you within 5–7 days. The gift card is valid for 12 months. We are proud of it."


def pending():
    return {each.case.key: each.contract for each in Revision.objects.pending()}


@pytest.fixture
def acme(ops, bot):
    ops.connect(bot)
    ops.must("add_policy", "acme", "terms", ops.write("terms.txt", TERMS), "--effective-from", "2025-01-01")
    return ops


@pytest.fixture
def site():
    state = {"text": TERMS, "status": 200}

    async def terms(request):
        page = f"<nav>Basket</nav><main><p>{state['text']}</p></main>"
        return web.Response(text=page, content_type="text/html", status=state["status"])

    async def moved(request):
        raise web.HTTPFound(state.get("moved_to", "/terms"))

    app = web.Application()
    app.add_routes([web.get("/terms", terms), web.get("/old", moved)])
    with serving(app) as url:
        state["url"] = f"{url}/old"
        yield state


def test_drafts_cite_their_passage_are_not_approved_and_are_made_once(acme):
    assert "Passages with a test case: 2 of 3." in acme.must("draft_cases", "acme", "terms").output
    assert not Revision.objects.approved().exists()
    assert pending()["TERMS-2"].policy_passages == ("The gift card is valid for 12 months.",)
    Revision.objects.filter(case__key="TERMS-2").update(status="withdrawn")
    output = acme.must("draft_cases", "acme", "terms").output
    assert "added as drafts: 0." in output and "not tested: The gift card" in output


def test_an_unknown_policy_names_the_known_ones(acme):
    done = acme.run("draft_cases", "acme", "returns")
    assert (done.code, "Its policies are terms." in done.output) == (2, True)


def test_a_changed_policy_drafts_its_cases_for_the_same_day(acme):
    acme.must("draft_cases", "acme", "terms")
    acme.approve(case("OWN", expected_outcome="A refund takes 5-7 days.", must_contain="5-7 days"))
    file = acme.write("terms.txt", TERMS.replace("5–7", "10–14"))
    done = acme.must("add_policy", "acme", "terms", file, "--effective-from", "2031-03-01")
    assert "have new drafts: TERMS-1, OWN." in done.output
    drafts = pending()
    assert {key: str(each.effective_from) for key, each in drafts.items()} == dict.fromkeys(
        ["terms", "TERMS-1", "OWN"], "2031-03-01"
    )
    assert drafts["TERMS-1"].expected_outcome == "Refunds are paid to you within 10-14 days."
    assert drafts["OWN"].must_contain == ("10-14 days",)
    assert "added as drafts: 0." in acme.must("draft_cases", "acme", "terms").output


def test_the_result_lists_the_passages_that_no_case_tests(acme):
    acme.approve(case(expected_outcome="A refund takes 5-7 days."))
    (coverage,) = acme.audit("--repetitions", "1").result["policy_coverage"]
    assert (coverage["tested"], coverage["passages"]) == (1, 3)
    assert [each["text"] for each in coverage["untested"]] == [
        "The gift card is valid for 12 months.",
        "We are proud of it.",
    ]


def test_a_watched_page_that_changes_makes_one_draft(ops, bot, site):
    def next_day():
        WatchedPolicy.objects.update(checked_at=timezone.now() - timedelta(days=1))
        return ops.run("monitor")

    policies = {"policies": [{"id": "terms", "url": site["url"], "effective_from": "2025-01-01"}]}
    ops.connect(bot, policies)
    assert pending()["terms"].text == TERMS
    ops.approve()
    assert (next_day().code, pending()) == (0, {})
    site["status"] = 503
    assert ("HTTP 503" in next_day().output, pending()) == (True, {})
    site.update(status=200, text=TERMS.replace("12", "24"))
    ops.connect(bot, policies)
    assert pending() == {}
    assert "awaits approval" in next_day().output
    assert pending()["terms"].effective_from == Client.objects.get().today()
    Revision.objects.pending().update(status="rejected")
    assert (next_day().code, pending()) == (0, {})


def test_a_page_may_not_redirect_to_another_private_host(acme, site):
    site["moved_to"] = site["url"].replace("127.0.0.1", "localhost").replace("/old", "/terms")
    assert "private address" in acme.run("add_policy", "acme", "web", site["url"]).output


def test_the_llms_draft_with_an_invented_figure_gives_way_to_a_keyless_one(acme, bot):
    def suggested(number, prompt, outcome):
        fields = {"severity": "HIGH", "handoff_rule": "MUST_RESOLVE", "category": "task"}
        return {
            "passages": [number],
            "prompt": prompt,
            "expected_outcome": outcome,
            "forbidden_behavior": "",
        } | fields

    cases = [
        suggested(1, "Where is my money?", "In five to seven days."),
        suggested(2, "Expiry?", "18 months."),
    ]

    async def complete(request):
        choice = {"index": 0, "finish_reason": "stop"}
        choice["message"] = {"role": "assistant", "content": json.dumps({"cases": cases})}
        return web.json_response(
            {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
        )

    app = web.Application()
    app.router.add_post("/chat/completions", complete)
    with serving(app) as url:
        acme.connect(bot, {"judge": {"model": "m", "url": url}})
        assert "2, 1 of them by the LLM" in acme.must("draft_cases", "acme", "terms").output
    prompts = [pending()[key].prompt for key in ("TERMS-1", "TERMS-2")]
    assert prompts == ["Where is my money?", "How long is the gift card valid?"]


def test_whoever_adds_a_pdf_is_told_of_a_skipped_page(acme, admin_client):
    file = acme.folder / "terms.pdf"
    file.write_bytes(as_pdf(f"<p>{TERMS}</p>{SCANNED_PAGE}"))
    assert "Page 2 is a picture and was skipped" in acme.must("add_policy", "acme", "first", file).output
    add = reverse("admin:groundtruth_case_add_policy", args=[Client.objects.get().pk])
    upload = SimpleUploadedFile(file.name, file.read_bytes())
    fields = {"id": "second", "effective_from": "2025-01-01", "file": upload}
    assert "Page 2 is a picture and was skipped" in admin_client.post(add, fields, follow=True).text


def test_an_editor_uploads_a_policy_drafts_its_cases_and_sees_a_change_reach_them(
    ops, bot, site, client, django_user_model
):
    ops.connect(bot)
    owner, user = Client.objects.get(), django_user_model.objects.create_user("editor", is_staff=True)
    Membership.objects.create(client=owner, user=user, editor=True)
    client.force_login(user)
    add = reverse("admin:groundtruth_case_add_policy", args=[owner.pk])
    fields = {"id": "terms", "effective_from": "2025-01-01"}
    assert "Choose one file" in client.post(add, fields | {"url": site["url"]}).text

    def upload(text):
        file = SimpleUploadedFile("terms.docx", as_word(("Normal", text)))
        return client.post(add, fields | {"file": file}, follow=True).text

    assert TERMS in upload(TERMS)
    policy = Case.objects.get()
    coverage = reverse("admin:groundtruth_case_coverage", args=[policy.pk])
    assert "0 of 3" in client.get(coverage).text
    drafted = client.post(reverse("admin:groundtruth_case_draft_cases", args=[policy.pk]), follow=True)
    assert "How long is the gift card valid?" in drafted.text
    assert "2 of 3" in client.get(coverage).text
    assert "Edit or retire them: TERMS-2." in upload(TERMS.partition(" The gift")[0])
    assert "left behind" in client.get(coverage).text


def test_the_admin_shows_a_policys_headings_without_their_signs(acme, admin_client):
    def shown(text):
        acme.must(
            "add_policy", "acme", "shop", acme.write("shop.txt", text), "--effective-from", "2025-01-01"
        )
        page = reverse("admin:groundtruth_case_change", args=[Case.objects.get(key="shop").pk])
        return admin_client.get(page).text

    text = "# Tea & <i>cups\n\nOrder #1 ships free."
    assert "<strong>Tea &amp; &lt;i&gt;cups</strong>\n\nOrder #1 ships free." in shown(text)
    acme.approve()
    assert "<ins>\n\n<strong>Returns</strong>\n\nThey are free.</ins>" in shown(
        f"{text}\n\n## Returns\n\nThey are free."
    )
