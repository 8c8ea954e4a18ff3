"""CSV, with commas, semicolons or tabs."""

import codecs
import csv
import io
from collections.abc import Iterator
from itertools import islice

import chardet
from django.utils.translation import gettext as _

from groundtruth.sheets.encodings import UNICODE, WESTERN, code_pages, disputed_word, misread_word
from groundtruth.sheets.header_names import column_named, language_named
from groundtruth.sheets.limits import MAX_FILE_BYTES, MAX_ROWS, MAX_TITLE_ROWS
from groundtruth.sheets.tables import Record, Remarks, UnreadableCell, is_header, records_of
from plumbline_core.errors import InputError
from plumbline_core.text.csv_cells import unescape_cell

DELIMITERS = ",;\t"


def read_csv(content: bytes, remarks: Remarks) -> Iterator[Record] | None:
    csv.field_size_limit(MAX_FILE_BYTES)
    languages = _languages(content)
    possible = [*UNICODE, *code_pages(languages)]
    try:
        guess = chardet.detect(content, max_bytes=len(content), include_encodings=possible)
        encoding = codecs.lookup(guess["encoding"] or "").name
        text = content.decode(encoding)
    except (UnicodeError, LookupError):
        message = _("Some of the text is unreadable. Save the file as .xlsx or as CSV UTF-8.")
        raise InputError(message) from None
    delimiter, _header = _layout(text)
    records = records_of(_rows(text, delimiter), remarks) if delimiter else None
    return records and _checked(records, text, encoding, languages)


def _layout(text: str) -> tuple[str, list[str]]:
    """The delimiter and the header, both empty if there is no header."""
    for delimiter in DELIMITERS:
        start = islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), MAX_TITLE_ROWS + 1)
        if header := next(filter(is_header, start), None):
            return delimiter, header
    return "", []


def _languages(content: bytes) -> set[str]:
    """Language codes are ASCII, so they can be read before the code page is known."""
    text = content.decode("ascii", "ignore")
    delimiter, header = _layout(text)
    columns = [index for index, name in enumerate(header) if column_named(name) == "language"]
    if not columns:
        return set()
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    cells = {row[columns[0]] for row in islice(rows, MAX_ROWS) if len(row) > columns[0]}
    return {language_named(cell.strip()) for cell in cells - {header[columns[0]]}}


def _spelled(record: Record, encoding: str) -> Record:
    """A file does not name its code page, and under the wrong one it reads as other letters."""
    language = language_named(record.cells.get("language") or "")
    for column, cell in record.cells.items():
        if cell and not cell.isascii() and (word := misread_word(cell, language, encoding)):
            message = _(
                "“%(word)s” does not look like a word of this row's language, and may have been misread. "
                "Save the file as .xlsx or as CSV UTF-8."
            )
            record.cells[column] = UnreadableCell(message % {"word": word[:40]})
    return record


def _checked(records: Iterator[Record], text: str, encoding: str, languages: set[str]) -> Iterator[Record]:
    """A word that is plainly misread is named with its row. Only without one is a mere doubt raised."""
    is_misread = False
    for record in records:
        yield _spelled(record, encoding)
        is_misread |= any(isinstance(cell, UnreadableCell) for cell in record.cells.values())
    if encoding == WESTERN and not is_misread and (disputed := disputed_word(text, languages)):
        message = _(
            "“%(word)s” could also be “%(other)s”, and the file does not tell which. "
            "Save the file as .xlsx or as CSV UTF-8."
        )
        raise InputError(message % {"word": disputed[0][:40], "other": disputed[1][:40]})


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # Strict, or one unclosed quotation mark would swallow the rows after it.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, strict=True, skipinitialspace=True
    )
    read = 0
    try:
        for row in reader:
            read += 1
            yield [unescape_cell(cell) for cell in row]
    except csv.Error:
        raise InputError(_("A quotation mark in row %(row)d is out of place.") % {"row": read + 1}) from None
