"""Finds a page's chat widget, and tries what it found as an audit would, for an operator to confirm."""

import asyncio
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.utils import translation

from audits.chat.connectors.widget.spec import SELECTORS, WidgetSpec
from audits.chat.reply import Outage
from audits.domain.conversation import Conversation
from audits.services.client_file import parse_target
from audits.services.new_targets import send_test_message
from plumbline_core.errors import InputError
from plumbline_core.messages import say
from plumbline_core.narrowing import as_type
from plumbline_core.secrets.environment import PLACEHOLDER

# A spec needs these two, and the search ignores them.
UNKNOWN_SELECTORS = {"input": "input", "messages": "p"}


@dataclass(frozen=True)
class WidgetProposal:
    selectors: dict[str, str]
    screenshot: bytes
    trial: Conversation  # Of a new visitor, read with those selectors alone.


def propose_widget(entry: dict[str, Any], message: str, language: str, today: date) -> WidgetProposal:
    """`entry` is the target as a client file has it. The message is sent twice."""
    from audits.chat.connectors.widget.discovery.finder import find_widget

    page = {key: value for key, value in entry.items() if key not in SELECTORS}
    spec = as_type(WidgetSpec, parse_target(page | UNKNOWN_SELECTORS, "discover"))
    try:
        found = asyncio.run(find_widget(spec, message, language))
    except Outage as outage:
        raise InputError(outage.reason.render(translation)) from None
    # The page wrote these selectors, and the trial would fill a placeholder in with the secret itself.
    if any(map(PLACEHOLDER.search, found.selectors.values())):
        raise InputError(say("The page's text names one of Plumbline's secrets.").render(translation))
    trial = send_test_message(spec.model_copy(update=found.selectors), message, language, today)
    return WidgetProposal(found.selectors, found.screenshot, trial)
