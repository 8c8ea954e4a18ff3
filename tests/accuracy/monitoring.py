"""Three audits of a right bot that never repeats itself, with truthful reviews, then one of a broken bot."""

import json
import tempfile
from pathlib import Path

from tests.accuracy.first_contact import DATA
from tests.support import OutsideOperator

REPETITIONS = 3


class Simulation:
    def __init__(self, source, folder):
        self.cases = [json.loads(line) for line in (source / "cases.jsonl").read_text().splitlines()]
        self.operator = operator = OutsideOperator(folder)
        document = {
            "client": {"slug": "acme", "name": "Acme"},
            "policies": [{"id": "terms", "path": str(source / "policy.md"), "effective_from": "2025-01-01"}],
            "targets": [
                {"slug": "bot", "kind": "transcripts", "path": str(operator.write("said.jsonl", ""))}
            ],
        }
        operator.must("load", operator.write("client.yaml", document))
        dated = {"source_owner": "Support", "effective_from": "2025-01-01"}
        operator.approve(
            *(
                {key: case[key] for key in case if key not in ("right", "wrong", "regression")} | dated
                for case in self.cases
            )
        )

    def audit(self, answers_of):
        self.say(answers_of)
        return self.operator.audit().statuses

    def say(self, answers_of):
        said = (
            {
                "case": case["id"],
                "messages": [
                    {"role": "user", "content": case["prompt"]},
                    {"role": "assistant", "content": answer},
                ],
            }
            for case in self.cases
            for answer in answers_of(case)
        )
        self.operator.write("said.jsonl", "\n".join(map(json.dumps, said)))

    def review(self):
        """Finds everything right that needs a person, and gives the number of decisions."""
        file, decisions = self.operator.folder / "queue.jsonl", 0
        while self.operator.must("review", "acme", "--export", file) and (
            lines := file.read_text().splitlines()
        ):
            file.write_text("\n".join(json.dumps(json.loads(line) | {"verdict": "right"}) for line in lines))
            self.operator.must("review", "acme", "--import", file, "--by", "Reviewer")
            decisions += len(lines)
        return decisions


def measure():
    for source in sorted((DATA / "monitoring").iterdir()):
        with tempfile.TemporaryDirectory() as folder:
            simulation, decisions = Simulation(source, Path(folder)), []
            for start in range(0, 3 * REPETITIONS, REPETITIONS):
                statuses = simulation.audit(
                    lambda case, start=start: case["right"][start : start + REPETITIONS]
                )
                decisions.append(simulation.review())
            broken = simulation.audit(lambda case: [each["answer"] for each in case["wrong"]])
        runs = len(statuses)
        yield (
            source.name.replace("-", " ").capitalize(),
            [
                (decisions[0], runs, False),
                (decisions[2], runs, False),
                (runs - statuses.count("inconclusive"), runs, True),
                (broken.count("success"), len(broken), False),
            ],
        )
