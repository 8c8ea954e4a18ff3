"""A chat widget on a web page, for bots that offer no API. Selectors reach into frames and shadow DOM."""

from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from audits.chat.spec import LiveSpec, Quiet
from groundtruth.schemas.base import RequiredProse
from groundtruth.schemas.request_rule import RuleText

PRESETS = {
    "deep-chat": {
        "input": "#text-input",
        "messages": ".ai-message-text:not(.deep-chat-loading-message-bubble)",
        "busy": ".deep-chat-loading-message-bubble",
        "error_element": ".error-message-text",
    },
    "webchat": {
        "input": "[data-id=webchat-sendbox-input]",
        "messages": ".webchat__bubble:not(.webchat__bubble--from-user) .webchat__bubble__content",
        "busy": ".webchat__typing-indicator",
    },
    "n8n": {
        "launcher": ".chat-window-toggle",
        "input": ".chat-input textarea",
        "messages": ".chat-message-from-bot:not(.chat-message-typing) .chat-message-markdown",
        "busy": ".chat-message-typing",
        "error_reply": r"^Error: |^\[No response received",
    },
}
SELECTORS = (
    "consent",
    "launcher",
    "start",
    "input",
    "send",
    "messages",
    "busy",
    "buttons",
    "handoff_element",
    "error_element",
)
# A page would pass headers on to every third party that it loads, and has no JSON to point into.
NOT_FOR_PAGES = (
    "api_key",
    "headers",
    "handoff",
    "reported_cost",
    "reported_versions",
    "oauth",
    "ca_file",
    "client_certificate",
)


class WidgetSpec(LiveSpec):
    default_concurrency: ClassVar[int] = 2

    preset: Literal["deep-chat", "webchat", "n8n"] | None = None
    consent: RequiredProse | None = None  # The banner's button, clicked whenever it shows.
    launcher: RequiredProse | None = None  # Clicked if the input does not show by itself.
    start: RequiredProse | None = None  # A welcome screen's button, such as "New conversation".
    input: RequiredProse
    send: RequiredProse | None = None  # Without it, Enter sends.
    messages: RequiredProse  # Each of the agent's messages, and none of the customer's.
    busy: RequiredProse | None = None
    buttons: RequiredProse | None = None  # The quick replies that the agent offers.
    handoff_element: RequiredProse | None = None
    error_element: RequiredProse | None = None
    quiet: Quiet = 3
    shares_form: bool = False  # The box sits in a form with other fields, and still is the chat's.
    allow: tuple[RuleText, ...] = ()  # Requests of the chat's that the stop gate would refuse.

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, keys: Any) -> Any:
        return PRESETS.get(str(keys.get("preset")), {}) | keys if isinstance(keys, dict) else keys

    @model_validator(mode="after")
    def _suits_a_page(self) -> Self:
        if given := [key for key in NOT_FOR_PAGES if getattr(self, key)]:
            raise ValueError(f"{given[0]} cannot be used with a widget")
        return self
