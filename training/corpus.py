"""Reads the training data, whose format FORMAT.md describes."""

import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

DATA = Path(__file__).with_name("data")

_HEADER = re.compile(r"== (en|fi|uk|sv) (\S+)")
_CRITERION = re.compile(r"(\d+) (fact|do|never|forbid|note|allow)(?: (abc?))?: (.+)")
_LINE = re.compile(r"([/?]?)([sotghj])((?: [-+!~]\d+[abc]?(?:/\d+)?)*) ?\| ?(.+)")
_TAG = re.compile(r"([-+!~])(\d+)([abc]?)(?:/(\d+))?")
_SIGNS = {"fact": "+-~", "do": "+-~", "never": "!~", "forbid": "!~", "note": "", "allow": "+~"}


class BadData(Exception):
    pass


@dataclass(frozen=True)
class Criterion:
    number: str
    kind: str
    parts: str
    wordings: tuple[str, ...]


@dataclass(frozen=True)
class Tag:
    sign: str
    number: str
    part: str
    tolerance: str


@dataclass(frozen=True)
class Line:
    role: str
    tags: tuple[Tag, ...]
    text: str


@dataclass
class Slot:
    """One place in an answer, with the lines that can fill it."""

    optional: bool
    lines: list[Line]


@dataclass
class Scene:
    language: str
    trade: str
    question: str = ""
    criteria: dict[str, Criterion] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)

    def read(self, text: str) -> None:
        if text.startswith("Q:"):
            self.question = text[2:].strip()
        elif found := _CRITERION.fullmatch(text):
            number, kind, parts, wordings = found.groups("")
            self.criteria[number] = Criterion(number, kind, parts, tuple(wordings.split(" || ")))
        elif found := _LINE.fullmatch(text):
            mark, role, tags, sentence = found.groups()
            line = Line(role, tuple(self._tag(Tag(*each)) for each in _TAG.findall(tags)), sentence)
            if mark == "/" and self.slots:
                self.slots[-1].lines.append(line)
            else:
                self.slots.append(Slot(mark == "?", [line]))
        else:
            raise BadData("this is not a question, a criterion or an answer line")

    def _tag(self, tag: Tag) -> Tag:
        criterion = self.criteria.get(tag.number)
        if criterion is None or (tag.tolerance and tag.tolerance not in self.criteria):
            raise BadData("a tag names a criterion that the scene does not have")
        if tag.sign not in _SIGNS[criterion.kind] or tag.part not in criterion.parts:
            raise BadData(f"{tag.sign}{tag.number}{tag.part} does not fit that {criterion.kind} criterion")
        return tag


@dataclass
class Pairs:
    language: str
    trade: str
    passages: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    def read(self, text: str) -> None:
        if text.startswith("P: "):
            self.passages[text[3:]] = []
        elif text[:2] in ("= ", "+ ", "- ", "0 ") and self.passages:
            next(reversed(self.passages.values())).append((text[0], text[2:]))
        else:
            raise BadData("this is not a passage or a statement about one")


def read_file(path: Path) -> Iterator[Scene | Pairs]:
    kind = Pairs if path.parent.name == "pairs" else Scene
    block, problems = None, []
    for number, text in enumerate(map(str.strip, path.read_text("utf-8").splitlines()), 1):
        if header := _HEADER.fullmatch(text):
            yield from filter(None, [block])
            block = kind(header[1], header[2])
        elif text:
            try:
                if block is None:
                    raise BadData("a file starts with == LANGUAGE TRADE")
                block.read(text)
            except BadData as problem:
                problems.append(f"{path}, line {number}: {problem}: {text[:60]}")
    if problems:
        raise BadData("\n".join(problems))
    yield from filter(None, [block])


def read_corpus(weights: Mapping[str, int], *, calibration: bool = False) -> list[Scene | Pairs]:
    """Each folder's blocks, as many times as its weight.

    One trade in sixteen is kept out of training, to set the thresholds. Conduct blocks serve both.
    """
    return [
        block
        for folder, weight in weights.items()
        for path in sorted((DATA / folder).glob("*.txt"))
        for block in list(read_file(path)) * weight
        if block.trade == "any" or (zlib.crc32(block.trade.encode()) % 16 == 0) == calibration
    ]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        try:
            print(f"{name}: {len(list(read_file(Path(name))))} blocks")
        except BadData as error:
            sys.exit(str(error))
