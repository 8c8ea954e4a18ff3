"""Lays a query out as the model's input, so that one pass answers for every criterion.

The conversation comes first, and each criterion follows as a block of its own. Criteria and conversation
attend to each other, as the published model's two texts do. A criterion sees no other except the tolerances.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from audits.grading.criteria.criteria import Field
from audits.grading.criteria.figures import figures_of, values_in
from audits.grading.judges.model.query import Query
from plumbline_core.text.quantities import Quantity, replaced
from plumbline_core.text.units import Match

if TYPE_CHECKING:
    from tokenizers import Tokenizer

START, END = 1, 2  # The vocabulary's [CLS] and [SEP].
CUSTOMER_TOKENS = 96
POSITION_BUCKETS, LONGEST_DISTANCE = 256, 511  # As in the published model's config.json.

Marks = list[tuple[Quantity, Match]]


class Part(IntEnum):
    CUSTOMER = 0
    AGENT = 1
    CRITERION = 2  # Plus its Field.


class Tokens(NamedTuple):
    """Arrays, or the same as tensors."""

    ids: Any
    parts: Any
    values: Any  # 0, or 1 plus how well this token's typed value matches one on the other side.
    sees: Any  # For each pair of tokens: may the first attend to the second?
    buckets: Any  # The position embeddings in use.
    distance: Any  # For each pair of tokens, an index into `buckets`.
    starts: Any  # Each criterion's first token, which holds its verdict.
    criterion_means: Any  # Weights that average each criterion's tokens.
    statement_means: Any


class _Piece(NamedTuple):
    ids: list[int]
    values: list[int]
    part: int

    def between(self, before: Sequence[int], after: Sequence[int]) -> "_Piece":
        values = [0] * len(before) + self.values + [0] * len(after)
        return _Piece([*before, *self.ids, *after], values, self.part)


def encode(tokenizer: "Tokenizer", query: Query) -> Tokens:
    opening, statements, criteria = _pieces(tokenizer, _in_the_answers_figures(query))
    conversation = [*opening, *statements, _Piece([END], [0], Part.AGENT)]
    pieces = conversation + criteria
    owner = np.repeat(np.arange(len(pieces)), [len(each.ids) for each in pieces])
    parts = np.array([each.part for each in pieces])[owner]
    is_conversation = owner < len(conversation)
    is_tolerance = parts == Part.CRITERION + Field.TOLERANCE
    is_other = ~is_conversation & ~is_tolerance

    positions = np.cumsum(~is_other) - 1
    first_tokens = np.searchsorted(owner, np.arange(len(pieces)))
    positions[is_other] = (np.arange(len(owner)) - first_tokens[owner] + (~is_other).sum())[is_other]
    starts = first_tokens[len(conversation) :]
    positions[starts] = 0  # The published model expects the token that classifies to stand before the text.
    longest = positions.max()
    buckets, bucket_of = np.unique(_buckets(np.arange(-longest, longest + 1)), return_inverse=True)

    means = (np.arange(len(pieces))[:, None] == owner).astype(np.float32)
    means /= np.maximum(means.sum(1, keepdims=True), 1)
    return Tokens(
        ids=np.array([token for each in pieces for token in each.ids]),
        parts=parts,
        values=np.array([value for each in pieces for value in each.values]),
        sees=(is_conversation[:, None] | is_conversation)
        | (owner[:, None] == owner)
        | (is_other[:, None] & is_tolerance),
        buckets=buckets,
        distance=bucket_of[np.subtract.outer(positions, positions) + longest],
        starts=starts,
        criterion_means=means[len(conversation) :],
        statement_means=means[len(opening) : len(conversation) - 1],
    )


def _pieces(tokenizer: "Tokenizer", query: Query) -> tuple[list[_Piece], list[_Piece], list[_Piece]]:
    def piece(text: str, part: int, marks: Iterable[tuple[Quantity, Match]] = ()) -> _Piece:
        encoded = tokenizer.encode(text, add_special_tokens=False)
        values = [0] * len(encoded.ids)
        for found, match in marks:
            for index, (start, end) in enumerate(encoded.offsets):
                if start < found.end and found.start < end:
                    values[index] = 1 + match
        return _Piece(encoded.ids, values, part)

    opening = [_Piece([START], [0], Part.CUSTOMER)]
    if query.customer:
        ids = piece(f"Customer: {query.customer}", Part.CUSTOMER).ids
        if len(ids) > CUSTOMER_TOKENS:  # A long message has its subject first and its request last.
            ids = ids[: CUSTOMER_TOKENS // 2] + ids[-CUSTOMER_TOKENS // 2 :]
        opening += [_Piece(ids, [0] * len(ids), Part.CUSTOMER), piece("Agent:", Part.AGENT)]
    of_statements, of_criteria = _marks(query)
    statements = [
        piece(text, Part.AGENT, marks) for text, marks in zip(query.statements, of_statements, strict=True)
    ]
    criteria = [
        piece(text, Part.CRITERION + field, marks).between([START], [END])
        for (text, field), marks in zip(query.criteria, of_criteria, strict=True)
    ]
    return opening, statements, criteria


def _in_the_answers_figures(query: Query) -> Query:
    """The model cannot convert units or apply a margin, so "14 days" is put as the answer's "two weeks"."""
    given = [each for text in query.statements for each in values_in(text, query.language) if not each.vague]

    def respelled(text: str, field: Field) -> str:
        changes = []
        for figure in figures_of(text, query.tolerance if field is Field.EXPECTED else "", query.language):
            ours = figure.written.value
            same = [
                each
                for each in given
                if each.value.dimension == ours.dimension and figure.match(each.value) is Match.SAME
            ]
            if same and all(each.value[:2] != ours[:2] and each.value.per == ours.per for each in same):
                changes.append((figure.written, same[0].text))
        return replaced(text, changes)

    return query._replace(
        criteria=tuple(
            (text if field is Field.TOLERANCE else respelled(text, field), field)
            for text, field in query.criteria
        )
    )


def _marks(query: Query) -> tuple[list[Marks], list[Marks]]:
    """The model is told which figures agree and which differ, as typed values compare."""
    given = [values_in(text, query.language) for text in query.statements]
    wanted = [
        figures_of(text, query.tolerance if field is Field.EXPECTED else "", query.language)
        for text, field in query.criteria
    ]
    matches = {
        (figure, found): match
        for figure in {each for figures in wanted for each in figures}
        for found in {each for values in given for each in values}
        if (match := figure.match(found.value)) is Match.SAME or not found.vague
    }
    best: dict[object, Match] = {}
    for pair, match in matches.items():
        best |= {each: max(match, best.get(each, match)) for each in pair}
    return (
        [[(found, best[found]) for found in values if found in best] for values in given],
        [[(each.written, best.get(each, Match.UNRELATED)) for each in figures] for figures in wanted],
    )


def _buckets(distances: Any) -> Any:
    """Near distances each have an embedding, and far ones share them on a logarithmic scale."""
    near, size = POSITION_BUCKETS // 2, np.abs(distances)
    far = np.ceil(np.log(np.maximum(size, near) / near) / np.log(LONGEST_DISTANCE / near) * (near - 1)) + near
    buckets = np.where(size <= near, distances, far * np.sign(distances)).astype(np.int64)
    return np.clip(buckets + POSITION_BUCKETS, 0, 2 * POSITION_BUCKETS - 1)
