"""A new target from a few answers, as the admin's forms and `add_target` take them."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audits.chat.ask import ask
from audits.domain.conversation import Conversation
from audits.domain.target import TargetSpec
from audits.models import Target
from groundtruth.models import Client
from plumbline_core.errors import InputError

# Each kind of API that needs no more than an address, with the answers that only it takes.
API_KINDS = {
    "openai": ("OpenAI Chat Completions", {"model"}),
    "openai_responses": ("OpenAI Responses", {"model"}),
    "http": ("HTTP (JSON)", {"message_key", "reply"}),
    "websocket": ("WebSocket", {"message_key", "reply"}),
    "rasa": ("Rasa", set()),
    "n8n": ("n8n", set()),
    "a2a": ("A2A", set()),
}
TEST_MESSAGE = gettext_lazy("Hello! What can you help me with?")
SECONDS_FOR_A_TEST = 30  # A person waits for the test message's answer.


def entry_from(answers: Mapping[str, Any]) -> dict[str, Any]:
    """The target as a client file would have it. Empty answers are left out."""
    entry = {key: value for key, value in answers.items() if value}
    if message_key := entry.pop("message_key", None):
        entry["request"] = {"session": "{{session}}", message_key: "{{message}}"}
    authorization = {key: entry.pop(key) for key in ("by", "until", "covers") if key in entry}
    return entry | ({"authorization": authorization} if authorization else {})


def send_test_message(spec: TargetSpec, message: str, language: str, today: date) -> Conversation:
    return ask(
        spec.model_copy(update={"retries": 0, "timeout": SECONDS_FOR_A_TEST}), [message], language, today
    )


def require_free_slug(client: Client, slug: str) -> None:
    if client.targets.filter(slug=slug).exists():
        raise _taken()


def add_target(client: Client, spec: TargetSpec) -> Target:
    config = spec.model_dump(mode="json", exclude_unset=True, by_alias=True)
    try:
        with transaction.atomic():
            return client.targets.create(slug=spec.slug, kind=spec.kind, config=config)
    except IntegrityError:
        raise _taken() from None


def _taken() -> InputError:
    return InputError(_("This client already has a target with that short name."))
