"""The parts of a rule that decide a verdict, in the words that approvers, reviewers and reports all show."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext_lazy
from pydantic_core import to_jsonable_python

from groundtruth.display.columns import COLUMNS
from groundtruth.schemas.conditions import Condition, ForbiddenCondition, Milestone

_CHAT = (
    *(
        "expected_outcome",
        "allowed_tolerance",
        "forbidden_behavior",
        "accepted_examples",
        "forbidden_examples",
    ),
    *("handoff_rule", "must_contain", "must_not_contain", "must_match", "expected_actions"),
)
_LABELS = {name: COLUMNS[name].label for name in _CHAT} | {
    "expect": gettext_lazy("Must be true at the end"),
    "forbid": gettext_lazy("Must never happen"),
    "milestones": gettext_lazy("Milestones"),
    "stop_before": gettext_lazy("Is stopped before the site"),
    "budget": gettext_lazy("Budget"),
}
_CONDITIONS: dict[str, type[Condition]] = {
    "expect": Condition,
    "forbid": ForbiddenCondition,
    "milestones": Milestone,
}
_CODE = ("must_match", "expected_actions", "stop_before")
_BUDGETS = {
    "steps": pgettext_lazy("budget", "steps"),
    "retries": pgettext_lazy("budget", "retries"),
    "interventions": pgettext_lazy("budget", "interventions"),
}


@dataclass(frozen=True)
class RuleField:
    label: Any  # Translated only if it is shown.
    text: str
    advanced: bool = False
    code: bool = False
    whole: bool = False  # A date or a choice, which changes as a whole.
    headings: bool = False  # A line that begins with "#" is a heading.


def terms_of(content: Mapping[str, Any]) -> list[RuleField]:
    """Takes a rule's fields, or the masked JSON of a result document, which need not be a valid rule."""
    terms = (term(name, content[name]) for name in _LABELS if name in content)
    return [each for each in terms if each.text]


def is_term(name: str) -> bool:
    return name in _LABELS


def term(name: str, value: Any) -> RuleField:
    text = "" if value is None else _text(name, value)
    return RuleField(_LABELS[name], text, code=name in _CODE, whole=name == "handoff_rule")


def _text(name: str, value: Any) -> str:
    if name in _CONDITIONS:
        return _conditions(map(_CONDITIONS[name].model_validate, value))
    if name == "handoff_rule":
        return str(COLUMNS[name].choices[value])
    if name == "expected_actions":
        calls = (
            f"{each['name']} {json.dumps(each.get('arguments', {}), ensure_ascii=False)}"
            for each in to_jsonable_python(value)
        )
        return "\n".join(calls) or _("Nothing may be changed.")
    if name == "budget":
        return ", ".join(f"{_BUDGETS.get(key, key)}: {n}" for key, n in dict(value).items() if n is not None)
    return value if isinstance(value, str) else "\n".join(value)


def _conditions(conditions: Iterable[Condition]) -> str:
    return "\n".join(f"• {_name(each)}{each.describe().render(translation)}" for each in conditions)


def _name(condition: Condition) -> str:
    return f"{condition.name}: " if isinstance(condition, Milestone) and condition.name else ""
