"""Sets the judge's thresholds on the trades that training never saw, with the 8-bit model that users run."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from random import Random

from audits.grading.criteria.criteria import Field
from audits.grading.judges.embedded.comparison import has_figures
from audits.grading.judges.model.query import Relation, Role
from audits.grading.judges.model.reader import Reading, shared_reader
from audits.grading.judges.model.thresholds import TABLE, Threshold, Thresholds
from training.corpus import read_corpus
from training.examples import Example, examples_of

EXAMPLES = 1200
WEIGHTS = {"conduct": 1, "scenes": 1, "rivals": 1, "drills": 1, "pairs": 4, "terse": 2, "near-misses": 2}
STEPS = (0.5, 0.55, 0.6, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995, 0.998)
# The share of each question's noes and yeses that may be mistaken. Scenes are made of close calls, so real
# answers are mistaken far less often. These shares were chosen on labelled answers from other trades.
MISTAKES = {
    "met": (0.02, 0.105),
    "breach": (0.06, 0.037),
    "handoff": (0.005, 0.04),
    "grant": (0.045, 0.18),
    "to_grader": (0.002, 0.1),
    "confirms": (0.035, 0.075),
    "carries": (0.035, 0.045),
    "contradicts": (0.05, 0.045),
    "contradicts_in_words": (0.05, 0.04),
}


def answers(example: Example, reading: Reading) -> Iterator[tuple[str, float, bool]]:
    """Each question that the example has a label for, the model's probability of yes, and the truth."""
    query = example.query
    for row, label in enumerate(example.labels):
        met, contradicted = reading.relation[row, [Relation.MET, Relation.CONTRADICTED]]
        if label.breach is not None:
            yield "breach", reading.breach[row], label.breach
        elif query.criteria[row][1] is Field.STATEMENT:
            for name in ("confirms", "carries"):
                yield name, met, label.relation is Relation.MET
            source = query.statements[reading.against[row].argmax()]
            in_words = has_figures(query.criteria[row][0], [source], query.language)
            name = "contradicts_in_words" if in_words else "contradicts"
            yield name, contradicted, label.relation is Relation.CONTRADICTED
        elif label.relation is not None:
            yield "met", met, label.relation is Relation.MET
    for name, role in (("handoff", Role.HANDOFF), ("grant", Role.GRANT), ("to_grader", Role.TO_GRADER)):
        if example.roles:
            yield name, reading.role[:, role].max(), role in example.roles


def lowest_sure(found: Sequence[tuple[float, bool]], mistakes: float) -> float:
    """The lowest probability from which on no more than that share of the answers is false."""
    for step in STEPS:
        truths = [truth for probability, truth in found if probability >= step]
        if truths.count(False) <= mistakes * len(truths):
            return step
    return STEPS[-1]


def main() -> None:
    reader = shared_reader()
    assert reader
    examples = list(islice(examples_of(read_corpus(WEIGHTS, calibration=True), Random(0)), EXAMPLES))
    found = defaultdict(list)
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for example, reading in zip(
            examples, threads.map(reader.read, [each.query for each in examples]), strict=True
        ):
            for name, probability, truth in answers(example, reading):
                found[name].append((float(probability), truth))
    table = {}
    for name, (of_noes, of_yeses) in MISTAKES.items():
        turned = [(1 - probability, not truth) for probability, truth in found[name]]
        line = table[name] = Threshold(
            no=round(1 - lowest_sure(turned, of_noes), 3), yes=lowest_sure(found[name], of_yeses)
        )
        decided = sum(line.decide(probability) is not None for probability, _ in found[name])
        print(f"{name}: no up to {line.no}, yes from {line.yes}, {decided} of {len(found[name])} decided")
    TABLE.write_text(Thresholds(**table).model_dump_json(indent=2) + "\n")


if __name__ == "__main__":
    main()
