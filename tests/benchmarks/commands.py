"""Whole commands on a usual input and on ten times as much, and an audit after a year of history."""

import argparse
import json
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from plumbline.demo.loopback import serving
from tests.audits.web.support import click, client_file, scenario
from tests.benchmarks.chat import WORDY, audit_command, bot_process, exact_cases
from tests.benchmarks.checks import shop_with_catalogue
from tests.benchmarks.history import copy_rows
from tests.benchmarks.measuring import measured, show
from tests.support import COMMAND, OutsideOperator, case

NIGHTS = 365


@contextmanager
def connected():
    with tempfile.TemporaryDirectory() as folder, bot_process(0) as bot:
        operator = OutsideOperator(Path(folder))
        operator.connect(bot)
        yield operator


def time_each(operator, size, *commands):
    for command in commands:
        flags = [each for each in command if each in ("--json", "--export", "--import")]
        show(
            f"{size}: {' '.join([command[0], *flags])}", measured([*COMMAND, *command], operator.environment)
        )


def cases(scale):
    rows = exact_cases(500 * scale)
    for failing in rows[::50]:
        failing["must_contain"] = "300 days"
    with connected() as operator:
        folder = operator.folder
        time_each(
            operator,
            f"{len(rows)} cases × 3",
            ["load", folder / "client.yaml"],
            ["import_cases", "acme", operator.write("cases.json", rows)],
            ["approve", "acme", "--by", "Owner", "--reference", "Minutes"],
            ["export_cases", "acme", folder / "cases.xlsx"],
            ["starter_pack", "acme"],
            ["ask", "acme", "bot", "Can I return it?"],
            ["audit", "acme", "bot", "--concurrency", 32],
            ["audit", "acme", "bot", "--concurrency", 32, "--json", folder / "result.json"],
            ["compare", 1, 2],
            ["regrade", "acme", "bot"],
            ["report", "acme", "bot", "--out", folder / "report"],
            ["verify", folder / "report"],
            ["issue", "acme", "bot", "--by", "Auditor"],
            ["monitor"],
            ["export_client", "acme", folder / "acme.zip"],
            ["backup", folder / "backup.zip"],
            ["prune", "--older-than", 1],
            ["delete_client", "acme", "--confirm", "acme"],
            ["restore", folder / "backup.zip", "--replace"],
        )


def reviews(scale):
    """The embedded judge knows no German, so every answer awaits a person."""
    prose = {"language": "de", "grading": "semantic", "must_contain": ""}
    with connected() as operator:
        operator.approve(*(case(f"C-{n}", prompt=f"Rückgabe {n}?", **prose) for n in range(100 * scale)))
        said = (
            {
                "case": f"C-{n}",
                "messages": [{"role": "assistant", "content": f"Sie haben dafür {n} Tage Zeit."}],
            }
            for n in range(100 * scale)
        )
        operator.write("said.jsonl", "\n".join(map(json.dumps, said)))
        targets = [{"slug": "said", "kind": "transcripts", "path": "said.jsonl"}]
        operator.must(
            "load", operator.write("said.yaml", {"client": {"slug": "acme", "name": "A"}, "targets": targets})
        )
        operator.audit(target="said")
        size, file = f"{100 * scale} reviews", operator.folder / "queue.jsonl"
        time_each(operator, size, ["review", "acme", "--export", file])
        rows = [json.loads(line) | {"verdict": "right"} for line in file.read_text().splitlines()]
        assert len(rows) == 100 * scale
        file.write_text("\n".join(map(json.dumps, rows)))
        time_each(operator, size, ["review", "acme", "--import", file, "--by", "Reviewer"])


def policies(scale):
    """Each copy of the policies has other figures, so that no passage repeats."""
    one = "\n\n".join(file.read_text() for file in sorted(WORDY.glob("en-*.md")))
    text = "\n\n".join(one.translate({48 + d: str((d + n) % 10) for d in range(10)}) for n in range(scale))
    with connected() as operator:
        time_each(
            operator,
            f"A policy of {len(text.split())} words",
            ["add_policy", "acme", "terms", operator.write("terms.md", text)],
            ["draft_cases", "acme", "terms"],
        )


def sites(scale):
    with connected() as operator, serving(shop_with_catalogue(100 * scale)) as url:
        task = scenario(start="/catalogue", steps=[click("Kettle", "link")], expect=[{"url": "/products/*"}])
        time_each(
            operator,
            f"A page of {100 * scale} products",
            ["scan", f"{url}/catalogue"],
            [
                "discover",
                f"{url}/catalogue",
                "--authorized-by",
                "Owner",
                "--out",
                operator.folder / "found.yaml",
            ],
            ["try", operator.write("shop.yaml", client_file(url, [task]))],
        )


def history(count=1000):
    """The history is copies of a real audit, with its runs and as many rows of evidence."""
    with connected() as operator:
        operator.approve(*exact_cases(count))
        operator.must("audit", "acme", "bot")
        show(f"{count} cases × 3, second audit", measured(audit_command(), operator.environment))
        with closing(sqlite3.connect(operator.folder / "home/plumbline.sqlite3")) as database, database:
            for _ in range(NIGHTS):
                audit = copy_rows(database, "audits_audit", "id = 1").lastrowid
                copy_rows(database, "audits_run", "audit_id = 1", audit_id=str(audit))
                copy_rows(
                    database, "audits_evidence", f"id <= {3 * count}", digest="lower(hex(randomblob(32)))"
                )
        show(f"{count} cases × 3, after {NIGHTS} nights", measured(audit_command(), operator.environment))


def main():
    scaled = (cases, reviews, policies, sites)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[part.__name__ for part in (*scaled, history)])
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()
    for part in scaled:
        for scale in options.scales if part.__name__ in options.parts else ():
            part(scale)
    if "history" in options.parts:
        history()


if __name__ == "__main__":
    main()
