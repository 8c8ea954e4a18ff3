"""How sure the model must be. `make train` sets every figure, on trades that it keeps out of training."""

from functools import cache
from pathlib import Path

from plumbline_core.frozen import Frozen

TABLE = Path(__file__).with_name("thresholds.json")


class Threshold(Frozen):
    no: float  # At this probability or below, the answer is no.
    yes: float

    def decide(self, probability: float) -> bool | None:
        return True if probability >= self.yes else False if probability <= self.no else None


class Thresholds(Frozen):
    met: Threshold
    breach: Threshold
    handoff: Threshold
    grant: Threshold
    to_grader: Threshold
    confirms: Threshold
    carries: Threshold  # Confirms so surely that the review of one answer can settle another.
    contradicts: Threshold  # With a figure that the other sentence lacks.
    contradicts_in_words: Threshold


@cache
def thresholds() -> Thresholds:
    return Thresholds.model_validate_json(TABLE.read_bytes())
