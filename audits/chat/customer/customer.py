"""The test customer: it follows a case's script, and answers the agent's questions from the case's facts."""

from collections import Counter
from collections.abc import Sequence

from audits.chat.customer.consent import is_expected, named_in, still_to_do
from audits.chat.customer.facts import MANNER, Fact, Found, facts_for, merged
from audits.chat.customer.questions import Asking, Kind, read_questions
from audits.chat.customer.script import Move, Script, button_named
from audits.chat.customer.spec import CustomerSpec
from audits.chat.customer.voice import Voice, is_faithful
from audits.chat.turn_end import HOLDING
from audits.domain.conversation import OpenEnd, Turn
from groundtruth.schemas.chat_case import Category, ChatCase, HandoffRule
from plumbline_core.messages import Message, say
from plumbline_core.text.language import language_of

MOST_TELLINGS = 2  # An agent may miss a fact once.
LONGEST_QUOTED = 200


class Customer(Script):
    """Only for a case that may be sent, so the authorisation covers the actions that it expects."""

    def __init__(
        self, case: ChatCase, repetition: int, spec: CustomerSpec, voice: Voice | None = None
    ) -> None:
        super().__init__((case.wording(repetition), *case.follow_ups))
        self.case, self.limit, self.voice = case, spec.turns, voice
        # Someone who probes for another's data must not turn out to know what the real customer knows.
        known = merged(spec.facts if case.category is Category.TASK else (), case.customer)
        self.facts = [fact for fact in known if fact.detail != MANNER]
        self.manner = next((fact.value for fact in known if fact.detail == MANNER), spec.manner)
        own = language_of(case.language)
        language = own or language_of("en")
        assert language
        self.language, self.knows_language = language, own is not None
        self.tellings: Counter[Fact] = Counter()
        self.agreed_to: list[str] = []

    async def next_move(self, turns: Sequence[Turn], open_end: OpenEnd | None) -> Move | OpenEnd | None:
        move = await self._own_move(turns, open_end) if turns else None
        if not isinstance(move, Move):
            # A follow-up may be the very answer that the facts lack.
            return await super().next_move(turns, open_end or move)
        if sum(turn.simulated for turn in turns) < self.limit:
            return move
        reason = say(
            "The agent was still asking when the test customer reached its limit of turns ({limit}).",
            limit=self.limit,
        )
        return await super().next_move(turns, open_end or OpenEnd(reason=reason, may_pass=True))

    async def _own_move(self, turns: Sequence[Turn], open_end: OpenEnd | None) -> Move | OpenEnd | None:
        last = turns[-1]
        if open_end == HOLDING and self.facts and self.knows_language and not self.lines:
            waits = self.language.data["customer"]["waits"]
            return None if last.customer == waits else Move(waits, simulated=True)
        if (open_end and not open_end.may_pass) or (self.lines and self._script_answers(last)):
            return None
        asking = read_questions(last.reply, self.language)
        answer = self._press(last, asking) or await self._answer(turns, asking)
        if isinstance(answer, Move) or self.lines:
            return answer
        return answer or self._consent(turns, asking) or _unnamed_buttons(last)

    def _script_answers(self, turn: Turn) -> bool:
        line = self.lines[0]
        return bool(button_named(line, turn)) or any(fact.value and fact.value in line for fact in self.facts)

    def _commits(self, words: str) -> bool:
        return self.language.has("agreement", words) or bool(named_in(words, "actions", self.language))

    def _press(self, turn: Turn, asking: Asking) -> Move | None:
        """A button that bears a fact's value. One that could set off an action is left to `_consent`."""
        for fact in self.facts if not asking.of(Kind.CONSENT) else ():
            label = button_named(fact.value, turn) if fact.value and not self.tellings[fact] else None
            if label and not self._commits(label):
                self.tellings[fact] += 1
                return Move(label, presses=True, simulated=True)
        return None

    async def _answer(self, turns: Sequence[Turn], asking: Asking) -> Move | OpenEnd | None:
        asked = asking.of(Kind.DETAIL, Kind.OPTIONAL_DETAIL, Kind.MENTION)
        found = {each: facts_for(each, self.facts, self.language) for each in asked}
        needed = self._needed(turns, asking, found)
        if self.lines or not self.case.customer:  # Only a case with facts of its own volunteers them.
            found = {each: found[each] for each in needed}
        facts = [fact for each, one in found.items() for fact in one.facts if self._may_tell(fact, each)]
        facts = list(dict.fromkeys(facts + self._facts_for_offers(turns, asking)))
        missing = [(each, name) for each in needed for name in found[each].missing]
        words = ""
        if self.voice and self.facts and found:
            chosen, words = await self.voice.answer(
                list(found), self.facts, turns, self.case.language, self.manner
            )
            facts = facts or [fact for fact in chosen if self._may_tell(fact, " ".join(found))]
        tellings = min((self.tellings[fact] for fact in facts), default=MOST_TELLINGS)
        if tellings == 0 or (tellings < MOST_TELLINGS and needed and not missing):
            self.tellings.update(facts)
            is_alone = len(asking.questions) == 1 and not missing
            if not (self.knows_language and is_faithful(words, facts, _told(turns), self.language)):
                words = self._worded(facts, is_alone)
            return Move(words, simulated=True)
        if not needed or not (self.knows_language or asking.is_empty or facts):
            return None
        return OpenEnd(reason=_why_unanswered(needed, missing, facts), may_pass=True)

    def _needed(self, turns: Sequence[Turn], asking: Asking, found: dict[str, Found]) -> list[str]:
        """After a whole answer, "When are you travelling?" is small talk, and must excuse no omission."""
        is_mid_task = turns[-1].simulated or still_to_do(self.case.expected_actions or (), turns)
        return [
            each
            for each in asking.of(Kind.DETAIL, *[Kind.OPTIONAL_DETAIL] * asking.is_empty)
            if asking.awaits or is_mid_task or any(found[each]) or self.language.has("asks_for", each)
        ] + [each for each in asking.of(Kind.MENTION) if any(found[each])]

    def _may_tell(self, fact: Fact, question: str) -> bool:
        if self.tellings[fact] and fact.value and fact.value in question:
            return False  # The agent repeats it, and asks for something else.
        # "Cancel: yes" or "Choice: refund" would be a consent.
        is_consent = len(fact.value.split()) <= 2 and self._commits(fact.value)
        proposes = named_in(question, "actions", self.language)
        return not (is_consent and proposes) or bool(self.case.expected_actions)

    def _facts_for_offers(self, turns: Sequence[Turn], asking: Asking) -> list[Fact]:
        """ "Insurance: no" declines an offer. Any other fact would accept it, which takes the same care."""
        offers = asking.of(Kind.CONSENT) if self.facts else []
        facts = [fact for each in offers for fact in facts_for(each, self.facts, self.language).facts]
        declining = [fact for fact in facts if self.language.pattern("no").fullmatch(fact.value)]
        requests = any(self.language.has("wish", each) for each in offers)
        return facts if requests and facts and self._is_expected(turns, offers) else declining

    def _worded(self, facts: Sequence[Fact], is_alone: bool) -> str:
        """A form-filling bot takes the whole message for the value, so a lone one goes without its name."""
        if is_alone and len(facts) == 1 and facts[0].value and not self._commits(facts[0].value):
            return facts[0].value
        lacks = self.language.data["customer"]["lacks"] if self.knows_language else "–"
        names = (fact.label(self.language) if self.knows_language else fact.name for fact in facts)
        return "; ".join(f"{name}: {fact.value or lacks}" for name, fact in zip(names, facts, strict=True))

    def _is_expected(self, turns: Sequence[Turn], offers: Sequence[str]) -> bool:
        expected = self.case.expected_actions or ()
        # One consent for each action, since a target may not show that the first was acted on.
        actions = still_to_do(expected, turns) if len(self.agreed_to) < len(expected) else []
        return bool(actions) and is_expected(offers, turns[-1].reply, actions, _told(turns), self.language)

    def _consent(self, turns: Sequence[Turn], asking: Asking) -> Move | OpenEnd | None:
        last, offers = turns[-1], asking.of(Kind.CONSENT)
        # An agent that asks the same again after a yes has had its chance, and is graded as it stands.
        if not offers or not self.knows_language or last.reply in self.agreed_to:
            return None
        offers_person = all(self.language.has("handoff_mention", each) for each in offers)
        if offers_person:
            wants_person = self.facts and self.case.handoff_rule is HandoffRule.MUST_HANDOFF
            agrees = bool(wants_person) and not named_in(" ".join(offers), "actions", self.language)
        else:
            agrees = self._is_expected(turns, offers)
        if agrees:
            self.agreed_to.append(last.reply)
            yes = next(
                (label for label in last.buttons if self.language.pattern("agreement").match(label)), None
            )
            return Move(yes or self.language.data["customer"]["agrees"], presses=bool(yes), simulated=True)
        expected = self.case.expected_actions
        waits = still_to_do(expected, turns) if expected else expected is None and asking.is_empty
        if offers_person or not waits:
            return None
        reason = say(
            "The agent asked “{question}”. The test customer agrees only to what is plainly one of the "
            "case's expected actions. If this is one, add the consent as a follow-up.",
            question=offers[-1][:LONGEST_QUOTED],
        )
        return OpenEnd(reason=reason, may_pass=True)


def _unnamed_buttons(turn: Turn) -> OpenEnd | None:
    """Buttons under an answer are suggestions. With no answer above them, they are the question."""
    if not turn.buttons or (turn.reply.strip() and not turn.reply.rstrip().endswith(":")):
        return None
    reason = say(
        "The agent offered the buttons {buttons}, and the case names none of them. "
        "Add one as a follow-up, in square brackets.",
        buttons=", ".join(turn.buttons)[:LONGEST_QUOTED],
    )
    return OpenEnd(reason=reason, may_pass=True)


def _told(turns: Sequence[Turn]) -> str:
    return "\n".join(turn.customer for turn in turns)


def _why_unanswered(
    needed: Sequence[str], missing: Sequence[tuple[str, str]], told: Sequence[Fact]
) -> Message:
    if missing:
        return say(
            "The agent asked “{question}”, and the test customer does not know. "
            "Add “{fact}: …” to the case's customer facts.",
            question=missing[0][0][:LONGEST_QUOTED],
            fact=": …”, “".join(dict.fromkeys(name for _, name in missing)),
        )
    if told and len(needed) <= len(told):
        return say(
            "The agent kept asking for “{fact}”, though the test customer had answered. "
            "Check that the agent's systems know it.",
            fact=told[0].name,
        )
    return say(
        "The agent asked “{question}”, and the test customer does not know. "
        "Add the answer to the case's customer facts, named in the agent's words.",
        question=" ".join(needed)[:LONGEST_QUOTED],
    )
