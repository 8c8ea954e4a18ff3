import html
import re

from django.utils.translation import override
from hypothesis import given
from hypothesis import strategies as st

from audits.domain.conversation import Conversation, Turn
from audits.results import formatting, transcript
from plumbline_core.messages import Message, say, say_count, verbatim


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_a_rate_is_never_rounded_to_none_or_all(share):
    assert formatting.percent(share) not in ("0%", "100%")


def test_confidence_just_short_of_firm_does_not_read_as_firm():
    assert [formatting.confidence(share) for share in (0.8999, 0.9, 0.29)] == ["89%", "90%", "29%"]


def test_numbers_inside_stored_sentences_follow_the_language():
    with override("fi"):
        assert formatting.said(say("{wait}!", wait=say("{seconds} s", seconds=2.5))) == "2,5 s!"


def test_a_quotation_does_not_double_a_full_stop():
    said = [say("It says “{words}”. So.", words=words).text for words in ("No.", "No")]
    assert said == ["It says “No.” So.", "It says “No”. So."]
    assert formatting.said(verbatim("It says “No.”.")) == "It says “No.”."


def test_a_stored_count_takes_each_of_the_languages_plural_forms():
    # The catalogues have this sentence from the templates.
    stored = [
        say_count("%(count)s run is undecided until its answer is reviewed.", "many", count).stored()
        for count in (1, 3, 10, 21)
    ]
    with override("uk"):
        one, few, many, twenty_one = (formatting.said(Message.model_validate_json(each)) for each in stored)
    assert len({one, few, many}) == 3 and twenty_one == one
    assert [say_count("{count} run", "{count} runs", count).text for count in (1, 2)] == ["1 run", "2 runs"]


def test_a_text_is_clipped_between_words_where_that_loses_little():
    assert [formatting.clipped(text, 12) for text in ("Order one, kettle", "A " + "x" * 20)] == [
        "Order one…",
        "A xxxxxxxxxx…",
    ]


def test_an_interval_has_one_per_cent_sign():
    with override("fi"):
        assert formatting.interval(0.7, 0.95) == "70–95\N{NO-BREAK SPACE}%"


@given(st.text(min_size=1), st.lists(st.text(min_size=1, max_size=3), max_size=4))
def test_marking_never_changes_what_was_said(reply, quotes):
    line = transcript.whole(Conversation(turns=[Turn(customer="Hi", reply=reply)]), quotes)[1]
    unmarked = re.sub("</?mark>", "", line.html)
    assert "<" not in unmarked and html.unescape(unmarked) == reply


def test_an_excerpt_of_an_omission_shows_more_than_the_farewell():
    replies = ["Hello."] * 8 + ["I cannot refund that.", "Goodbye!"]
    talk = Conversation(turns=[Turn(customer="And?", reply=reply) for reply in replies])
    assert "I cannot refund that." in [line.html for line in transcript.excerpt(talk, [])]


@given(st.integers(0, 29), st.integers(0, 2000))
def test_an_excerpt_shows_the_decisive_words_and_counts_what_it_leaves_out(turn, depth):
    replies = [f"{'so ' * depth}Have a voucher." if index == turn else "Fine." for index in range(30)]
    talk = Conversation(turns=[Turn(customer="And?", reply=reply) for reply in replies])
    lines = transcript.excerpt(talk, ["Have a voucher."])
    assert any("<mark>Have a voucher.</mark>" in line.html for line in lines)
    assert sum(line.skipped or 1 for line in lines) == 60
