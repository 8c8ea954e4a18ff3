"""`grade` on answers of real length, beside release 0.1.0, and on answers of 3,000 characters."""

import json
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.chat import WORDY
from tests.benchmarks.measuring import measured
from tests.benchmarks.prose import released_code
from tests.support import ROOT, OutsideOperator


def timed(folder, code, rows, *options):
    operator, out = OutsideOperator(folder), folder / "verdicts.jsonl"
    operator.environment |= {"PLUMBLINE_HOME": str(folder / f"home-{code.name}"), "PYTHONPATH": str(code)}
    command = [
        sys.executable,
        code / "manage.py",
        "grade",
        operator.write("rows.jsonl", "\n".join(rows)),
        "--out",
        out,
    ]
    seconds, _, megabytes = measured([*command, *options], operator.environment)
    decided = sum(json.loads(line)["verdict"] != "review" for line in out.read_text().splitlines())
    return seconds, f"{seconds:6.1f} s {megabytes:5.0f} MB, {decided} of {len(rows)} decided"


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    released = released_code(folder)
    files = sorted(WORDY.glob("*.jsonl"))
    rows = [line for file in files for line in file.read_text().splitlines()[::5]]
    policies = [part for file in files for part in ("--policy", file.with_suffix(".md"))]
    for code in (ROOT, released):  # The first use makes a database and converts the model.
        timed(folder, code, rows[:1])
    for label, options in (("Without a policy", []), ("With policies", policies)):
        (ours, line), (theirs, their_line) = (
            timed(folder, code, rows, *options) for code in (ROOT, released)
        )
        print(f"{label:<18}{line}; release 0.1.0: {their_line}; {theirs / ours:.1f}×", flush=True)
    long = (WORDY.parent / "grading/long.jsonl").read_text().splitlines()
    print(f"{'3,000 characters':<18}{timed(folder, ROOT, long, *policies)[1]}")
