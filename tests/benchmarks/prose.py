"""A first audit of 50 wordy prose cases × 3 with policies, beside release 0.1.0; then a year of reviews.

The year is 52 weeks of 25 reviews. Two audits' worth are made through `review`, and the rest are copies of
those under other words. The same new answers are then audited with the reviews and without them.
"""

import argparse
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from itertools import cycle
from pathlib import Path

from tests.accuracy.first_contact import DATA
from tests.accuracy.monitoring import Simulation
from tests.benchmarks.chat import WORDY, bot_process, wordy_rows
from tests.benchmarks.history import copy_rows
from tests.benchmarks.measuring import measured, show
from tests.support import COMMAND, ROOT, OutsideOperator

RELEASED = "18b30b3"
BUSINESSES = ("en-driving-school", "en-ski-resort", "fi-self-storage", "sv-optician", "uk-hotel")
DATED = {"source_owner": "Support", "effective_from": "2025-01-01"}
REVIEWS_A_YEAR = 52 * 25


def released_code(folder):
    (released := folder / "released").mkdir()
    subprocess.run(f"git archive {RELEASED} | tar -x -C {released}", shell=True, check=True, cwd=ROOT)
    subprocess.run([sys.executable, "-m", "compileall", "-q", released], check=True)
    return released


def first_audit(folder, code):
    cases, answers = {}, defaultdict(list)
    for row in (row for name in BUSINESSES for row in wordy_rows(name)[name][:30]):
        answers[row["prompt"]].append(row.pop("answer"))
        case_id = row["id"].rpartition("-")[0]
        cases[case_id] = (
            {key: row[key] for key in row if key not in ("label", "why")} | DATED | {"id": case_id}
        )
    turns = {prompt: cycle(each) for prompt, each in answers.items()}
    policies = [
        {"id": name, "path": str(WORDY / f"{name}.md"), "effective_from": "2025-01-01"} for name in BUSINESSES
    ]
    folder.mkdir()
    operator = OutsideOperator(folder)
    operator.command = [sys.executable, code / "manage.py"]
    operator.environment["PYTHONPATH"] = str(code)
    with bot_process(0, lambda prompt: next(turns[prompt])) as bot:
        operator.connect(bot, {"policies": policies})
        operator.approve(*cases.values())
        # The first use converts the model.
        rows = operator.write("rows.jsonl", json.dumps(wordy_rows("uk-laundry")["uk-laundry"][0]))
        operator.must("grade", rows, "--out", folder / "verdicts.jsonl")
        command = [*operator.command, "audit", "acme", "bot", "--json", folder / "result.json"]
        cost = measured(command, operator.environment)
    return cost, decided(folder / "result.json")


def decided(file):
    runs = json.loads(file.read_text())["runs"]
    return f"{sum(run['status'] != 'inconclusive' for run in runs)} of {len(runs)} decided"


def review_everything(operator):
    file = operator.folder / "queue.jsonl"
    operator.must("review", "acme", "--export", file, "--all")
    rows = [json.loads(line) | {"verdict": "right"} for line in file.read_text().splitlines()]
    file.write_text("\n".join(map(json.dumps, rows)))
    operator.must("review", "acme", "--import", file, "--by", "Reviewer")


def fill_the_year(database):
    """The copies are older than the real reviews, as a year's would be."""
    tables = {"audits_review": {"fingerprint": "lower(hex(randomblob(32)))"}}
    tables["audits_statementreview"] = {"text": "text || ' ' || hex(randomblob(3))"}
    real = sum(database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables)
    for week in range(1, REVIEWS_A_YEAR // real + 1):
        for table, changed in tables.items():
            copy_rows(database, table, "id > 0", id=f"id - {week * REVIEWS_A_YEAR}", **changed)


def after_reviews(folder):
    simulation = Simulation(DATA / "monitoring/ferries", folder)
    operator, homes = simulation.operator, [folder / name for name in ("no", "two audits'", "a year's")]
    for start in (0, 3):
        simulation.audit(lambda case, start=start: case["right"][start : start + 3])
        review_everything(operator)
    simulation.say(lambda case: case["right"][6:9])
    for home in homes:
        shutil.copytree(folder / "home", home)
        with closing(sqlite3.connect(home / "plumbline.sqlite3")) as database, database:
            if home is homes[0]:
                database.executescript("DELETE FROM audits_review; DELETE FROM audits_statementreview")
            elif home is homes[-1]:
                fill_the_year(database)
        command = [*COMMAND, "audit", "acme", "bot", "--json", folder / "result.json"]
        cost = measured(command, operator.environment | {"PLUMBLINE_HOME": str(home)})
        show(f"New answers, with {home.name} reviews", cost, decided(folder / "result.json"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["first", "reviews"])
    parts = parser.parse_args().parts
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "first" in parts:
            theirs, their_share = first_audit(folder / "then", released_code(folder))
            show("First audit, release 0.1.0", theirs, their_share)
            ours, share = first_audit(folder / "now", ROOT)
            show("First audit", ours, f"{share}; {ours.times_as_fast_as(theirs)}")
        if "reviews" in parts:
            after_reviews(folder)


if __name__ == "__main__":
    main()
