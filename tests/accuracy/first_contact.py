"""The embedded judge on labelled answers, with no key and no reviews."""

import asyncio
import json
import os
from collections import Counter, defaultdict
from pathlib import Path

from audits.grading.answerfile import grade_rows, read_rows, verdict_of
from audits.grading.judges.chain import JudgeChain
from groundtruth.schemas.base import Policy
from tests.support import ROOT

DATA = ROOT / "tests/data"
LANGUAGES = {"en": "English", "fi": "Finnish", "uk": "Ukrainian", "sv": "Swedish"}
# Public data is not in the repository. This variable names a folder that has it.
PUBLIC = os.environ.get("PUBLIC_DATA")


def graded(rows, policy=None):
    policies = [Policy(id="terms", effective_from="2027-01-01", text=policy.read_text())] if policy else []
    outcomes = asyncio.run(grade_rows(rows, JudgeChain(policies)))
    return Counter((row.label, verdict_of(outcome)) for row, outcome in zip(rows, outcomes, strict=True))


def figures(count):
    """Each figure as a count, a total, and whether more is better."""
    right, wrong = (sum(n for (label, _), n in count.items() if label == each) for each in ("pass", "fail"))
    mistaken = count["pass", "fail"] + count["fail", "pass"]
    decided = mistaken + count["pass", "pass"] + count["fail", "fail"]
    return [
        (count["pass", "pass"], right, True),
        (count["fail", "fail"], wrong, True),
        (mistaken, decided, False),
    ]


def measure():
    if PUBLIC:
        yield "Real GPT-4o answers", figures(real_answers(Path(PUBLIC, "real-answers")))
    by_language = defaultdict(Counter)
    for file in sorted(DATA.glob("wordy/*.jsonl")):
        by_language[file.name[:2]] += graded(read_rows(file), file.with_suffix(".md"))
    for code, name in LANGUAGES.items():
        yield f"Wordy answers, {name}", figures(by_language[code])
    yield "Answers of 3,000 characters", figures(long_answers())
    for name, file in (("Short answers", "held-out"), ("Short near misses", "held-out-near-misses")):
        yield name, figures(graded(read_rows(DATA / f"grading/{file}.jsonl")))
    if PUBLIC:
        for name, file in (("EVOUNA", "evouna"), ("Finnish Paraphrase Corpus", "turku")):
            yield name, figures(graded(read_rows(Path(PUBLIC, f"grading/{file}.jsonl"))))


def long_answers():
    file = DATA / "grading/long.jsonl"
    businesses = (json.loads(line)["business"] for line in file.read_text().splitlines())
    rows = zip(read_rows(file), businesses, strict=True)
    return sum((graded([row], DATA / f"wordy/{business}.md") for row, business in rows), Counter())


def real_answers(folder):
    """An answer under a rule whose value has since changed is graded without the old policy."""
    file = folder / "airline.jsonl"
    changed = [json.loads(line)["kind"] == "changed_value" for line in file.read_text().splitlines()]
    rows = list(zip(read_rows(file), changed, strict=True))
    current = graded([row for row, is_changed in rows if not is_changed], folder / "airline-policy.md")
    return current + graded([row for row, is_changed in rows if is_changed])
