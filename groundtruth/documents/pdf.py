"""A PDF's text as Markdown. A PDF has only placed lines, so headings and paragraphs are told by looks."""

import io
import logging
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, islice
from typing import Any, NamedTuple

from django.utils.translation import gettext as _
from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LAParams, LTChar, LTContainer, LTImage, LTPage, LTTextLineHorizontal
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from groundtruth.documents.superscripts import LOWERED, RAISED, without_footnote_marks
from plumbline_core.errors import InputError

MAX_PAGES = 300
MARGIN = 0.08  # The share of a page's height, at its top and bottom, where running heads stand.
_BULLET = re.compile(r"^[•◦▪■●·\uf0a7\uf0b7]\s*|^[-–*]\s+")
_NUMBERED = re.compile(r"\d{1,2}(?:\.\d{1,2})*[.)]? \w")
_ONLY_A_MARKER = re.compile(r"[^\w\s]|\d{1,2}(?:\.\d{1,2})*[.)]")
_PAGE_NUMBER = re.compile(r"\W*(?:[^\W\d]+ )?\d{1,3}(?:\W+(?:[^\W\d]+ )?\d{1,3})?\W*")
_LIGATURE = re.compile("[\ufb00-\ufb06]")

logging.getLogger("pdfminer").setLevel(logging.ERROR)  # It warns of flaws that do not affect the text.


class Line(NamedTuple):
    text: str
    left: float
    right: float
    bottom: float
    size: float
    bold: bool
    in_margin: bool


def pdf_text(content: bytes, warn: Callable[[str], None]) -> str:
    try:
        read = [
            (_rows(page), _picture_share(page)) for page in islice(_upright_pages(content), MAX_PAGES + 1)
        ]
    except Exception:  # A damaged file can fail anywhere in the library.
        raise InputError(_("This PDF is damaged, or needs a password.")) from None
    pages = [rows for rows, _picture in read]
    if len(pages) > MAX_PAGES:
        raise InputError(_("It has more than %(limit)d pages.") % {"limit": MAX_PAGES})
    for number, (rows, picture) in enumerate(read, 1):
        if picture and all(row.in_margin for row in rows) and any(pages):
            # A cover or a last page is often a photograph, or holds only signatures.
            if picture > 0.5 and 1 < number < len(pages):
                message = _(
                    "Page %(number)d is a picture, whose text cannot be read. Paste the text instead."
                )
                raise InputError(message % {"number": number})
            message = _(
                "Page %(number)d is a picture and was skipped. If it has terms, add them to the text."
            )
            warn(message % {"number": number})
    heads = Counter(re.sub(r"\d+", "", line.text) for page in pages for line in page if line.in_margin)
    lines = [
        line
        for page in pages
        for line in page
        if not line.in_margin
        or not (_PAGE_NUMBER.fullmatch(line.text) or heads[re.sub(r"\d+", "", line.text)] > 1)
    ]
    text = "".join(_markdown(lines)) if lines else ""
    if "(cid:" in text:
        raise InputError(
            _("Some letters of this PDF cannot be read. Use the document that it was made from.")
        )
    return text


def _upright_pages(content: bytes) -> Iterator[LTPage]:
    """Each page is turned so that most of its letters stand upright."""
    resources = PDFResourceManager()
    device = PDFPageAggregator(resources, laparams=LAParams(all_texts=True, boxes_flow=None))
    interpreter = PDFPageInterpreter(resources, device)
    for page in PDFPage.get_pages(io.BytesIO(content)):
        interpreter.process_page(page)
        angles = Counter(map(_angle, _all(device.get_result(), LTChar)))
        if angles and (angle := angles.most_common(1)[0][0]) in (90, 180, 270):
            page.rotate = (page.rotate + angle) % 360
            interpreter.process_page(page)
        yield device.get_result()


def _all(item: Any, kind: type) -> Iterator[Any]:
    if isinstance(item, kind):
        yield item
    elif isinstance(item, LTContainer):
        for inner in item:
            yield from _all(inner, kind)


def _angle(letter: LTChar) -> int:
    """To the nearest ten degrees, as a scan's text layer is a little askew."""
    return round(math.degrees(math.atan2(letter.matrix[1], letter.matrix[0])) / 10) * 10 % 360


def _picture_share(page: LTPage) -> float:
    return float(
        sum(image.width * image.height for image in _all(page, LTImage)) / (page.width * page.height)
    )


def _words(line: LTTextLineHorizontal, letters: list[LTChar]) -> str:
    largest = max(letters, key=lambda letter: letter.size)

    def is_raised(each: Any) -> bool:
        if not isinstance(each, LTChar) or each.size > largest.size * 0.9:
            return False
        # Small letters on the same baseline start a little higher too, but they end well below the top.
        return each.y0 > largest.y0 + largest.size / 5 and each.y1 > largest.y1 - largest.size / 5

    runs = ((raised, "".join(each.get_text() for each in run)) for raised, run in groupby(line, is_raised))
    text = without_footnote_marks("".join(RAISED + run + LOWERED if raised else run for raised, run in runs))
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return " ".join(text.replace("\0", "").split())


def _lines(page: LTPage) -> Iterator[Line]:
    for item in _all(page, LTTextLineHorizontal):
        letters = [each for each in item if isinstance(each, LTChar) and each.get_text().strip()]
        # Slanted letters are a watermark, or a note along the edge.
        if any(_angle(each) == 0 for each in letters) and (text := _words(item, letters)):
            yield Line(
                text,
                item.x0,
                item.x1,
                item.y0,
                max(each.size for each in letters),
                all("bold" in str(each.fontname).lower() for each in letters),
                not MARGIN < (item.y0 + item.y1) / 2 / page.height < 1 - MARGIN,
            )


def _rows(page: LTPage) -> list[Line]:
    """In reading order, with the cells of a table's row, or a bullet and its text, joined."""
    lines = sorted(_lines(page), key=lambda line: -line.bottom)
    middle = page.width / 2
    wide = [line for line in lines if line.right - line.left > page.width / 4]
    has_two_columns = sum(line.left >= middle for line in wide) > max(len(wide) / 4, 2)
    if has_two_columns:
        lines.sort(key=lambda line: line.left >= middle)
    rows: list[list[Line]] = []
    for line in lines:
        # A cell of one line stands halfway between the lines of its neighbour's two.
        if rows and abs(rows[-1][-1].bottom - line.bottom) < line.size * 0.75:
            rows[-1].append(line)
        else:
            rows.append([line])
    whole: list[list[Line]] = []
    for row in map(_cells, rows):
        if whole and (_ends_cells(row, whole[-1]) or _begins_cells(whole[-1], row)):
            whole[-1] = _cells(whole[-1] + row)
        else:
            whole.append(row)
    return [_joined(row) for row in whole]


def _cells(lines: list[Line]) -> list[Line]:
    """From left to right, with the lines that stand one above another joined."""
    cells: list[Line] = []
    for line in lines:
        place = next((n for n, cell in enumerate(cells) if _is_under(line, cell)), None)
        if place is None:
            cells.append(line)
        else:
            above = cells[place]
            space = "" if re.search(r"\w[-–‐]$", above.text) else " "
            cells[place] = above._replace(text=above.text + space + line.text, bottom=line.bottom)
    return sorted(cells, key=lambda cell: cell.left)


def _is_under(line: Line, above: Line) -> bool:
    return above.bottom - line.bottom > line.size / 2 and line.left < above.right and above.left < line.right


def _ends_cells(row: list[Line], above: list[Line]) -> bool:
    """Whether a row holds only the last lines of some cells of the table's row above it."""
    is_close = min(cell.bottom for cell in above) - row[0].bottom < row[0].size * 1.5
    is_full = len(row) == len(above) and (
        above[0].text[0].islower() or not all(each.text[0].islower() for each in row)
    )
    if len(above) < 2 or is_full or not is_close or _ONLY_A_MARKER.fullmatch(above[0].text):
        return False
    return all(
        not line.text[0].isupper() and sum(_is_under(line, cell) for cell in above) == 1 for line in row
    )


def _begins_cells(row: list[Line], below: list[Line]) -> bool:
    """Whether a row holds only the first lines of some cells of the table's row below it."""
    if len(row) >= len(below) or _ONLY_A_MARKER.fullmatch(below[0].text):
        return False
    is_close = row[0].bottom - max(cell.bottom for cell in below) < row[0].size * 1.5
    under = ([cell for cell in below if _is_under(cell, line)] for line in row)
    return is_close and all(len(cells) == 1 and cells[0].text[0].islower() for cells in under)


def _joined(cells: list[Line]) -> Line:
    # Some programs make a line bold by printing it twice.
    texts = [
        cell.text
        for before, cell in zip([None, *cells], cells, strict=False)
        if not (before and before.text == cell.text and cell.left - before.left < 2)
    ]
    if len(texts) > 1 and _ONLY_A_MARKER.fullmatch(texts[0]):
        texts[:2] = [" ".join(texts[:2])]
    text = texts[0] if len(texts) == 1 else f"| {' | '.join(texts)} |"
    return cells[-1]._replace(text=text, left=cells[0].left)


def _markdown(lines: list[Line]) -> Iterator[str]:
    sizes = Counter[float]()
    for line in lines:
        sizes[round(line.size)] += len(line.text)
    body_size = sizes.most_common(1)[0][0]

    def is_heading(line: Line) -> bool:
        stands_out = line.size > body_size * 1.12 or (line.bold and not line.text.endswith("."))
        return stands_out and len(line.text) < 100 and not line.text.startswith("|")

    for before, line in zip([None, *lines], lines, strict=False):
        if is_heading(line):
            is_wrapped = (
                before
                and abs(before.size - line.size) < 0.1
                and 0 < before.bottom - line.bottom < line.size * 1.4
            )
            yield f" {line.text}" if is_wrapped and before and is_heading(before) else f"\n\n## {line.text}"
        elif line.text.startswith("|"):
            is_first = not (before and before.text.startswith("|"))
            yield "\n" * (1 + is_first) + line.text
            if is_first and (line.bold or not re.search(r"\d", line.text)):
                yield "\n" + "| --- " * (line.text.count("|") - 1) + "|"
        elif _BULLET.match(line.text):
            yield "\n" + _BULLET.sub("- ", line.text)
        elif before and not is_heading(before) and _continues(before, line, lines):
            yield line.text if re.search(r"\w[-–‐]$", before.text) else f" {line.text}"
        else:
            yield f"\n\n{line.text}"


def _continues(before: Line, line: Line, lines: list[Line]) -> bool:
    """Whether a line goes on with the paragraph above it."""
    ended = before.text.endswith((".", "!", "?", ":"))
    if before.text.startswith("|") or (ended and _NUMBERED.match(line.text)):
        return False
    if before.bottom < line.bottom:  # A new page or column.
        return not ended
    if before.bottom - line.bottom > line.size * 1.9:
        return not ended and line.text[0].islower()
    # A writer ended the line above if this line's first word would have fitted on it.
    prose = (each for each in [*lines[:400], before] if not each.text.startswith("|"))
    edge = max(each.right for each in prose if abs(each.left - before.left) < 40)
    first_word = (len(line.text.split()[0]) + 1) * (line.right - line.left) / len(line.text)
    return line.text[0].islower() or before.right + first_word * 1.3 > edge
