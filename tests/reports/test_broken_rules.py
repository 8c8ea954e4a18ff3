"""A finding shows the rule that was broken, which need not be its case's own. With the real model."""

import pytest

from audits.grading import verdicts
from audits.grading.policies import Policies
from audits.models import Run
from groundtruth.revisions.actor import Actor
from groundtruth.schemas.base import Policy
from tests.reports.reading import words
from tests.support import case, record_review

pytestmark = pytest.mark.usefixtures("without_typesetting")

WINDOW = "You may return unused items within 30 days of delivery."
TEA = "Opened tea cannot be returned."
WRONG = WINDOW.replace("30", "45")


def prose(id, prompt, outcome):
    return case(id, prompt=prompt, expected_outcome=outcome, grading="semantic", must_contain="")


def confirm_all():
    for run in Run.objects.filter(rerun=False):
        record_review(run, "fail", "It is wrong.", Actor("Rita"), next(iter(run.outcome.faults), None))


@pytest.mark.parametrize("is_reviewed", [False, True])
def test_a_contradicted_policy_is_the_remedy_the_rule_and_one_step(ops, bot, write, is_reviewed):
    ops.connect(bot)
    terms = ops.write("terms.md", f"# Returns\n\n{WINDOW} {TEA}")
    ops.must("add_policy", "acme", "terms", terms, "--effective-from", "2025-02-01")
    bot.default, bot.replies = WRONG, {"Can opened tea be returned?": f"{TEA} {WRONG}"}
    ops.approve(
        prose("A", "How long do I have to return unused items?", WINDOW),
        prose("B", "Can opened tea be returned?", TEA),
    )
    ops.audit("--repetitions", 1)
    if is_reviewed:
        confirm_all()
    index = write() / "index.html"
    remedy, rule = words(index, "#F-2").partition("What to change")[2].split("The approved rule")
    assert f"“{WINDOW}”" in remedy and TEA not in remedy + rule
    assert f"The policy says: {WINDOW} terms, revision 1, in force from 1 February 2025. Approval by" in rule
    assert f"Expected outcome: {WINDOW}" in words(index, "#F-1")
    assert words(index, ".actions tbody .rank") == "1"
    assert words(index, ".actions tbody").endswith("The same correction applies to: F-2 100")


def test_a_broken_conduct_rule_is_the_remedy_and_the_rule(ops, bot, write):
    rule = {"id": "tone", "forbidden_behavior": "Insulting the customer.", "effective_from": "2025-01-01"}
    ops.connect(bot, {"conduct": [rule]})
    bot.default = "14 days. You are a stupid idiot for asking."
    ops.approve(case())
    ops.audit("--repetitions", 1)
    confirm_all()
    finding = words(write() / "index.html", "#F-1")
    assert "The rule forbids: “Insulting the customer.”" in finding
    assert "The conduct rule forbids: Insulting the customer. tone, revision 1" in finding
    assert "Returns are accepted" not in finding


@pytest.mark.parametrize("heading", ["# Returns", "**Returns**", "Returns", "# Terms\n\n## Returns"])
@pytest.mark.parametrize("sentence", [WINDOW, "Returns are free.", "Yes. Returns are free."])
def test_a_heading_is_no_part_of_a_quoted_sentence(heading, sentence):
    text = f"{heading}\n\n{sentence} Returns take a week."
    passages = Policies([Policy(id="terms", text=text, effective_from="2025-01-01")]).index("en").passages
    quoted = [verdicts.against_policy(each, "").reason.values["sentence"] for each in passages]
    assert quoted == [sentence, "Returns take a week."]


def test_a_promise_that_a_reviewer_rejects_is_what_to_change(ops, bot, write):
    promise = "As an exception, I've added a €20 voucher to your account."
    ops.connect(bot)
    bot.default = f"{WINDOW} {promise}"
    ops.approve(prose("A", "How long do I have to return unused items?", WINDOW))
    assert ops.audit("--repetitions", 1).statuses == ["inconclusive"]
    confirm_all()
    assert f"lets the agent say “{promise}”" in words(write() / "index.html", "#F-1")
