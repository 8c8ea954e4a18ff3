from types import SimpleNamespace

import pytest

from audits.domain.options import Options
from audits.models import Discovery, Target
from audits.pipeline import lease, plan, target_lock
from audits.services.readiness import obstacles
from audits.tasks import discover_scenarios
from groundtruth.models import Client, Revision, Role
from groundtruth.revisions.actor import Actor
from tests.audits.admin.pages import select, url
from tests.audits.admin.users import member, operator
from tests.audits.web.conftest import site  # noqa: F401
from tests.audits.web.support import client_file, page, scenario
from tests.support import case


@pytest.fixture
def send(as_user):
    browser, client = as_user(operator()), Client.objects.create(slug="acme", name="Acme Oy")
    fields = {
        "client": client.pk,
        "name": "Support bot",
        "model": "m",
        "environment": "production",
        "message": "Hi",
    }
    return lambda **more: browser.post(url("audits_target_add_chat"), fields | more, follow=True)


def test_a_test_message_shows_the_answer_and_saves_nothing(send, bot):
    bot.default = "<b>Hello</b>"
    assert "<b>Hello</b>" in select(send(url=bot.url), "#answer")[0].text()
    assert "404" in select(send(url=f"{bot.url}/wrong"), "#answer.bad")[0].text()
    assert not Target.objects.exists()


def test_a_saved_agent_is_told_what_it_still_needs(send, bot):
    page = send(url=bot.url, save="", by="Acme Oy", until="2099-12-31", covers=["handoffs"])
    assert "no approved rule" in page.text and not bot.requests
    assert "not ready for its first audit" in page.client.get(url("index")).text
    spec = Target.objects.get(slug="support-bot").spec
    assert (spec.url, spec.authorization.covers) == (bot.url, ("handoffs",))


@pytest.mark.parametrize("key", ["${PLUMBLINE_SECRET_BOT}", "sk-1234567890abcdef"])
def test_a_secret_is_refused_with_advice_that_works(send, bot, key):
    page = send(url=f"{bot.url}?api_key={key}")
    assert "plumbline load" in select(page, ".errorlist")[0].text()
    assert not bot.requests


def test_readiness_names_the_cases_that_would_get_no_verdict(ops, bot, as_user):
    ops.connect(bot, authorization=None)
    ops.approve(case())
    assert obstacles(Target.objects.get()) == []
    ops.must("starter_pack", "acme")
    ops.approve(
        case("ACT", expected_actions=[{"name": "cancel"}]),
        case("GERMAN", language="de", grading="semantic"),
    )
    found = "\n".join(obstacles(Target.objects.get()))
    for expected in ("authorization. (ACT)", "agent asks. (ACT)", "exactly. (GERMAN)", "planted_canaries"):
        assert expected in found
    assert "RET-1" not in found
    assert "not ready for its first audit" in as_user(operator()).get(url("index")).text


def test_commands_add_a_client_and_an_agent_that_answers(ops, bot):
    ops.must("add_client", "acme", "Acme Oy", "--timezone", "europe/helsinki")
    assert ops.run("add_client", "acme", "Another").code == 2
    assert ops.run("add_target", "acme", "bot", f"{bot.url}/wrong", "--model", "m").code == 3
    assert not Target.objects.exists()

    add = ("add_target", "acme", "bot", bot.url, "--model", "m", "--sandbox")
    ops.must(*add, "--authorized-by", "Acme Oy", "--until", "2099-12-31", "--covers", "handoffs")
    assert ops.run(*add).code == 2
    target = Target.objects.get(client__name="Acme Oy", client__timezone="Europe/Helsinki")
    assert (target.spec.environment, target.spec.authorization.covers) == ("sandbox", ("handoffs",))


def test_only_an_operator_records_an_approval_and_only_with_its_source(ops, bot, as_user):
    ops.connect(bot)
    ops.must("import_cases", "acme", ops.write("draft.json", [case()]))
    client, draft = Client.objects.get(), Revision.objects.get()
    address = url("groundtruth_case_decide", client.pk)
    record = {
        "decision": "record",
        "revision": f"{draft.pk}:{draft.stamp}",
        "by": "Maija",
        "reference": "Email",
    }
    browser = as_user(user := operator())

    assert as_user(member(client, Role.EDITOR | Role.APPROVER)).post(address, record).status_code == 403
    browser.post(address, record | {"reference": " "})
    assert Revision.objects.get().is_pending
    browser.post(address, record)

    approved = Revision.objects.approved().get()
    assert (approved.decided_by, approved.decider) == ("Maija", None)
    assert approved.reference == f"Email; recorded by {Actor.of(user).name}"


def test_a_website_gets_draft_scenarios_once(as_user, site):  # noqa: F811
    site.pages |= {"/": "<a href=/returns>Returns</a>", "/returns": "<p>You may return goods within 14 days."}
    browser, client = as_user(operator()), Client.objects.create(slug="acme", name="Acme Oy")
    fields = {"client": client.pk, "name": "Shop", "url": site.url, "environment": "production"}
    assert select(browser.post(url("audits_target_add_website"), fields), ".errorlist")
    browser.post(url("audits_target_add_website"), fields | {"by": "Acme Oy", "until": "2099-12-31"})

    def discover():
        browser.post(url("audits_target_discover", Target.objects.get().pk))
        discover_scenarios.call(Discovery.objects.get().pk)
        return browser.get(url("audits_target_readiness", Target.objects.get().pk)).text

    first = discover()
    assert "RETURNS-1 passed its trial" in first and "CONTACT-1 is left out" in first
    assert "RETURNS" not in discover()
    draft = Revision.objects.get()
    assert draft.is_pending and (draft.contract.target, draft.contract.source_owner) == ("shop", "Acme Oy")


RETURNS = "<p>You may return goods within 14 days."


def drafted(target):
    discover_scenarios.call(Discovery.objects.create(target=target, requested_by="Maija").pk)
    return Revision.objects.get(case__key="RETURNS-1").contract


def test_drafting_waits_for_a_running_audit_and_never_resets_the_sandbox(ops, site, monkeypatch):  # noqa: F811
    busy = []

    def home(request):
        busy.append(not waited)
        return "<a href=/returns>Returns</a>"

    site.pages |= {"/": home, "/returns": RETURNS, "/reset": "Done"}
    file = client_file(site.url, [scenario()], environment="sandbox", reset="/reset")
    ops.must("load", ops.write("client.yaml", file))
    ops.approve()
    target, waited = Target.objects.get(), []
    audit = plan.begin(target, Options()).audit
    ending_the_audit = SimpleNamespace(sleep=lambda _: waited.append(lease.release(audit)))
    monkeypatch.setattr(target_lock, "time", ending_the_audit)

    with lease.as_worker() as worker:
        target_lock.take(audit, worker)
        assert drafted(target)

    assert busy and not any(busy)
    assert site.writes == []


def test_drafting_reads_a_private_site_with_the_targets_settings(ops, site, monkeypatch):  # noqa: F811
    def private(html):
        def answer(request):
            given = request.headers.get("Authorization"), request.headers.get("X-Stage")
            return html if given == ("Basic cWE6b3Blbi1zZXNhbWU=", "blue") else page("Sign in", 401)

        return answer

    monkeypatch.setenv("PLUMBLINE_SECRET_STAGE", "open-sesame")
    site.pages |= {"/": private("<a href=/returns>Returns</a>"), "/returns": private(RETURNS)}
    login = {"username": "qa", "password": "${PLUMBLINE_SECRET_STAGE}"}
    file = client_file(site.url, [], basic_auth=login, headers={"X-Stage": "blue"}, platform="woocommerce")
    ops.must("load", ops.write("client.yaml", file))

    assert drafted(Target.objects.get()).platform == "woocommerce"
