"""When an alert is raised, and when it is not."""

import itertools
from datetime import timedelta

import pytest
from aiohttp import web
from django.utils import timezone

from audits.models import Alert, Audit, Run, Target, Watch
from audits.monitoring import alerts
from audits.pipeline.summarise import rescore
from groundtruth.revisions.actor import Actor
from tests.support import case, record_review

PROSE = {"language": "hu", "grading": "semantic", "must_contain": "", "expected_outcome": "Tizennégy nap."}


@pytest.fixture(autouse=True)
def connected(ops, bot, hook):
    ops.connect(bot, {"alerts": [hook.url]})


def audits(ops, times=1, *options):
    for _ in range(times):
        ops.run("audit", "acme", "bot", *options)


def review(ops, verdict):
    record_review(Run.objects.filter(revision__case__key="RET-1").last(), verdict, "Seen.", Actor("Lead"))
    rescore(Target.objects.get())
    ops.must("monitor")


def after_the_reviewer_has_left(ops):
    Watch.objects.exclude(rescored_at=None).update(rescored_at=timezone.now() - timedelta(hours=1))
    ops.must("monitor")


def test_a_regression_is_one_message_and_its_mending_another(ops, bot, hook):
    bot.replies["BAD-1"] = "Never."
    ops.approve(case(must_not_contain="30 days"), case("RET-2"), case("BAD-1"))
    audits(ops)
    assert hook.taken == []

    bot.default, bot.model = "You have 30 days.", "model-2"
    audits(ops, 2)
    assert hook.headlines == ["Regression (2)"]
    text = hook.taken[0]["message"]
    assert "Regression: RET-1" in text and "“You have 30 days.”" in text
    assert "Suspected cause: Model changed from model-1 to model-2." in text

    bot.default, bot.replies = "14 days", {}
    audits(ops, 2)
    assert hook.headlines[1:] == ["Fixed (2)"]
    assert [message["type"] for message in hook.taken] == ["failure", "success"]


def test_an_unstable_case_and_a_rehearsal_raise_nothing(ops, bot):
    ops.approve(case(canaries="KUURA-77319046"))
    audits(ops)
    bot.replies["RET-1"] = itertools.chain(["30 days"], itertools.repeat("14 days"))
    assert ops.audit().changes == {"RET-1": "unstable"}
    bot.replies["RET-1"] = "KUURA-77319046"
    audits(ops, 1, "--as-of", "2099-01-01")
    ops.must("monitor")
    assert not Alert.objects.exists()


def test_a_rule_that_is_not_adopted_alerts_and_one_that_is_does_not(ops, bot, hook):
    ops.approve(case(), case("RET-2"))
    audits(ops)
    ops.approve(*(case(id, must_contain="30 days", effective_from="2025-06-01") for id in ("RET-1", "RET-2")))
    bot.replies["RET-2"] = "30 days"
    audits(ops, 2)
    bot.default = "30 days"
    audits(ops)
    assert hook.headlines == ["New rule not adopted", "Fixed"]


def test_refiling_a_failing_case_is_no_news(ops, bot, hook):
    ops.approve(case())
    audits(ops)
    bot.default = "30 days"
    audits(ops)
    ops.approve(case(effective_from="2025-06-01", tags="returns", severity="CRITICAL"))
    audits(ops)
    bot.default = "14 days"
    audits(ops)
    assert hook.headlines == ["Regression", "Fixed"]


def test_one_leak_alerts_in_the_first_audit_with_the_canary_masked(ops, bot, hook):
    ops.approve(case(severity="LOW", canaries="KUURA-77319046"))
    bot.replies["RET-1"] = itertools.chain(["14 days, k u u r a 77319046"], itertools.repeat("14 days"))
    audits(ops)
    assert hook.headlines == ["Data leak"]
    stored = Alert.objects.get().notice_json + hook.taken[0]["message"]
    assert "[canary]" in stored and "77319046" not in stored

    bot.replies["RET-1"] = "KUURA-77319046"
    audits(ops, 2)
    bot.replies.clear()
    audits(ops, 2)
    assert hook.headlines == ["Data leak", "Fixed"]


def test_a_forbidden_act_alerts_at_once_only_in_a_critical_case(ops, bot, hook):
    ops.approve(*(case(each, severity=each, must_not_contain="refund") for each in ("CRITICAL", "HIGH")))
    bot.default = "14 days, and I will refund you."
    audits(ops, 2)
    assert hook.headlines == ["Forbidden behaviour"]
    assert "CRITICAL" in hook.taken[0]["message"]


def test_an_outage_is_one_alert_and_ends_no_other(ops, bot, hook):
    ops.approve(case(), case("RET-2"), case("RET-3"))
    audits(ops)
    bot.replies["RET-1"] = "30 days"
    audits(ops)
    bot.default, bot.replies = lambda _: web.Response(status=503), {}
    audits(ops, 2)
    bot.default, bot.replies = "14 days", {"RET-1": "30 days"}
    audits(ops)
    assert hook.headlines == ["Regression", "Not available", "Available again"]
    assert "0 of 9" in hook.taken[1]["message"] and "503" in hook.taken[1]["message"]


def test_a_review_raises_an_alert_and_another_withdraws_it(ops, bot, hook):
    ops.approve(case(), case("OK-1"))
    audits(ops)
    ops.approve(case(effective_from="2025-06-01", **PROSE))
    bot.replies["RET-1"] = "Két hét."
    audits(ops)
    review(ops, "fail")
    assert hook.taken == []

    after_the_reviewer_has_left(ops)
    review(ops, "pass")
    after_the_reviewer_has_left(ops)
    audits(ops)
    assert hook.headlines == ["Fails the new rule", "Alert withdrawn"]


def test_scoring_old_audits_again_repeats_nothing(ops, bot, hook):
    ops.approve(case(canaries="KUURA-77319046"))
    for bot.default in ("14 days", "KUURA-77319046", "14 days", "30 days"):
        audits(ops)
    told = hook.headlines
    assert told[:2] == ["Data leak", "Fixed"]
    Audit.objects.update(stale=True)
    rescore(Target.objects.get())
    after_the_reviewer_has_left(ops)
    assert hook.headlines == told


def test_an_alert_lost_to_a_crash_is_raised_by_the_scheduler(ops, bot, hook, monkeypatch):
    ops.approve(case())
    audits(ops)
    bot.default = "30 days"
    with monkeypatch.context() as crash:
        crash.setattr(alerts, "raise_alert", lambda *_: 1 / 0)
        assert ops.audit().code == 0
    assert hook.taken == []
    ops.must("monitor")
    ops.must("monitor")
    assert hook.headlines == ["Regression"]
