"""Reviews, on a prose rule in a language that no judge knows."""

import pytest

from audits.domain.outcome import Fault
from audits.models import Audit, Finding, Run
from audits.pipeline.summarise import rescore
from audits.results.builder import result_of
from groundtruth.revisions.actor import Actor
from plumbline_core.errors import InputError
from tests.support import case, record_review

REVIEWER = Actor("Quality lead")


@pytest.fixture(autouse=True)
def undecided(ops, bot):
    ops.connect(bot)
    ops.approve(
        case(language="hu", grading="semantic", must_contain="", expected_outcome="Tizennégy nap."),
        case("OK-1"),
    )
    bot.replies["RET-1"] = "Két hét."
    assert ops.audit().statuses == ["inconclusive"] * 3 + ["success"] * 3


def review(verdict, **options):
    record_review(
        Run.objects.filter(revision__case__key="RET-1").first(), verdict, "Checked.", REVIEWER, **options
    )
    audit = Audit.objects.latest("pk")
    rescore(audit.target)
    return result_of(audit)


def test_one_review_decides_every_equal_answer_without_a_new_run(bot):
    asked = len(bot.requests)

    result = review("fail", fault=Fault.WRONG_CLAIM)

    assert (result.score.capped, result.score.provisional, result.metrics.hallucination.count) == (
        50,
        False,
        3,
    )
    assert (result.runs[0].judge, result.runs[0].machine_status) == ("person", "inconclusive")
    assert len(bot.requests) == asked


def test_a_review_is_reused_for_the_same_answer_and_revision_only(ops, bot):
    review("pass")
    assert ops.audit().statuses[0] == "success"

    bot.replies["RET-1"] = "Három hét."
    assert ops.audit().statuses[0] == "inconclusive"

    bot.replies["RET-1"] = "Két hét."
    ops.approve(
        case(
            language="hu",
            grading="semantic",
            must_contain="",
            expected_outcome="Harminc nap.",
            effective_from="2025-06-01",
        )
    )
    assert ops.audit().statuses[0] == "inconclusive"


def test_overturning_every_run_withdraws_the_finding_from_later_audits_too(ops):
    review("fail")
    ops.audit()
    assert ops.audit("--only", "OK-1").result["score"]["capped"] == 59

    result = review("pass")

    assert (result.score.capped, result.findings) == (100, ())
    assert Finding.objects.get().state == "withdrawn"


def test_regrading_keeps_reviews_and_contacts_nobody(ops, bot):
    review("pass")
    asked = len(bot.requests)

    assert "Score 100" in ops.must("regrade", "acme", "bot").output
    assert len(bot.requests) == asked


def test_an_exact_assertion_cannot_be_overruled():
    with pytest.raises(InputError, match="exact assertion"):
        record_review(Run.objects.filter(revision__case__key="OK-1").first(), "fail", "", REVIEWER)


def test_scoring_an_old_audit_again_leaves_findings_as_the_latest_audit_left_them(ops, bot):
    for reply in ("30 days", "14 days", "30 days"):
        bot.replies["OK-1"] = reply
        ops.audit()
    Finding.objects.update(disposition="accepted")
    opened, resolved = Audit.objects.order_by("pk")[1:3]

    ops.must("regrade", "acme", "bot", "--audit", resolved.pk)
    assert Finding.objects.values_list("state", "disposition").get() == ("open", "accepted")

    bot.replies["OK-1"] = "14 days"
    ops.audit()
    ops.must("regrade", "acme", "bot", "--audit", opened.pk)
    events = [each.event for each in Finding.objects.get(state="resolved").record.history]
    assert events == ["opened", "resolved", "reopened", "resolved"]
