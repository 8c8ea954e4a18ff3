"""Every admin URL, as a stranger, as another client's user and as a viewer."""

import pytest
from django.contrib import admin
from django.core.exceptions import ImproperlyConfigured
from django.urls import resolve

from audits.domain.channel import Attachment
from audits.models import Audit, Evidence, Finding, Job, Run
from audits.monitoring.alerts import alert_failure
from audits.monitoring.schedules import set_schedule
from audits.pipeline.summarise import rescore
from audits.storage import evidence
from groundtruth.admin.site import site
from groundtruth.models import Client, Role
from groundtruth.revisions.actor import COMMAND_LINE
from reports.models import Branding, Commentary, FindingWording
from tests.audits.admin.pages import url
from tests.audits.admin.users import member, operator
from tests.plumbline.admin_site.url_discovery import SLOW, contents, routes, submissions
from tests.support import case, record_review

# In everything that belongs to Acme, and long enough not to turn up in a random token.
MARK = "zqxjvkwzqxjv"
SETTING = "operators-only-header"
EVERY_ROLE = Role.EDITOR | Role.APPROVER | Role.REVIEWER


@pytest.fixture
def acme(ops, bot, judge):
    ops.connect(bot, name=f"Bot {MARK}", repetitions=1, headers={"X-Note": SETTING})
    bot.default = f"No, {MARK}."
    ops.approve(case(f"RET-{MARK}", grading="semantic", must_contain=""))
    ops.audit()
    ops.must("import_cases", "acme", ops.write("draft.json", [case(f"RET-{MARK}", must_contain=MARK)]))
    Client.objects.update(name=f"Acme {MARK}")
    acme, file = Client.objects.get(), Attachment("page.txt", "text/plain", MARK.encode())
    evidence.store(acme.pk, {file.digest: file.content})
    Audit.objects.update(check_files=evidence.listed([file]))
    Job.objects.create(target=acme.targets.get(), problem=SETTING)
    set_schedule(acme.targets.get(), "0 3 * * *")
    acme.destinations.create(name=SETTING, url="${PLUMBLINE_SECRET_UNSET}")
    alert_failure(acme.targets.get(), SETTING)
    Finding.objects.update(assignee=member(acme, email=f"{MARK}@example.com"))
    return acme


@pytest.fixture
def other(acme):
    other = Client.objects.create(slug="other", name="Other")
    other.targets.create(slug="bot", kind="openai", config={})
    return other


def addresses(acme):
    found = {route: route.address(acme) for route in routes()}
    missing = [route.name for route, address in found.items() if address is None]
    assert not missing, "Give Acme a row for these pages, so that they are walked"
    return found


def leaks(response, word=MARK):
    return word.encode() in response.getvalue().lower()


@pytest.fixture
def forms(as_user, acme):
    """What those with every right could send about Acme. Also proves that the walk reaches real pages."""
    people, found = [as_user(operator()), as_user(member(acme, EVERY_ROLE))], []
    for route, address in addresses(acme).items():
        found.append((address, {"target": "bot"}))
        if route.name in SLOW:
            continue
        pages = [person.get(address) for person in people]
        assert {page.status_code for page in pages} <= {200, 302, 403, 404, 405}
        for page in pages:
            if page.status_code == 200 and page["Content-Type"].startswith("text/html"):
                found += [each for each in submissions(page, address) if each not in found]
    assert sum(len(data) > 1 for _, data in found) > 20
    return found


def test_a_stranger_is_sent_to_sign_in_from_every_page(as_user, acme):
    browser = as_user()
    for address in addresses(acme).values():
        assert browser.get(address).url.startswith(url("login")), address


def test_another_clients_user_sees_nothing_of_acme(as_user, acme, other):
    browser, insider = as_user(member(other, EVERY_ROLE)), as_user(member(acme, EVERY_ROLE))
    target, shown = acme.targets.get().pk, 0
    probes = ["", "?client=acme", f"?target={target}", "?q=RET", f"?client__id__exact={acme.pk}", "?_popup=1"]
    for route, address in addresses(acme).items():
        shown += route.name not in SLOW and leaks(insider.get(address))
        if route.parameters:
            refused = browser.get(address)
            assert refused.status_code in (302, 403, 404, 405), address
            assert not leaks(browser.get(address, follow=True)), address
        else:
            for probe in probes:
                assert not leaks(browser.get(address + probe, follow=True)), address + probe
    assert shown > 15


def test_only_operators_see_how_a_target_is_set_up(as_user, acme):
    browser = as_user(member(acme, EVERY_ROLE))
    for route, address in addresses(acme).items():
        assert route.name in SLOW or not leaks(browser.get(address), SETTING), address
    guess = {"config__headers__icontains": SETTING}
    assert browser.get(url("audits_audit_changelist"), guess).status_code == 400
    assert leaks(as_user(operator()).get(url("audits_target_change", acme.targets.get().pk)), SETTING)


def test_neither_a_viewer_nor_another_clients_user_can_change_anything(as_user, acme, other, forms):
    outsider = member(other, EVERY_ROLE)
    # A role for one client gives nothing where the same person only views.
    acme.memberships.create(user=(both := member(other, EVERY_ROLE)))
    browsers = [as_user(user) for user in (member(acme), outsider, both)]
    before = contents()
    for browser in browsers:
        for address, data in forms:
            browser.post(address, data)
    for route, address in addresses(acme).items():
        if route.name not in SLOW:
            browsers[0].get(address)
    assert contents() == before

    # Nor by naming Acme's rows in a form that is sent to one's own client.
    before = contents(acme)
    for address, data in forms:
        match = resolve(address.partition("?")[0])
        if list(match.kwargs) == ["client"]:
            assert not leaks(browsers[1].post(url(match.url_name, other.pk), data, follow=True)), address
    assert contents(acme) == before


# Their forms only add something, start something, or name the very thing that they act on.
OVERWRITE_NOTHING = {
    *("password_change", "auth_user_invite", "auth_user_withdraw", "auth_user_reset"),
    *("audits_audit_start", "audits_destination_change", "audits_destination_test", "reports_report_issue"),
    *("audits_audit_stop", "audits_target_archive", "audits_destination_add"),
    *(
        "audits_target_add_chat",
        "audits_target_add_website",
        "audits_target_readiness",
        "groundtruth_case_add_policy",
    ),
    *(f"groundtruth_case_{name}" for name in ("decide", "retire", "starter", "upload", "tryout", "answers")),
}


def test_every_form_that_can_overwrite_carries_a_stamp_and_refuses_an_old_one(as_user, acme, forms):
    finding = Finding.objects.get()
    Finding.objects.update(disposition=Finding.Disposition.DISPUTED)
    report = {"language": acme.report_language}
    Commentary.objects.create(audit=Audit.objects.get(), summary="Theirs", **report)
    FindingWording.objects.create(finding=finding, title="Theirs", **report)
    Branding.objects.create(pk=1, name="Theirs")
    record_review(Run.objects.last(), "fail", "Theirs", COMMAND_LINE)
    rescore(finding.target)
    people = [as_user(operator()), as_user(member(acme, EVERY_ROLE))]
    wording = f"{url('reports_report_wording', Audit.objects.get().pk)}?finding={finding}"
    before, refused = contents(), set()
    for address, data in [*forms, *submissions(people[0].get(wording), wording)]:
        name = resolve(address.partition("?")[0]).url_name
        is_form = len(data) > 1 and "csrfmiddlewaretoken" in data
        if "seen" not in data:
            assert not is_form or name in OVERWRITE_NOTHING, f"{name} needs an EditingForm"
        # A rule's form merges instead, which the tests of rules show.
        elif not name.endswith(("_add", "_new", "case_edit")) and data.get("action") not in (
            "commented",
            "retest",
        ):
            pages = [each.post(address, data | {"seen": "old"}, follow=True) for each in people]
            assert any("Someone else changed this" in page.text for page in pages), name
            refused.add(name)
    assert contents() == before
    assert len(refused) >= 10, refused


def test_a_page_cannot_be_added_without_scoping():
    with pytest.raises(ImproperlyConfigured):
        site.register(Evidence, admin.ModelAdmin)
