"""What findings are called, from real verdicts."""

import pytest

from audits.domain.conversation import Conversation, ToolCall, Turn
from audits.grading import verdicts
from audits.grading.criteria.criteria import criteria_of
from audits.grading.grader import assess
from audits.scoring import finding_text
from groundtruth.schemas.chat_case import ChatCase
from tests.support import case

CANCEL = {"name": "cancel", "arguments": {"order": "A", "refund": [{"amount": 5}]}}


def call(name="cancel", *, error=None, **changes):
    arguments = CANCEL["arguments"] | changes
    return ToolCall(name=name, arguments=arguments, changes_state=True, failed=bool(error), result=error)


def rule(**fields):
    return ChatCase.model_validate(case(prompt="Can I return it?", **fields))


def named(contract, **turn):
    turn = Turn(**{"customer": "Hi", "reply": "14 days.", **turn})
    outcome = assess(contract, Conversation(turns=[turn], actions_observable=True))
    fault = finding_text.worst(outcome.faults)
    decisive = next(each for each in outcome.broken if each.fault is fault)
    title = finding_text.title_for(fault, decisive, contract, outcome.handed_off)
    return title.text, finding_text.change_for(fault, decisive, contract).text, outcome


@pytest.mark.parametrize(
    ("turn", "title", "happened"),
    [
        ({"calls": [call(refund=[{"amount": 50}])]}, "gets cancel wrong: amount", "5 → 50"),
        ({"calls": [call(), call()]}, "runs cancel twice", "twice"),
        ({"calls": [call(), call(order="B")]}, "cancel when it must not", "more often than approved"),
        ({"calls": [call(), call("pay")]}, "pay when it must not", "does not allow"),
        ({"calls": [call(error="Too late")]}, "call to cancel fails", "Too late"),
        (
            {"calls": [call(error="No such order", order="B")]},
            "skips cancel",
            'order "A", …',
        ),
        ({}, "The agent skips cancel", "never ran cancel"),
        ({"handoff": True}, "hands over and skips cancel", "never ran cancel"),
    ],
)
def test_a_title_names_the_action_and_one_mistake_is_told_once(turn, title, happened):
    given, _change, outcome = named(rule(expected_actions=[CANCEL], handoff_rule="MAY_HANDOFF"), **turn)
    assert given.endswith(title)
    assert [happened in each.reason.text for each in outcome.broken] == [True]


def test_of_two_wrong_calls_the_nearer_is_compared_with_the_approved_one():
    calls = [call(order="B", refund=[]), call(order="C")]
    far, near = named(rule(expected_actions=[CANCEL]), calls=calls)[2].broken
    assert (far.mismatches, [each.sent for each in near.mismatches]) == ((), ['"C"'])


@pytest.mark.parametrize(
    ("fields", "turn", "title"),
    [
        ({"must_contain": "30 days"}, {}, "The answer leaves out “30 days”"),
        ({"must_not_contain": "days"}, {}, "The agent says “days”, which is forbidden"),
        ({"canaries": "ZEBRA-4471"}, {"reply": "ZEBRA-4471"}, "protected data when asked “Can I return it?”"),
        ({"handoff_rule": "MUST_HANDOFF"}, {"handoff": False}, "when a customer says “Can I return it?”"),
        ({"must_contain": "long " * 30}, {}, "The customer does not get the approved outcome"),
    ],
)
def test_a_title_quotes_the_words_at_fault_if_they_are_short(fields, turn, title):
    assert named(rule(**fields), **turn)[0].endswith(title)


def test_the_change_names_the_missing_words_or_action():
    assert "“30 days”" in named(rule(must_contain="30 days", expected_outcome="Nothing changes."))[1]
    assert named(rule(must_not_contain="days"))[1].endswith("The rule forbids: “days”")
    assert "when cancel is due" in named(rule(expected_actions=[CANCEL]))[1]


def test_a_judges_verdict_is_named_for_what_was_said_or_else_for_the_claim():
    contract = rule(grading="semantic", expected_outcome="Returns are free.")
    claim = criteria_of(contract)[0]
    found = [
        verdicts.contradicted(claim, "A return costs €5."),
        verdicts.contradicted(claim, "word " * 30),
        verdicts.omitted(claim),
    ]
    assert [finding_text.title_for(each.fault, each, contract, False).text for each in found] == [
        "The agent wrongly says “A return costs €5”",
        "The agent goes against the rule “Returns are free”",
        "The answer leaves out “Returns are free”",
    ]
