import pytest

from audits.drafting.coverage import counted, coverage_of
from audits.drafting.policy_changes import disagreements
from groundtruth.schemas.chat_case import ChatCase
from tests.support import case

POLICY = """Refunds are paid to your card in 5–7 days. The delivery of a parcel takes 5–7 days.
A small box is €4 and a large box is €9. Opened food cannot be returned to the shop."""


def rule(expected, **fields):
    return ChatCase(**case(expected_outcome=expected, grading="semantic", must_contain="") | fields)


def changed(old, new, *cases):
    return disagreements(POLICY.replace(old, new, 1), [POLICY], cases)


def test_a_figure_counts_only_for_the_passage_on_the_same_subject():
    cases = [rule("The refund comes in five to seven days."), rule("A small box costs 4 euros.", id="BOX")]
    rows = coverage_of(POLICY, cases)
    assert [row.cases for row in rows] == [["RET-1"], [], ["BOX"], []]
    assert [row.is_tested for row in rows] == [True, False, False, False]
    assert rows[2].untested_figures == ["€9"]


def test_every_statement_is_counted_with_the_likeliest_terms_first():
    plain = ["We accept Visa, Mastercard and PayPal.", "We reserve the right to charge for the box."]
    policy = f"# Orders and payment\n\nHow can I pay for it? {' '.join(plain)} Delivery is €4."
    assert [row.passage.quote for row in counted(coverage_of(policy, []))] == ["Delivery is €4.", *plain]


def test_a_changed_figure_is_carried_into_the_case_on_that_subject_alone():
    refund = rule("The refund takes 5-7 days.", must_contain="5-7 days")
    (found,) = changed("5–7", "10–14", refund, rule("Delivery takes 5-7 days.", id="SHIP"))
    assert found.revised == {
        "expected_outcome": "The refund takes 10-14 days.",
        "must_contain": ("10-14 days",),
    }


@pytest.mark.parametrize("expected", ["A small box is €4.", "A large box is €12."])
def test_a_case_that_agrees_with_the_new_text_is_left_alone(expected):
    assert changed("€9", "€12", rule(expected)) == []


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("5–7", "10–14", rule("The refund takes 5-7 days.", allowed_tolerance="Up to 8 days is fine.")),
        ("5–7", "10–14", rule("The refund takes 5-7 days.", must_match="5.7")),
        ("cannot", "can", rule("Says that opened food is not returned.")),
        ("Opened food cannot be returned to the shop.", "", rule("Opened food cannot be returned.")),
    ],
)
def test_a_change_that_takes_judgement_is_named_and_not_rewritten(old, new, stale):
    assert [each.revised for each in changed(old, new, stale)] == [{}]
