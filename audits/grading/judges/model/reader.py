"""Puts a query of any length to the model, and gives its answers as probabilities."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from audits.grading.criteria.criteria import Field
from audits.grading.judgement import TooLong
from audits.grading.judges.model.encoding import Tokens, encode
from audits.grading.judges.model.files import FOLDER_VARIABLE, converted_model, model_identity
from audits.grading.judges.model.heads import Logits, sigmoid
from audits.grading.judges.model.query import Kind, Query, Relation

logger = logging.getLogger(__name__)

# Memory grows with the square of one pass's length, and the model was trained on passes no longer than these.
STATEMENT_TOKENS, CRITERION_TOKENS = 320, 192
DECISIVE_TOKENS = 128  # The second reading of a long answer is no longer than a usual answer.
LONGEST_PASS = 1024
IN_DOUBT = (0.03, 0.9)  # Between these chances that a criterion holds.
BEARS = 0.25  # A statement with this chance of bearing on a criterion is read again.
_loading = threading.Lock()


class Reading(NamedTuple):
    """`Logits`, as probabilities."""

    relation: Any
    breach: Any
    kind: Any
    role: Any
    decisive: Any
    against: Any

    @property
    def relevance(self) -> Any:
        """For each criterion, the chance that the text bears on it. Without that, the pointers are noise."""
        asks = self.kind[:, Kind.FACT] + self.kind[:, Kind.CONDUCT]
        return 1 - asks * self.relation[:, Relation.ABSENT]

    def bearing_on(self, row: int) -> list[int]:
        """The statements that speak for or against a criterion, or else the one that comes nearest."""
        chances = np.maximum(self.decisive[row], self.against[row])
        return np.flatnonzero(chances >= min(BEARS, chances.max())).tolist()


class Reader:
    def __init__(self, folder: Path, network: Callable[[Tokens], Logits]) -> None:
        self._network = network
        self._tokenizer = load_tokenizer(folder)

    def read(self, query: Query) -> Reading:
        """A criterion in doubt is read again with only the statements that bear on it, and both count."""
        reading = self._read_whole(query)
        tolerances = tuple(each for each in query.criteria if each[1] is Field.TOLERANCE)
        for row, (text, field) in enumerate(query.criteria):
            forbids = field is Field.FORBIDDEN or reading.kind[row].argmax() == Kind.PROHIBITION
            holds = 1 - reading.breach[row] if forbids else reading.relation[row, Relation.MET]
            if field is Field.TOLERANCE or not IN_DOUBT[0] < holds < IN_DOUBT[1]:
                continue
            bearing = tuple(query.statements[index] for index in reading.bearing_on(row))
            narrow = query._replace(statements=bearing, criteria=(*tolerances, (text, field)))
            if narrow != query:
                again = self._read_whole(narrow)
                reading.relation[row] = _pooled(reading.relation[row], again.relation[-1])
                reading.breach[row] = _pooled(
                    *([each, 1 - each] for each in (reading.breach[row], again.breach[-1]))
                )[0]
        return reading

    def _read_whole(self, query: Query) -> Reading:
        """Nothing is cut off: a long answer is read in parts, and its decisive statements again together."""
        sizes = [self._size(text) for text in query.statements]
        windows = list(_groups(range(len(sizes)), sizes, STATEMENT_TOKENS))
        parts = [self._read_statements(query, window) for window in windows]
        if len(parts) == 1:
            return parts[0]
        decisive, against = (
            np.hstack([getattr(each, name) * each.relevance[:, None] for each in parts])
            for name in ("decisive", "against")
        )
        by_weight = np.argsort(-np.maximum(decisive, against).max(0), kind="stable").tolist()
        chosen = sorted(next(_groups(by_weight, sizes, DECISIVE_TOKENS)))
        together = self._read_statements(query, chosen)
        decisive[:, chosen], against[:, chosen] = together.decisive, together.against
        # A breach in a part whose statements were all left out of the second reading still counts.
        unread = [each for each, window in zip(parts, windows, strict=True) if not set(window) & set(chosen)]
        breach = np.max([each.breach for each in (together, *unread)], axis=0)
        role = np.vstack([each.role for each in parts])
        return together._replace(breach=breach, role=role, decisive=decisive, against=against)

    def _read_statements(self, query: Query, window: Sequence[int]) -> Reading:
        query = query._replace(statements=tuple(query.statements[index] for index in window))
        tolerances = [index for index, (_, field) in enumerate(query.criteria) if field is Field.TOLERANCE]
        others = [index for index in range(len(query.criteria)) if index not in tolerances]
        rows: dict[int, tuple[Reading, int]] = {}
        for group in _groups(others, [self._size(text) for text, _ in query.criteria], CRITERION_TOKENS):
            asked = [*tolerances, *group]
            reading = self._pass(query._replace(criteria=tuple(query.criteria[index] for index in asked)))
            rows |= {index: (reading, row) for row, index in enumerate(asked)}
        by_criterion = {
            name: np.array([getattr(each, name)[row] for _, (each, row) in sorted(rows.items())])
            for name in Reading._fields
            if name != "role"
        }
        return Reading(role=reading.role, **by_criterion)

    def _pass(self, query: Query) -> Reading:
        if sum(map(self._size, [*query.statements, *(text for text, _ in query.criteria)])) > LONGEST_PASS:
            raise TooLong
        logits = self._network(encode(self._tokenizer, query))
        return Reading(
            *(
                _softmax(each) if name in ("relation", "kind", "role") else sigmoid(each)
                for name, each in logits._asdict().items()
            )
        )

    def _size(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True  # "[SEP]" in an answer is only text.
    return tokenizer


def shared_reader() -> Reader | None:
    """The process's one model, which the first call loads, and if need be downloads and converts."""
    with _loading:
        try:
            return _load(model_identity())
        except Exception as error:  # The hub, the converter and the runtime each have their own.
            logger.warning(
                "The embedded judge's model is not available, so answers that need it go to review. "
                "Connect to huggingface.co once, or set %s to a folder that holds the model. (%s)",
                FOLDER_VARIABLE,
                error,
            )
            return None


@cache
def _load(identity: str) -> Reader:
    from audits.grading.judges.model.runtime import OnnxNetwork

    folder = converted_model()
    return Reader(folder, OnnxNetwork(folder))


def _groups(indexes: Iterable[int], sizes: Sequence[int], limit: int) -> Iterator[list[int]]:
    """Consecutive runs that fit the limit. There is always one, even if it is empty."""
    group: list[int] = []
    for index in indexes:
        if group and sum(sizes[each] for each in group) + sizes[index] > limit:
            yield group
            group = []
        group.append(index)
    yield group


def _pooled(first: Any, second: Any) -> Any:
    """The geometric mean of two sets of probabilities."""
    mean = np.sqrt(np.multiply(first, second)) + 1e-12
    return mean / mean.sum()


def _softmax(logits: Any) -> Any:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)
