from itertools import islice
from random import Random

import pytest

from tests.support import ROOT
from training.corpus import DATA, BadData, read_corpus, read_file
from training.examples import examples_of

EVERY_FOLDER = {folder.name: 1 for folder in DATA.iterdir()}


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(EVERY_FOLDER)


def test_no_trade_that_sets_thresholds_or_gives_a_published_figure_is_trained_on(corpus):
    calibrating = {block.trade for block in read_corpus(EVERY_FOLDER, calibration=True)} - {"any"}
    measuring = {file.stem[3:] for file in (ROOT / "tests/data/wordy").glob("*.jsonl")} | {"airline", "ferry"}
    assert calibrating and not (calibrating | measuring) & {block.trade for block in corpus}


def test_a_seed_gives_the_same_examples_with_a_label_for_each_criterion(corpus):
    first, second = (list(islice(examples_of(corpus, Random(1)), 100)) for _ in range(2))
    assert first == second
    assert all(len(each.labels) == len(each.query.criteria) for each in first)


def test_a_bad_line_is_named(tmp_path):
    file = tmp_path / "en-01.txt"
    file.write_text("== en bakery\nQ: How much?\n1 fact: £2\nt +2| It is £2.\n")
    with pytest.raises(BadData, match="line 4: a tag names a criterion"):
        list(read_file(file))
