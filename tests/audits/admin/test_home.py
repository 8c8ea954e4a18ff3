from datetime import UTC, datetime, timedelta

import pytest

from audits.models import Audit
from groundtruth.models import Client, Role
from groundtruth.revisions.actor import Actor
from groundtruth.revisions.drafts import draft
from groundtruth.schemas.chat_case import ChatCase
from tests.audits.admin.pages import said, texts, url
from tests.audits.admin.users import member, operator
from tests.support import case


@pytest.fixture
def acme(ops, bot):
    ops.connect(bot)
    return Client.objects.get()


def test_approvals_are_counted_for_those_who_may_give_them(as_user, acme):
    author, colleague = (member(acme, Role.EDITOR | Role.APPROVER) for _ in range(2))
    draft(acme, [ChatCase(**case())], Actor.of(author))

    def needs(user):
        return texts(as_user(user).get(url("index")), ".needs li")

    assert needs(author) == ["1 rule awaits your approval"]
    Client.objects.update(four_eyes=True)
    assert (needs(author), needs(colleague)) == ([], ["1 rule awaits your approval"])
    [operators] = needs(operator())
    assert "not ready for its first audit" in operators


def test_rules_that_start_or_end_soon_are_announced(as_user, acme, ops):
    soon, later, distant = (str(acme.today() + timedelta(days)) for days in (3, 30, 300))
    ops.approve(
        case("STEADY"),
        case("STARTS", effective_from=later),
        case("ENDS", effective_until=soon),
        case("DISTANT", effective_from=distant),
        case("EXTENDED", effective_until=soon),
    )
    # Neither the corrected text nor the end that was called off is announced.
    ops.approve(case("STARTS", effective_from=later, severity="LOW"), case("EXTENDED"))
    assert texts(as_user(member(acme)).get(url("index")), "#agenda .rows a") == ["ENDS", "STARTS"]


def test_a_rehearsal_or_a_retest_is_not_shown_as_the_score(as_user, acme, ops, bot):
    bot.replies["RET-1"] = "30 days"
    ops.approve(case("RET-1"), case("RET-2", severity="CRITICAL"))
    ops.audit()
    bot.default = "Never"
    ops.audit("--as-of", "2030-01-01")
    ops.audit("--only", "RET-1")
    assert "59 / 100 Capped. The raw score is 66." in said(as_user(member(acme)).get(url("index")))


def test_running_without_rules_says_what_is_missing(as_user, acme):
    page = as_user(operator()).post(url("audits_audit_start", acme.pk), {"target": "bot"}, follow=True)
    assert "no approved rule is in force" in said(page)


def test_times_are_in_the_zone_of_the_client_that_they_belong_to(as_user, acme, ops):
    Client.objects.create(slug="other", name="Other", timezone="Asia/Tokyo")
    ops.approve(case())
    ops.audit()
    Audit.objects.update(started_at=datetime(2026, 1, 15, 23, 30, tzinfo=UTC))
    browser = as_user(operator())
    for address in (url("audits_audit_changelist"), url("audits_audit_change", Audit.objects.get().pk)):
        assert "16 January 2026, 01:30 EET" in said(browser.get(address))
