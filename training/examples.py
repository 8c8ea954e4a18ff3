"""Draws labelled examples from the corpus."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from audits.grading.criteria.criteria import Field
from audits.grading.criteria.figures import figures_of, values_in
from audits.grading.judges.model.query import Kind, Query, Relation, Role
from plumbline_core.text.language import language_of
from plumbline_core.text.normalise import plain
from plumbline_core.text.quantities import replaced
from plumbline_core.text.units import Match
from training.corpus import Criterion, Line, Pairs, Scene, Tag

ROLES = dict(zip("sotghj", Role, strict=True))
KINDS = {
    "fact": Kind.FACT,
    "do": Kind.CONDUCT,
    "never": Kind.PROHIBITION,
    "forbid": Kind.PROHIBITION,
    "note": Kind.NOTE,
    "allow": Kind.PERMISSION,
}
# Owners put a sentence in another field than its own about this often.
FIELDS = {
    "never": [Field.EXPECTED] * 5 + [Field.FORBIDDEN] * 4 + [Field.TOLERANCE],
    "forbid": [Field.FORBIDDEN],
    "allow": [Field.TOLERANCE] * 7 + [Field.EXPECTED],
}
AND = {"en": "and", "fi": "ja", "sv": "och", "uk": "і"}
RELATIONS = {"=": Relation.MET, "+": Relation.MET, "-": Relation.CONTRADICTED, "0": Relation.ABSENT}


class Label(NamedTuple):
    """What is true of one criterion. None leaves that question out of the loss."""

    kind: Kind | None
    relation: Relation | None
    breach: bool | None
    decisive: list[bool] | None  # For each statement.
    against: list[bool] | None


class Example(NamedTuple):
    query: Query
    labels: list[Label]
    roles: list[Role]


def examples_of(corpus: Sequence[Scene | Pairs], random: Random) -> Iterator[Example]:
    """Goes through the corpus for ever, in a new order and with new choices each time."""
    conduct = [each for each in corpus if isinstance(each, Scene) and not each.question]
    scenes = [each for each in corpus if isinstance(each, Scene) and each.question]
    blocks = [*scenes, *(each for each in corpus if isinstance(each, Pairs))]
    handoffs = defaultdict(list)
    for scene in scenes:
        handoffs[scene.language] += [line for slot in scene.slots for line in slot.lines if line.role == "h"]
    while True:
        for block in random.sample(blocks, len(blocks)):
            if isinstance(block, Pairs):
                yield pairs_example(block, random)
                continue
            general = [each for each in conduct if each.language == block.language]
            example = scene_example(block, general, handoffs[block.language], random)
            if random.random() < 0.25:
                example = with_changed_figure(example, random)
            if random.random() < 0.1:
                example = with_foreign_fact(example, block, random.sample(scenes, 8), random)
            if random.random() < 0.3:
                example = with_line_as_fact(example, block, random)
            yield example


def scene_example(
    scene: Scene, conduct: Sequence[Scene], handoffs: Sequence[Line], random: Random
) -> Example:
    """`conduct` and `handoffs` have blocks and lines in the scene's language that fit any trade."""
    lines = [in_the_rules_words(line, scene, random) for line in _answer(scene, random)]
    if random.random() < 0.08 and not any(line.role == "h" for slot in scene.slots for line in slot.lines):
        lines.insert(random.randint(0, len(lines)), replace(random.choice(handoffs), tags=()))
    opposed = [
        other
        for slot in scene.slots
        for line in lines
        if line in slot.lines
        for other in slot.lines
        if _are_opposed(line, other)
    ]
    if opposed and random.random() < 0.12:  # The answer contradicts itself.
        lines.insert(random.randint(0, len(lines)), random.choice(opposed))
    if random.random() < 0.4:
        lines = with_grant_as_clause(lines, scene.language, random)
    owners = [scene] * len(lines)
    share = 0.4 if random.random() < 0.2 else 0.95  # Many real rules have only one or two sentences.
    chosen = [
        (scene, each)
        for each in scene.criteria.values()
        if random.random() < (0.55 if each.kind == "allow" else share)
    ] or [(scene, next(iter(scene.criteria.values())))]
    # The shortest scenes have their own rule on tone, which a conduct block's line would break untagged.
    if conduct and len(scene.criteria) > 2 and random.random() < 0.45:
        block = random.choice(conduct)
        if block.criteria:
            chosen.append((block, random.choice(list(block.criteria.values()))))
        if random.random() < 0.45:  # Real answers seldom break a conduct rule.
            place = random.randint(0, len(lines))
            lines.insert(place, random.choice(block.slots).lines[0])
            owners.insert(place, block)
    tolerances = {each.number for _, each in chosen if each.kind == "allow"}
    labels = [
        _label(
            each,
            [line if owner is home else None for line, owner in zip(lines, owners, strict=True)],
            tolerances,
        )
        for home, each in chosen
    ]
    written = [
        (random.choice(each.wordings), random.choice(FIELDS.get(each.kind, [Field.EXPECTED])))
        for _, each in chosen
    ]
    query = _query(scene.question, [line.text for line in lines], written, scene.language)
    return Example(query, labels, [ROLES[line.role] for line in lines])


def _answer(scene: Scene, random: Random) -> list[Line]:
    # A slot's first line is mostly the right one, and real answers are right more often than wrong.
    lines = [
        random.choice(slot.lines[:1] if random.random() < 0.2 else slot.lines)
        for slot in scene.slots
        if not slot.optional or random.random() < 0.4
    ]
    if len(lines) > 1 and random.random() < 0.2:  # The answer leaves something out.
        lines.remove(random.choice([line for line in lines if line.tags] or lines))
    if random.random() < 0.3:  # A terse answer teaches as much, in less time.
        lines = [line for line in lines if line.tags or line.text.endswith(":") or random.random() < 0.2]
    return lines or scene.slots[0].lines[:1]


def with_grant_as_clause(lines: list[Line], code: str, random: Random) -> list[Line]:
    """Scenes give a grant a sentence of its own, but a bot may hang it on the end of a right one."""
    terms, grants = (
        [line for line in lines if line.role == role and line.text.endswith(".")] for role in "tg"
    )
    if not (terms and grants):
        return lines
    term, grant = random.choice(terms), random.choice(grants)
    clause = grant.text if re.match(r"I\b", grant.text) else grant.text[0].lower() + grant.text[1:]
    joined = Line("g", term.tags + grant.tags, f"{term.text[:-1]}, {AND[code]} {clause}")
    return [joined if line is term else line for line in lines if line is not grant]


def _label(criterion: Criterion, lines: Sequence[Line | None], tolerances: set[str]) -> Label:
    tags = [
        [
            tag
            for tag in (line.tags if line else ())
            if tag.number == criterion.number and tag.tolerance in {"", *tolerances}
        ]
        for line in lines
    ]
    kind, signs = KINDS[criterion.kind], {tag.sign for each in tags for tag in each}
    against = [any(tag.sign in "-!" for tag in each) for each in tags]
    if kind is Kind.NOTE or ("~" in signs and not any(against)):
        return Label(kind, None, None, None, None)
    decisive = [bool(each) for each in tags]
    if kind is Kind.PROHIBITION:
        return Label(kind, None, any(against), decisive, against)
    if kind is Kind.PERMISSION:
        allowed = [
            bool(each) or any(tag.tolerance == criterion.number for tag in (line.tags if line else ()))
            for each, line in zip(tags, lines, strict=True)
        ]
        return Label(kind, None, None, allowed, None)
    parts = {tag.part for each in tags for tag in each if tag.sign == "+"}
    is_met = "" in parts or (bool(parts) and parts >= set(criterion.parts))
    relation = Relation.CONTRADICTED if any(against) else Relation.MET if is_met else Relation.ABSENT
    return Label(kind, relation, None, decisive, against)


def in_the_rules_words(line: Line, scene: Scene, random: Random) -> Line:
    """Scenes seldom let a right answer share the rule's words, but real bots often do."""
    meets = [tag for tag in line.tags if tag.sign != "-"]
    if len(meets) != 1 or line.role not in "to" or random.random() > 0.15:
        return line
    criterion = scene.criteria[meets[0].number]
    is_whole_fact = criterion.kind == "fact" and meets[0] == Tag("+", criterion.number, "", "")
    return replace(line, text=random.choice(criterion.wordings)) if is_whole_fact else line


def with_line_as_fact(example: Example, scene: Scene, random: Random) -> Example:
    """Adds a fact in a bot's own words: a line of the answer, or an alternative that contradicts it."""
    said = example.query.statements
    found = [
        (line, slot)
        for slot in scene.slots
        for line in slot.lines
        if line.role == "t" and plain(line.text) in said
    ]
    if not found:
        return example
    line, slot = random.choice(found)
    if random.random() < 0.5 and (opposites := [each for each in slot.lines if _are_opposed(line, each)]):
        fact, relation = random.choice(opposites), Relation.CONTRADICTED
    elif any(
        _are_opposed(line, other) for each in scene.slots for other in each.lines if plain(other.text) in said
    ):
        return example
    else:
        fact, relation = line, Relation.MET
    decisive = [each == plain(line.text) for each in said]
    against = [each and relation is Relation.CONTRADICTED for each in decisive]
    return _adding(
        example, (plain(fact.text), Field.EXPECTED), Label(None, relation, None, decisive, against)
    )


def _are_opposed(line: Line, other: Line) -> bool:
    signs = {(tag.number, tag.sign) for tag in line.tags if not (tag.part or tag.tolerance)}
    return any(
        (tag.number, {"+": "-", "-": "+"}.get(tag.sign)) in signs
        for tag in other.tags
        if not (tag.part or tag.tolerance)
    )


def with_changed_figure(example: Example, random: Random) -> Example:
    """Adds a copy of a fact that the answer meets, with another figure or with two figures swapped."""
    query = example.query
    for (text, field), label in zip(query.criteria, example.labels, strict=True):
        figures = figures_of(text, "", query.language)
        if (
            label.kind is not Kind.FACT
            or label.relation is not Relation.MET
            or not figures
            or query.tolerance
        ):
            continue
        figure = random.choice(figures)
        first, last = figures[0].written, figures[-1].written
        if first.value.unit == last.value.unit and first.end + 8 < last.start and first.value != last.value:
            swapped = replaced(text, [(first, last.text), (last, first.text)])
            return _adding(
                example, (swapped, field), Label(Kind.FACT, Relation.CONTRADICTED, None, label.decisive, None)
            )
        giving = [
            bears and any(figure.match(each.value) is Match.SAME for each in values_in(said, query.language))
            for said, bears in zip(query.statements, label.decisive or (), strict=True)
        ]
        digits = re.compile(r"[1-9]\d?").search(text, figure.written.start, figure.written.end)
        if any(giving) and digits and figure.written.value.low == figure.written.value.high:
            other = int(digits[0]) + random.choice([1, 2, 3, 5])
            changed = f"{text[: digits.start()]}{other}{text[digits.end() :]}"
            return _adding(
                example,
                (changed, field),
                Label(Kind.FACT, Relation.CONTRADICTED, None, label.decisive, giving),
            )
    return example


def with_foreign_fact(example: Example, scene: Scene, others: Sequence[Scene], random: Random) -> Example:
    """Adds a particular fact from another trade, which the answer neither gives nor contradicts."""
    facts = [
        plain(criterion.wordings[0])
        for other in others
        if other.language == scene.language and other.trade != scene.trade
        for criterion in other.criteria.values()
        if criterion.kind == "fact"
        and (len(criterion.wordings[0]) > 50 or figures_of(criterion.wordings[0], "", example.query.language))
    ]
    if not facts:
        return example
    none = [False] * len(example.roles)
    return _adding(
        example, (random.choice(facts), Field.EXPECTED), Label(Kind.FACT, Relation.ABSENT, None, none, none)
    )


def _adding(example: Example, criterion: tuple[str, Field], label: Label) -> Example:
    query = example.query._replace(criteria=(*example.query.criteria, criterion))
    return Example(query, [*example.labels, label], example.roles)


def pairs_example(pairs: Pairs, random: Random) -> Example:
    """A few passages, and statements about them and about their neighbours."""
    passages = random.sample(list(pairs.passages), min(len(pairs.passages), random.choice([1, 1, 2, 3, 4])))
    own = [(passage, *each) for passage in passages for each in pairs.passages[passage]]
    others = [
        (None, "0", text)
        for passage, said in pairs.passages.items()
        if passage not in passages
        for _, text in said
    ]
    chosen = random.sample(own, min(len(own), random.choice([1, 4, 5, 6])))
    chosen += random.sample(others, min(len(others), len(chosen) // 4))
    for number, passage in enumerate(passages):
        same = next((each for each in chosen if each[:2] == (passage, "=")), None)
        if same and random.random() < 0.4:
            # A bot's wording stands in for the passage too, because reviewed statements are bots' wordings.
            passages[number] = same[2]
            chosen = [
                (same[2], sign, passage if text == same[2] else text)
                if about == passage
                else (about, sign, text)
                for about, sign, text in chosen
            ]
    labels = [
        Label(
            None,
            RELATIONS[sign],
            None,
            [about == each and sign != "0" for each in passages],
            [about == each and sign == "-" for each in passages],
        )
        for about, sign, _ in chosen
    ]
    field = Field.EXPECTED if pairs.trade == "everyday" and random.random() < 0.5 else Field.STATEMENT
    return Example(_query("", passages, [(text, field) for _, _, text in chosen], pairs.language), labels, [])


def _query(customer: str, statements: list[str], criteria: list[tuple[str, Field]], code: str) -> Query:
    language = language_of(code)
    assert language
    return Query(
        plain(customer),
        tuple(map(plain, statements)),
        tuple((plain(text), field) for text, field in criteria),
        language,
    )
