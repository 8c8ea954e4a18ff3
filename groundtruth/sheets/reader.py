"""A file in, test cases out: all of them, or every fault by row and column."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from groundtruth.display.columns import COLUMNS, REQUIRED
from groundtruth.schemas.chat_case import ChatCase
from groundtruth.sheets.day_order import settle_day_order
from groundtruth.sheets.limits import MAX_CASES, MAX_FILE_BYTES, MAX_PROBLEMS, MEGABYTE
from groundtruth.sheets.tables import Record, Remarks
from plumbline_core.errors import InputError
from plumbline_core.text.unprintable import storable

# By name, so that each format's library is imported only for its own files.
READERS = {
    ".xlsx": "xlsx_reader.read_xlsx",
    ".ods": "ods_reader.read_ods",
    ".csv": "csv_format.read_csv",
    ".tsv": "csv_format.read_csv",
    ".txt": "csv_format.read_csv",  # Excel's "Unicode text".
    ".json": "json_yaml_format.read_json",
    ".yaml": "json_yaml_format.read_yaml_list",
    ".yml": "json_yaml_format.read_yaml_list",
}


class Sheet(NamedTuple):
    cases: list[ChatCase]
    left_out: list[str]  # A sentence for each kind of thing that was not imported.


def read_cases(content: bytes, name: str) -> list[ChatCase]:
    return read_sheet(content, name, {}).cases


def read_sheet(content: bytes, name: str, current: Mapping[str, str]) -> Sheet:
    remarks = Remarks()
    problems = remarks.problems
    try:
        cases = list(_cases(_records(content, name, remarks), current, problems))
    except InputError as error:
        problems += error.problems
    if problems:
        raise InputError(*(storable(f"{name}: {problem}") for problem in problems))
    return Sheet(cases, remarks.left_out)


def _records(content: bytes, name: str, remarks: Remarks) -> list[Record]:
    reader = READERS.get(PurePath(name).suffix.lower())
    if reader is None:
        raise InputError(_("This kind of file cannot be read. Save it as .xlsx, .csv, .json or .yaml."))
    if len(content) > MAX_FILE_BYTES:
        raise InputError(
            _("The file is larger than %(limit)d MB. Split it.") % {"limit": MAX_FILE_BYTES // MEGABYTE}
        )
    if not content:
        raise InputError(_("The file is empty."))
    records = import_string(f"groundtruth.sheets.{reader}")(content, remarks)
    if records is None:
        message = _("No header row was found. It must name at least these columns: %(columns)s.")
        raise InputError(message % {"columns": ", ".join(str(COLUMNS[name].label) for name in REQUIRED)})
    rows = list(islice(records, MAX_CASES + 1))
    if len(rows) > MAX_CASES:
        raise InputError(_("The file has more than %(limit)d test cases. Split it.") % {"limit": MAX_CASES})
    settle_day_order(rows)
    return rows


def _cases(records: Iterable[Record], current: Mapping[str, str], problems: list[str]) -> Iterator[ChatCase]:
    from groundtruth.sheets.resource import CaseResource

    resource = CaseResource(current)
    first_places: dict[str, str] = {}
    shortened = {key.lstrip("0") or "0": key for key in current if key.isdecimal()}
    for count, record in enumerate(records, 1):
        if len(problems) >= MAX_PROBLEMS:
            raise InputError(_("Reading stopped here. Correct these problems first."))
        key = resource.key_of(record.cells)
        result = resource.import_row(record.cells, None, dry_run=True, row_number=count)
        if result.errors:
            raise result.errors[0].error  # django-import-export catches our own bugs too.
        by_column = result.validation_error.message_dict if result.validation_error else {}
        faults = [(column, cause) for column, found in by_column.items() for cause in found]
        if key and first_places.setdefault(key, record.place) != record.place:
            message = _("The ID “%(id)s” is a duplicate: see %(place)s.")
            faults.append(("id", message % {"id": key[:100], "place": first_places[key]}))
        if key in shortened and key not in current:
            message = _("The ID “%(id)s” is new, but “%(known)s” exists. Excel may have dropped the zeros.")
            faults.append(("id", message % {"id": key, "known": shortened[key]}))
        problems += [f"{record.place}: {fault}" for fault in record.faults]
        problems += [
            f"{record.place}, {record.headers.get(column, column)}: {cause}"
            for column, cause in faults
            if column in record.cells or column not in REQUIRED  # A missing column is named only once.
        ]
        if not faults:
            yield result.instance.case
