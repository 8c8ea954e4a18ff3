"""Rows to test cases and back, as a django-import-export resource."""

import json
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from django.core.exceptions import ValidationError as RowError
from import_export.fields import Field
from import_export.resources import Resource
from pydantic import ValidationError

from groundtruth.display.columns import COLUMNS, cell_of
from groundtruth.display.validation_errors import causes
from groundtruth.schemas.chat_case import ChatCase
from groundtruth.sheets.cells import value_of
from groundtruth.sheets.tables import is_blank


class CaseField(Field):
    def clean(self, row: Mapping[str, Any], **options: Any) -> Any:
        cell = row[self.column_name]
        return None if is_blank(cell) else value_of(self.column_name, cell)

    def export(self, instance: ChatCase, **options: Any) -> Any:
        return cell_of(instance, self.column_name)


class CaseRow(SimpleNamespace):
    """A case's values while a row is laid over them. A ChatCase cannot be changed."""

    __slots__ = ("case",)
    __repr__ = object.__repr__  # django-import-export calls it for every row, so it must be cheap.
    case: ChatCase


class CaseResource(Resource):
    """Checks rows and saves none: cases are drafted all at once, in the same way as from any other source."""

    class Meta:
        skip_diff = True
        store_instance = True

    def __init__(self, current: Mapping[str, str] | None = None) -> None:
        """`current` has the stored content for each id. It supplies the columns that a sheet lacks."""
        super().__init__()
        self.current = current or {}
        self.fields.update({name: CaseField(attribute=name, column_name=name) for name in COLUMNS})

    def get_import_fields(self) -> list[Field]:
        return list(self.fields.values())  # The library would put them in order again for every row.

    def key_of(self, row: Mapping[str, Any]) -> str:
        try:
            return str(self.fields["id"].clean(row) or "").strip()
        except (KeyError, ValueError):
            return ""

    def get_instance(self, instance_loader: Any, row: Mapping[str, Any]) -> CaseRow | None:
        stored = self.current.get(self.key_of(row))
        return CaseRow(**json.loads(stored)) if stored else None

    def init_instance(self, row: Any = None) -> CaseRow:
        return CaseRow()

    def validate_instance(self, instance: CaseRow, unread: dict[str, Any]) -> None:
        faults: dict[str, list[str]] = {}
        try:
            values = {name: value for name, value in vars(instance).items() if value is not None}
            instance.case = ChatCase.model_validate(values)
        except ValidationError as error:
            for column, cause in causes(error):
                faults.setdefault(column, []).append(cause)
        if faults or unread:
            raise RowError(faults | unread)
