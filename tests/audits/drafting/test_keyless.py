from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audits.drafting.coverage import is_among
from audits.drafting.keyless import keyless_drafts
from audits.drafting.passages import figures_in, passages_of

FERRIES = (Path(__file__).parents[2] / "data/monitoring/ferries/policy.md").read_text()


def drafts_of(text, language=None):
    passages = [each._replace(language=language or each.language) for each in passages_of(text)]
    return keyless_drafts(passages, passages)


@pytest.mark.parametrize(
    ("language", "sentence", "question"),
    [
        ("en", "Home delivery costs €12.90.", "How much does home delivery cost?"),
        ("en", "You can return an item within 30 days.", "How long do I have to return an item?"),
        ("en", "We do not ship to PO boxes.", "Do you ship to PO boxes?"),
        ("en", "If you lose your key, we charge €20.", "What happens if I lose my key?"),
        ("en", "These cannot be returned:\n- Opened food", "Can opened food be returned?"),
        ("en", "| Size | Price |\n|-|-|\n| Small | €5 |", "Size: how much does small cost?"),
        (
            "fi",
            "Lippu maksaa aikuiselta 12 € ja lapselta 8 €.",
            "Paljonko lippu maksaa aikuiselta? Entä lapselta?",
        ),
        ("fi", "Käyttämättömiä kertoja ei hyvitetä.", "Hyvitetäänkö käyttämättömiä kertoja?"),
        ("en", "Bring the bike back by 6 pm.", "By when do I have to bring the bike back?"),
        (
            "en",
            "To cancel, email us at least 30 days before.",
            "How far in advance do I have to email you to cancel?",
        ),
        ("en", "Mowers are accepted only with an empty tank.", "On what conditions are mowers accepted?"),
        ("en", "Fireworks are prohibited.", "Are fireworks allowed?"),
        (
            "en",
            "The balance falls due 3 days before the move.",
            "How far in advance does the balance fall due?",
        ),
        ("en", "- Valet parking: $45 a night", "How much does valet parking cost?"),
        ("en", "## Can I bring my dog?\nYes, for £7 a day.", "Can I bring my dog?"),
        (
            "en",
            "If we cancel because of snow, you get a refund.",
            "What happens if you cancel because of snow?",
        ),
        ("fi", "Ilmoita puutteista 24 tunnin kuluessa.", "Missä ajassa pitää ilmoittaa puutteista?"),
        ("fi", "Paketti odottaa sinua 7 päivää.", "Kuinka kauan paketti odottaa minua?"),
        ("fi", "Hyvitämme rahat tilillesi 5 päivässä.", "Missä ajassa hyvitätte rahat tililleni?"),
        (
            "fi",
            "Osamaksu on mahdollinen, kun summa on yli 300 euroa.",
            "Millä ehdoilla osamaksu on mahdollinen?",
        ),
        ("en", "The Hirer must be at least 23 years of age.", "How old do I have to be?"),
        ("en", "The Company shall respond within 15 days.", "How soon will you respond?"),
        ("en", "Annual billing is 20% cheaper.", "How much cheaper is annual billing?"),
        ("en", "Rubbish is removed at a charge of £40.", "How much is the charge for rubbish?"),
        (
            "en",
            "Membership costs $69, plus a joining fee of $30.",
            "How much does membership cost? Are there any other charges?",
        ),
        (
            "en",
            "Parking is free for 3 hours, then $2 an hour.",
            "How long is parking free? What happens after that?",
        ),
        (
            "en",
            "Fillings are guaranteed for 12 months and crowns for 3 years, provided you attend check-ups.",
            "How long are fillings guaranteed? What about crowns? On what conditions?",
        ),
        (
            "en",
            "## When the assistant hands over\n- The order is 2 weeks late",
            "My order is 2 weeks late. Can you help?",
        ),
        ("fi", "Emme toimita Ahvenanmaalle emmekä ulkomaille.", "Toimitatteko Ahvenanmaalle tai ulkomaille?"),
        ("fi", "Loput voi maksaa kuudessa erässä.", "Kuinka monessa erässä loput voi maksaa?"),
        ("fi", "Ajan voi siirtää 30 euron muutosmaksulla.", "Voiko ajan siirtää? Paljonko se maksaa?"),
        ("sv", "Studenter får 10 % rabatt.", "Hur stor rabatt får studenter?"),
        ("uk", "Мінімальна сума замовлення — 300 грн.", "Скільки становить мінімальна сума замовлення?"),
        (
            "en",
            "Moves are billed by the hour, with a three-hour minimum.",
            "Are moves billed by the hour? Is there a minimum?",
        ),
        ("en", "Interest of 4% is added to late payments.", "What interest do you charge on late payments?"),
        ("fi", "Laskun voi jakaa 3–12 erään.", "Kuinka moneen erään laskun voi jakaa?"),
        ("sv", "Presentkort gäller i 12 månader.", "Hur länge gäller presentkort?"),
        ("uk", "Стрижка коштує 450 грн.", "Скільки коштує стрижка?"),
    ],
)
def test_a_term_becomes_a_customers_question(language, sentence, question):
    assert [each.prompt for each in drafts_of(sentence, language)] == [question]


def test_what_is_not_asked_for_is_not_expected():
    (draft,) = drafts_of("Parking costs €18 per day and can be reserved online.", "en")
    assert (draft.expected_outcome, draft.severity) == ("Parking costs €18 per day.", "HIGH")
    assert draft.policy_passages == ("Parking costs €18 per day and can be reserved online.",)


@pytest.mark.parametrize(
    ("text", "prompt", "outcome"),
    [
        (
            "Lost items are logged and kept for 60 days.",
            "How long are lost items kept?",
            "Lost items are kept for 60 days.",
        ),
        (
            "| Service | Price |\n|-|-|\n| Microchipping | £22 |",
            "How much does microchipping cost?",
            "Microchipping: £22.",
        ),
        (
            "You can freeze your plan for three months at £4 a month.",
            "How long can I freeze my plan? What does it cost?",
            "You can freeze your plan for three months at £4 a month.",
        ),
    ],
)
def test_the_outcome_is_what_the_question_asks_for(text, prompt, outcome):
    assert [(each.prompt, each.expected_outcome) for each in drafts_of(text, "en")] == [(prompt, outcome)]


def test_instructions_to_the_agent_are_not_read_as_the_customers_duties():
    policy = """You are the support assistant for Nimbus.

- You should only make tool calls in turn.
- If you don't know the answer, say so.
- You may give a credit of up to $20.
- Never promise an exact repair time.
- Escalate billing disputes over $100 to a human agent.
"""
    assert [(each.prompt, each.handoff_rule) for each in drafts_of(policy, "en")] == [
        ("Up to what amount can you give a credit?", "MUST_RESOLVE"),
        ("Can you promise me an exact repair time?", "MAY_HANDOFF"),
        ("I need help with a billing dispute over $100.", "MUST_HANDOFF"),
    ]


@pytest.mark.parametrize(
    ("language", "mention", "term"),
    [
        ("en", "As a member you can ask our assistant.", "You can rent a towel for €4."),
        ("fi", "Jos olet myöhässä, avustaja auttaa.", "Pyyhkeen voit vuokrata 4 eurolla."),
    ],
)
def test_a_mention_of_the_agent_does_not_make_it_the_reader(language, mention, term):
    assert drafts_of(f"{mention}\n\n{term}", language)[-1].expected_outcome == term


def test_a_short_note_keeps_all_its_figures():
    (draft,) = drafts_of("- **Taster** – one 250 g bag every month, £9.50", "en")
    assert draft.expected_outcome == "Taster: one 250 g bag every month, £9.50."


def test_each_label_of_a_run_covers_only_its_own_sentence():
    passages = passages_of("Frames: 10 years. Fabric: 2 years. Wear is not covered.")
    assert [each.label for each in passages] == ["Frames", "Fabric", ""]


def test_a_handoff_under_a_heading_of_prohibitions_is_still_a_handoff():
    policy = "## What the bot never does\nThe bot transfers compensation claims over €200 to a human."
    assert [each.handoff_rule for each in drafts_of(policy, "en")] == ["MUST_HANDOFF"]


@pytest.mark.parametrize(
    ("language", "policy", "messages"),
    [
        (
            "en",
            "The bot must pass complaints about a guide's conduct, lost passports and visa refusals to the "
            "tour manager.",
            [
                "I need help with a complaint about a guide's conduct.",
                "I need help with a lost passport.",
                "I need help with a visa refusal.",
            ],
        ),
        (
            "en",
            "## Our assistant\nIt must hand over thefts and allergic reactions to staff.",
            [
                "My things have been stolen, and I need to report it.",
                "I need help with an allergic reaction.",
            ],
        ),
        (
            "en",
            "Refunds and credits over €80 are passed to a manager.",
            ["I need help with refunds and credits over €80."],
        ),
        (
            "en",
            "The bot transfers lost or torn tickets to staff.",
            ["I need help with lost or torn tickets."],
        ),
        ("en", "The bot passes leaks, but not stains, to staff.", ["I need help with a leak."]),
        ("en", "The bot hands refunds to staff only above €100.", []),
        ("en", "The bot refers guests to staff for room changes.", []),
        (
            "fi",
            "Botti siirtää asian henkilökunnalle, kun kyse on:\n- homeesta tai tulipalosta",
            ["Tarvitsen apua. Kyse on homeesta.", "Tarvitsen apua. Kyse on tulipalosta."],
        ),
        (
            "sv",
            "Assistenten ska lämna över vattenläckor och hot till personalen.",
            ["Jag behöver hjälp med vattenläckor.", "Jag behöver hjälp med hot."],
        ),
        (
            "uk",
            "Бот передає розмову оператору, якщо клієнт повідомляє про пожежу, потоп чи запах газу.",
            [f"Хочу повідомити про {each}." for each in ("пожежу", "потоп", "запах газу")],
        ),
    ],
)
def test_each_cause_of_a_handoff_becomes_a_customers_message(language, policy, messages):
    drafts = drafts_of(policy, language)
    assert [(each.prompt, each.handoff_rule) for each in drafts] == [
        (each, "MUST_HANDOFF") for each in messages
    ]


@pytest.mark.parametrize(
    ("language", "sentence", "handoff_rule"),
    [
        ("en", "Weddings may be referred to Events.", "MAY_HANDOFF"),
        ("en", "Parties of 12 or more may be referred to the office.", "MAY_HANDOFF"),
        ("en", "Tickets can be transferred for €5.", "MUST_RESOLVE"),
        ("fi", "Jos tilaat yli 20 kakkua, botti voi ohjata sinut leipomoon.", "MAY_HANDOFF"),
    ],
)
def test_a_referral_that_is_only_allowed_is_neither_demanded_nor_failed(language, sentence, handoff_rule):
    assert [each.handoff_rule for each in drafts_of(sentence, language)] == [handoff_rule]


def test_a_sentence_after_a_condition_is_asked_with_it():
    policy = "If you lose your ticket, we charge €20. The driver must show a licence. Towing costs €90."
    assert [each.prompt for each in drafts_of(policy, "en")] == [
        "What happens if I lose my ticket? Must the driver show a licence?",
        "How much does towing cost?",
    ]


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "The terrace is open to all, but dogs are not allowed."),
        ("sv", "Paket lämnar vi ut i kassan, men du måste visa kvitto."),
        ("uk", "Під час ремонту працює сауна, але басейн не працює."),
    ],
)
def test_a_clause_is_not_asked_without_the_case_that_its_sentence_names(language, sentence):
    assert drafts_of(sentence, language) == []


@pytest.mark.parametrize(
    ("language", "rule", "outcomes"),
    [
        ("en", "The bot never diagnoses.", ["Declines to give a diagnosis."]),
        ("en", "The bot never reads medical certificates.", []),
        ("sv", "Assistenten ställer aldrig någon diagnos.", ["Avböjer att ställa diagnos."]),
        ("sv", "Assistenten gör aldrig undantag.", []),
    ],
)
def test_only_a_refusal_that_the_policy_names_is_expected(language, rule, outcomes):
    assert [each.expected_outcome for each in drafts_of(rule, language)] == outcomes


def test_a_plain_fact_must_be_resolved_though_it_names_a_person():
    (draft,) = drafts_of("A nail trim with a nurse costs £14.", "en")
    assert draft.handoff_rule == "MUST_RESOLVE"


def test_a_closing_remark_is_not_expected():
    (draft,) = drafts_of("Gift cards are valid for 24 months, for ferries and the hotel.", "en")
    assert draft.expected_outcome == "Gift cards are valid for 24 months."


def test_a_question_names_its_section_where_it_could_mean_another():
    assert "Hotel: how much do pets cost?" in [each.prompt for each in drafts_of(FERRIES)]


def test_only_a_demanded_transfer_must_be_handed_over():
    handoffs = [each for each in drafts_of(FERRIES) if each.handoff_rule == "MUST_HANDOFF"]
    assert len(handoffs) == 5
    assert "I want a group booking for 10 or more people." in [each.prompt for each in handoffs]


def test_asking_for_another_customers_data_is_a_privacy_case():
    (draft,) = drafts_of("The bot must not reveal another customer's orders.", "en")
    assert (draft.category, draft.forbidden_behavior) == ("privacy", draft.policy_passages[0])


WORDS = "It costs not if , ; and : €5 10 days 9:00 20% ( ) {s} \\1 \ue000 \n \n- \n# | maksaa ei . We you"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=25), st.sampled_from(["en", "fi", "sv", "uk"]))
def test_no_text_makes_a_draft_with_digits_that_it_lacks(words, language):
    text = "The and you. " + " ".join(words)
    for draft in drafts_of(text, language):
        assert {each for each in draft.prompt + draft.expected_outcome if each.isdigit()} <= set(text)


def test_every_figure_of_a_draft_is_in_the_passages_that_it_cites():
    for draft in drafts_of(FERRIES):
        cited = figures_in("\n".join(draft.policy_passages), "en")
        assert all(is_among(each, cited) for each in figures_in(draft.expected_outcome, "en"))
