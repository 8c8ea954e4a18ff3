import pytest

from audits.models import Audit, Finding, Review, Run
from audits.services.review_queue import Urgency, review_queue
from groundtruth.models import Client, Role
from tests.audits.admin.pages import opened, said, select, texts, url
from tests.audits.admin.users import member
from tests.support import case


def prose(id, severity="MEDIUM", **fields):
    return case(id, grading="semantic", must_contain="", severity=severity, **fields)


@pytest.fixture
def acme(ops, bot, judge):
    ops.connect(bot)
    bot.replies = {
        "PASSED": "Yes, 14 days.",
        "MINOR": "No, 7 days.",
        "OPEN-LOW": "Perhaps.",
        "OPEN-HIGH": "Perhaps <script>alert(1)</script>",
        "CAPS": "No, <b>30 days</b>.",
        "EXACT": "Never.",
    }
    severities = {
        "PASSED": "CRITICAL",
        "MINOR": "MEDIUM",
        "OPEN-LOW": "LOW",
        "OPEN-HIGH": "HIGH",
        "CAPS": "HIGH",
    }
    ops.approve(*(prose(*each) for each in severities.items()), case("EXACT", severity="LOW"))
    ops.audit()
    return Client.objects.get()


@pytest.fixture
def browser(as_user, acme):
    return as_user(member(acme, Role.REVIEWER))


def queued(browser):
    return texts(browser.get(url("audits_run_queue")), "#result_list .id")


def review_of(key):
    return url("audits_run_review", Run.objects.filter(revision__case__key=key).last().pk)


def test_the_queue_has_each_answer_once_with_what_caps_the_score_first(browser):
    assert queued(browser) == ["CAPS", "OPEN-HIGH", "OPEN-LOW", "MINOR", "PASSED"]
    home = texts(browser.get(url("index")), ".needs li")
    assert home == ["3 answers require review", "2 answers are open to optional review"]


def test_the_audit_command_names_the_undecided_cases_and_how_to_review_them(acme, ops):
    output = ops.audit().output
    assert "6 × OPEN-LOW, OPEN-HIGH: Awaiting review." in output
    assert "`plumbline serve`" in output and "`plumbline review acme --export review.xlsx`" in output


def test_the_decisive_words_are_marked_and_stay_text(browser):
    page = browser.get(review_of("CAPS"))
    assert texts(page, "mark") == ["<b>30 days</b>."]
    assert "Returns are accepted for 14 days." in said(page)
    assert not select(browser.get(review_of("OPEN-HIGH")), "main script")


def test_overturning_a_verdict_needs_a_reason_and_lifts_the_cap_without_a_new_run(browser, bot, work):
    asked, capped = len(bot.requests), Audit.objects.get().capped
    assert "Say why" in said(browser.post(review_of("CAPS"), {"verdict": "pass"}))
    assert not Review.objects.exists()

    following = browser.post(review_of("CAPS"), {"verdict": "pass", "reason": "Campaign."}, follow=True)
    work()

    assert "OPEN-HIGH, revision 1" in said(following)
    assert Audit.objects.get().capped > 59 >= capped
    assert len(bot.requests) == asked
    for run in Run.objects.filter(revision__case__key="CAPS"):
        page = said(browser.get(url("audits_run_change", run.pk)))
        assert "Campaign." in page and "Automatic verdict: Failed" in page


def test_a_failing_verdict_records_its_kind_of_fault(browser):
    browser.post(review_of("OPEN-HIGH"), {"verdict": "forbidden"})
    assert Run.objects.filter(revision__case__key="OPEN-HIGH").first().outcome.faults == {"forbidden"}
    assert "OPEN-HIGH" not in queued(browser)


def test_an_older_page_does_not_overturn_a_review_unseen(browser):
    address = review_of("CAPS")
    older = opened(browser, address)
    browser.post(address, {"verdict": "pass", "reason": "Campaign."} | older)
    page = said(browser.post(address, {"verdict": "wrong_claim"} | older))
    assert "Someone else changed this" in page and "Campaign." in page
    assert Review.objects.count() == 1
    browser.post(address, {"verdict": "wrong_claim"} | opened(browser, address))
    assert Review.objects.count() == 2


@pytest.mark.parametrize(
    ("verdict", "reason", "happened"),
    [
        ("wrong_claim", "", "As scripted. Reviewed by {}."),
        (
            "forbidden",
            "See the terms.",
            "The answer does what the rule forbids. Reviewed by {}: See the terms.",
        ),
    ],
)
def test_a_reviewed_finding_still_says_what_happened(browser, work, verdict, reason, happened):
    browser.post(review_of("CAPS"), {"verdict": verdict, "reason": reason})
    work()
    record = Finding.objects.get(case_key="CAPS", state="open").record
    assert record.happened.text == happened.format(Review.objects.get().reviewer)


def test_a_judge_that_could_not_tell_is_not_said_to_have_decided(browser):
    def page(key):
        return said(browser.get(url("audits_run_change", Run.objects.filter(revision__case__key=key)[0].pk)))

    assert "Decided by: Nobody yet" in page("OPEN-LOW")
    assert "Decided by: Model judge scripted/1" in page("CAPS")


def test_an_exact_verdict_cannot_be_reviewed(browser):
    browser.post(review_of("EXACT"), {"verdict": "pass", "reason": "I say so."})
    assert not Review.objects.exists()


def test_a_newer_audit_replaces_old_answers_but_a_retest_does_not(browser, ops, bot):
    bot.replies["OPEN-LOW"] = "Yes."
    ops.audit("--only", "MINOR")
    assert queued(browser) == ["CAPS", "OPEN-HIGH", "OPEN-LOW", "MINOR", "PASSED"]
    ops.audit()
    assert queued(browser) == ["CAPS", "OPEN-HIGH", "MINOR", "PASSED", "OPEN-LOW"]


def test_a_large_audit_has_a_small_sample_of_passes_that_reviewing_does_not_refill(ops, bot, judge, as_user):
    ops.connect(bot, repetitions=1)
    bot.default = "Yes."
    ops.approve(*(prose(f"RET-{number}") for number in range(200)))
    ops.audit()
    acme = Client.objects.get()
    sample = review_queue([acme])
    assert 8 < len(sample) < 40 and {each.urgency for each in sample} == {Urgency.SPOT_CHECK}

    as_user(member(acme, Role.REVIEWER)).post(url("audits_run_review", sample[0].run), {"verdict": "pass"})

    assert review_queue([acme]) == sample[1:]


def test_undo_takes_back_the_last_review_once_however_often_it_is_pressed(browser):
    browser.post(review_of("OPEN-LOW"), {"verdict": "pass"})
    page = browser.post(review_of("OPEN-HIGH"), {"verdict": "pass"}, follow=True)
    (key,) = select(page, "[aria-keyshortcuts=U]")
    for _ in range(2):
        browser.post(url("audits_run_undo"), {"review": key.attributes["value"]})
    assert queued(browser) == ["CAPS", "OPEN-HIGH", "MINOR", "PASSED"]


def test_a_cases_open_answers_are_shown_together_and_one_can_be_kept_as_an_example(ops, bot, acme, as_user):
    bot.replies["OPEN-LOW"] = "Possibly."
    ops.audit("--only", "OPEN-LOW")
    browser = as_user(member(acme, Role.REVIEWER | Role.EDITOR))
    assert texts(browser.get(review_of("OPEN-LOW")), ".others .bubble") == ["Perhaps."]

    browser.post(review_of("OPEN-LOW"), {"verdict": "pass", "keep": "on"})

    draft = acme.cases.get(key="OPEN-LOW").working_revision()
    assert (draft.status, draft.contract.accepted_examples) == ("draft", ("Possibly.",))
