"""A test case, scenario or policy as labelled plain text, and what changed in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import yaml
from django.conf import global_settings
from django.utils import translation
from django.utils.formats import date_format
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from groundtruth.display.columns import COLUMNS, CORE, cell_of
from groundtruth.display.rule_terms import RuleField, is_term, term
from groundtruth.schemas.base import Conduct, Contract, Policy
from groundtruth.schemas.chat_case import ChatCase
from groundtruth.schemas.platforms import recipe
from groundtruth.schemas.scenario import Scenario
from plumbline_core.text.word_diff import Piece, word_diff

# A scenario's other fields are its script.
SCENARIO_FACTS = (
    "id",
    "target",
    "goal",
    "severity",
    "source_owner",
    "effective_from",
    "effective_until",
    "tags",
)

# A heading with a change inside it keeps its signs, since they may be what changed.
_HEADING = re.compile(r"^((?:</?(?:ins|del)>)*)#{1,6} ([^<\n]+)$", re.MULTILINE)
LANGUAGES = dict(global_settings.LANGUAGES)
DEFAULTS = {name: field.default for name, field in ChatCase.model_fields.items()}


@dataclass(frozen=True)
class FieldDiff:
    line: RuleField
    pieces: list[Piece]
    changed: bool

    @property
    def folded(self) -> bool:
        """A change is never hidden."""
        return self.line.advanced and not self.changed

    @property
    def html(self) -> SafeString:
        html = "".join(f"<{tag}>{escape(text)}</{tag}>" if tag else escape(text) for tag, text in self.pieces)
        return mark_safe(_HEADING.sub(r"\1<strong>\2</strong>", html) if self.line.headings else html)


def compared(contract: Contract, before: Contract | None = None) -> list[FieldDiff]:
    """The fields that have text now or had it before."""
    lines = _lines(contract)
    return [
        FieldDiff(new, _difference(old, new), old.text != new.text)
        for old, new in zip(_lines(before) if before else lines, lines, strict=True)
        if old.text or new.text
    ]


def script_of(scenario: Scenario) -> str:
    script = scenario.model_dump(
        mode="json", exclude=set(SCENARIO_FACTS), exclude_defaults=True, by_alias=True
    )
    return yaml.dump(
        script, Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False, default_flow_style=None
    )


def _difference(old: RuleField, new: RuleField) -> list[Piece]:
    if new.whole and old.text and new.text and old.text != new.text:
        return [Piece("del", old.text), Piece("", " "), Piece("ins", new.text)]
    return word_diff(old.text, new.text)


def _lines(contract: Any) -> list[RuleField]:
    if isinstance(contract, ChatCase):
        return [_column(contract, name) for name in COLUMNS if name != "id"]
    days = [_column(contract, name) for name in ("effective_from", "effective_until")]
    if isinstance(contract, Policy):
        return [*days, RuleField(_("Policy text"), contract.text, headings=True)]
    if isinstance(contract, Conduct):
        return [*(_column(contract, name) for name in ("forbidden_behavior", "severity")), *days]
    return [
        RuleField(_("Goal"), contract.goal),
        RuleField(_("Website"), contract.target, whole=True),
        RuleField(_("Starts at"), contract.start, whole=True),
        RuleField(_("Signs in first"), _sign_in(contract)),
        RuleField(_("Steps"), _steps(contract, contract.steps)),
        RuleField(_("Test data"), "\n".join(f"{name}: {value}" for name, value in contract.data.items())),
        *(term(name, getattr(contract, name)) for name in ("expect", "forbid", "milestones")),
        RuleField(
            _("Shop platform"), recipe(contract.platform).name if contract.platform else "", whole=True
        ),
        RuleField(_("May be sent to the site"), "\n".join(contract.allow), code=True),
        term("stop_before", contract.stop_before),
        *(_column(contract, name) for name in ("severity", "source_owner")),
        *days,
        _column(contract, "tags"),
        RuleField(_("Script"), script_of(contract), advanced=True, code=True),
    ]


def _column(contract: Any, name: str) -> RuleField:
    # An advanced field that is filled in decides verdicts, so only those left as they come are folded away.
    advanced = name not in CORE and getattr(contract, name) == DEFAULTS[name]
    if is_term(name):
        return replace(term(name, getattr(contract, name)), advanced=advanced)
    column, cell = COLUMNS[name], cell_of(contract, name)
    text = date_format(cell) if isinstance(cell, date) else str(column.choices.get(cell, cell))
    if name == "language" and text in LANGUAGES:
        text = f"{capfirst(_(LANGUAGES[text]))} ({text})"
    return RuleField(column.label, text, advanced, whole=not column.prose)


def _sign_in(scenario: Scenario) -> str:
    return (
        (_steps(scenario, scenario.signed_in.steps) or _("With a saved session"))
        if scenario.signed_in
        else ""
    )


def _steps(scenario: Scenario, steps: Iterable[Any]) -> str:
    return "\n".join(
        f"{number}. {scenario.describe(step).render(translation)}" for number, step in enumerate(steps, 1)
    )
