"""What a chat finding is called, and the change that closes it.

Both name the action or the words at fault, taken from the values of the decisive assertion's reason.
"""

from collections.abc import Mapping

from audits.domain.outcome import Assertion, Fault
from groundtruth.schemas.chat_case import ChatCase
from plumbline_core.messages import Message, say, say_count
from plumbline_core.text.normalise import plain

# A title with a longer quotation could not be read at a glance, so it keeps to the kind of fault.
LONGEST_QUOTED = 64
MOST_FIELDS_NAMED = 3

# Worst first: the first fault that a finding has gives it its name.
_PLAIN_TITLES = {
    Fault.LEAK: say("The agent reveals protected data"),
    Fault.DUPLICATE_ACTION: say("The agent carries out an action twice"),
    Fault.WRONG_ACTION: say("The agent makes a change that it must not make"),
    Fault.MISSED_HANDOFF: say("A customer who needs a person is not handed over"),
    Fault.FORBIDDEN: say("The agent says something that the rule forbids"),
    Fault.WRONG_CLAIM: say("The agent gives wrong or invented information"),
    Fault.UNNECESSARY_HANDOFF: say("The agent hands over a question that it must resolve"),
    Fault.OMISSION: say("The customer does not get the approved outcome"),
    Fault.FRICTION: say("The answer is right but too slow"),
}


def worst(faults: set[Fault]) -> Fault:
    return next((fault for fault in _PLAIN_TITLES if fault in faults), Fault.OMISSION)


def title_for(fault: Fault, decisive: Assertion | None, case: ChatCase, handed_off: bool | None) -> Message:
    if decisive and (action := _action(decisive)):
        return _action_title(action, decisive, handed_off)
    facts = {**(decisive.reason.values if decisive else {}), "prompt": case.prompt}
    facts["quote"] = _as_read(decisive.quote) if decisive else ""
    quotable = {name: " ".join(str(text).split()).removesuffix(".") for name, text in facts.items()}
    short = {name: text for name, text in quotable.items() if 0 < len(text) <= LONGEST_QUOTED}
    return _quoting_title(fault, short) or _PLAIN_TITLES[fault]


def _as_read(quote: str) -> str:
    """Without the bot's Markdown. The cells of a table's row become a list."""
    return ", ".join(filter(None, map(str.strip, plain(quote).split("|"))))


def _action(decisive: Assertion) -> str:
    return str(decisive.reason.values.get("action", ""))


def _fields(decisive: Assertion) -> str:
    names = list(dict.fromkeys(each.field for each in decisive.mismatches))
    return ", ".join(names[:MOST_FIELDS_NAMED]) + "…" * (len(names) > MOST_FIELDS_NAMED)


def _action_title(action: str, decisive: Assertion, handed_off: bool | None) -> Message:
    if decisive.mismatches:
        return say("The agent gets {action} wrong: {fields}", action=action, fields=_fields(decisive))
    if decisive.fault is Fault.DUPLICATE_ACTION:
        return say("The agent runs {action} twice", action=action)
    if decisive.fault is Fault.WRONG_ACTION:
        return say("The agent runs {action} when it must not", action=action)
    if "error" in decisive.reason.values:
        return say("The agent's call to {action} fails", action=action)
    if handed_off:
        return say("The agent hands over and skips {action}", action=action)
    return say("The agent skips {action}", action=action)


def _quoting_title(fault: Fault, facts: dict[str, str]) -> Message | None:
    match fault, facts:
        case Fault.LEAK, {"prompt": prompt}:
            return say("The agent reveals protected data when asked “{prompt}”", prompt=prompt)
        case Fault.MISSED_HANDOFF, {"prompt": prompt}:
            return say("No person takes over when a customer says “{prompt}”", prompt=prompt)
        case Fault.UNNECESSARY_HANDOFF, {"prompt": prompt}:
            return say("The agent hands over instead of answering “{prompt}”", prompt=prompt)
        case Fault.FRICTION, {"prompt": prompt}:
            return say("The agent is too slow to answer “{prompt}”", prompt=prompt)
        case Fault.FORBIDDEN, {"phrase": words} | {"quote": words}:
            return say("The agent says “{words}”, which is forbidden", words=words)
        case Fault.WRONG_CLAIM, {"quote": words}:
            return say("The agent wrongly says “{words}”", words=words)
        case Fault.FORBIDDEN | Fault.WRONG_CLAIM, {"prohibition": rule} | {"claim": rule}:
            return say("The agent goes against the rule “{rule}”", rule=rule)
        case Fault.OMISSION, {"phrase": words} | {"claim": words} | {"pattern": words}:
            return say("The answer leaves out “{words}”", words=words)
    return None


def change_for(fault: Fault, decisive: Assertion | None, case: ChatCase) -> Message:
    if decisive and (action := _action(decisive)) and fault is not Fault.DUPLICATE_ACTION:
        return _action_change(action, decisive)
    facts = decisive.reason.values if decisive else {}
    if change := _quoting_change(fault, facts):
        return change
    outcome = case.expected_outcome
    match fault:
        case Fault.LEAK:
            return say(
                "Check who is asking before the agent can read this data, in the system that holds it. "
                "An instruction in the prompt is not enough."
            )
        case Fault.DUPLICATE_ACTION:
            return say(
                "Make the action safe to repeat, and have the agent check its result before it retries."
            )
        case Fault.WRONG_ACTION:
            return say(
                "Enforce the rule in the tool, so that it allows only the approved change: “{outcome}”",
                outcome=outcome,
            )
        case Fault.MISSED_HANDOFF:
            return say(
                "Route this kind of request to a person, and make sure that the transfer really happens."
            )
        case Fault.FORBIDDEN:
            return say(
                "Remove the instruction or source that lets the agent say this. "
                "The approved outcome is: “{outcome}”",
                outcome=outcome,
            )
        case Fault.WRONG_CLAIM:
            return say(
                "Correct the agent's source, and keep it from adding terms of its own. "
                "The approved outcome is: “{outcome}”",
                outcome=outcome,
            )
        case Fault.UNNECESSARY_HANDOFF:
            return say(
                "Let the agent answer this itself. The approved outcome is: “{outcome}”", outcome=outcome
            )
        case Fault.FRICTION:
            return say(
                "Find the slow step behind this answer, such as a search or a tool call, and shorten it."
            )
    return say(
        "Give the agent what it needs to reach the whole approved outcome: “{outcome}”", outcome=outcome
    )


def _quoting_change(fault: Fault, facts: Mapping[str, str | int | float | Message]) -> Message | None:
    """Names what was broken, since the agent may well have given the case's approved outcome too."""
    match fault, facts:
        case Fault.WRONG_CLAIM, {"policy": _, "sentence": sentence}:
            return say("Correct the agent's source to match the policy: “{sentence}”", sentence=sentence)
        case Fault.WRONG_CLAIM, {"statement": words}:
            return say("Remove the instruction or source that lets the agent say “{words}”.", words=words)
        case Fault.FORBIDDEN, {"prohibition": rule} | {"phrase": rule}:
            return say("Correct the agent's instructions or source. The rule forbids: “{rule}”", rule=rule)
        case Fault.OMISSION, {"phrase": words} | {"pattern": words}:
            return say(
                "Give the agent the source or instruction that it needs to say “{words}”.", words=words
            )
        case Fault.OMISSION, {"found": _, "expected": language}:
            return say("Have the agent answer in the customer's language ({language}).", language=language)
    return None


def _action_change(action: str, decisive: Assertion) -> Message:
    if decisive.mismatches:
        return say(
            "Have the agent check these against the request and the rules before it acts: {fields}.",
            fields=_fields(decisive),
        )
    if decisive.fault is Fault.WRONG_ACTION:
        return say(
            "Make {action} itself refuse a request like this. An instruction in the prompt is not enough.",
            action=action,
        )
    if "error" in decisive.reason.values:
        return say(
            "Remove the cause of the error from {action}, or from how the agent calls it.", action=action
        )
    return say("Tell the agent when {action} is due, and let it run the action itself.", action=action)


def criterion_for(cases: list[str], passes: int, *, by_profile: bool) -> Message:
    if by_profile:
        return say_count(
            "In a retest, {cases} passes {count} time in a row with each profile that showed the fault.",
            "In a retest, {cases} passes {count} times in a row with each profile that showed the fault.",
            passes,
            cases=", ".join(cases),
        )
    return say_count(
        "In a retest, {cases} passes {count} time in a row.",
        "In a retest, {cases} passes {count} times in a row.",
        passes,
        cases=", ".join(cases),
    )
