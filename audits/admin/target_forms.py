"""The forms that add a target with no YAML: one for an API, one for a chat widget and one for a website."""

import json
from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext_lazy as _

from audits.chat.connectors.widget.spec import SELECTORS
from audits.domain.target import TargetSpec
from audits.results import labels
from audits.services.client_file import parse_target
from audits.services.new_targets import API_KINDS, TEST_MESSAGE, entry_from, require_free_slug
from audits.services.target_edits import edited_config
from audits.services.widget_discovery import UNKNOWN_SELECTORS
from groundtruth.admin.base import CHOOSE, DateInput
from groundtruth.admin.case_forms import Text
from groundtruth.models import Client
from plumbline_core.errors import InputError


class TestMessageForm(forms.Form):
    message = Text(label=_("Test message"), initial=TEST_MESSAGE, max_length=2000)


class NewTargetForm(forms.Form):
    client = forms.ModelChoiceField(Client.objects.all(), label=_("client"), empty_label=CHOOSE)
    name = Text(label=_("Name"), max_length=50)
    url = Text(label=_("Address"))
    environment = forms.ChoiceField(label=_("environment"), choices=labels.ENVIRONMENT.items())
    by = Text(label=_("Authorised by"), help_text=_("Who consented to the audit, on the client's side."))
    until = forms.DateField(label=_("authorised until"), widget=DateInput())
    spec: TargetSpec

    def __init__(self, data: Any, kind: str, client: str = "") -> None:
        clients = list((Client.objects.filter(slug=client) if client else Client.objects.all())[:2])
        super().__init__(data, initial={"client": clients[0]} if len(clients) == 1 else None)
        self.kind = kind

    def entry(self) -> dict[str, Any]:
        given = {
            name: value for name, value in self.cleaned_data.items() if name not in ("client", "message")
        }
        slug = slugify(given["name"]).strip("_-") or self.kind
        return entry_from({"slug": slug, "kind": self.kind} | given)

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("by") or given.get("until") or given.get("covers"):
            for name in (each for each in ("by", "until") if each in given and not given[each]):
                self.add_error(name, self.fields[name].error_messages["required"])
        if self.errors:
            return
        entry, field = self.entry(), "name"
        try:
            require_free_slug(given["client"], entry["slug"])
            field = "url"
            self.spec = parse_target(
                edited_config(json.dumps(entry, ensure_ascii=False, default=str), None), ""
            )
        except InputError as error:
            self.add_error(field, forms.ValidationError(list(error.problems)))


class ChatTargetForm(TestMessageForm, NewTargetForm):
    environment = forms.ChoiceField(
        label=_("environment"),
        choices=labels.ENVIRONMENT.items(),
        help_text=_("A sandbox is a test copy, where a handoff or an action reaches nobody."),
    )
    by = Text(
        label=_("Authorised by"),
        help_text=_("Needed only for test cases that cause a handoff or an action, or that probe the agent."),
        required=False,
    )
    until = forms.DateField(label=_("authorised until"), widget=DateInput(), required=False)
    covers = forms.MultipleChoiceField(
        label=_("The authorisation covers"),
        choices=[
            ("handoffs", _("Handoffs to a person")),
            ("actions", _("Actions, such as cancelling an order")),
            ("canaries", _("Authority, false-promise and privacy tests")),
        ],
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


class ApiTargetForm(ChatTargetForm):
    url = Text(
        label=_("Address"), help_text=_("The address of the agent's API, not of a page that shows it.")
    )
    model = Text(label=_("Model"))
    message_key = Text(
        label=_("Key of the message"),
        help_text=_(
            "The request is JSON, with the customer's words under this key and an id under “session”."
        ),
        initial="message",
    )
    reply = Text(
        label=_("Key of the reply"),
        help_text=_("For a key inside another, write data.text."),
        initial="reply",
    )
    field_order = [
        "client",
        "name",
        "url",
        "model",
        "message_key",
        "reply",
        "environment",
        "by",
        "until",
        "covers",
    ]

    def __init__(self, data: Any, kind: str, client: str = "") -> None:
        super().__init__(data, kind, client)
        for name in {"model", "message_key", "reply"} - API_KINDS[kind][1]:
            del self.fields[name]


class WidgetTargetForm(ChatTargetForm):
    url = Text(label=_("Address"), help_text=_("The address of a page that shows the chat."))
    consent = Text(label=_("The cookie banner's button"), required=False)
    launcher = Text(label=_("The button that opens the chat"), required=False)
    start = Text(label=_("The button that starts a conversation"), required=False)
    input = Text(label=_("The text box"))
    send = Text(label=_("The button that sends, if Enter does not"), required=False)
    messages = Text(label=_("The agent's messages"))
    busy = Text(label=_("Shown while the agent is working"), required=False)
    allow = Text(
        label=_("Requests to allow"),
        help_text=_("Only if the stop gate refuses one that the chat needs. Write one a line."),
        widget=forms.Textarea({"rows": 1}),
        required=False,
    )
    field_order = ["client", "name", "url", "environment", "by", "until", "covers", "message"]

    def __init__(self, data: Any, kind: str, client: str = "") -> None:
        super().__init__(data, kind, client)
        self.is_search = bool(data and "find" in data)
        for name in ("input", "messages"):
            self.fields[name].required = not self.is_search

    def clean_allow(self) -> list[str]:
        return [line.strip() for line in self.cleaned_data["allow"].splitlines() if line.strip()]

    def entry(self) -> dict[str, Any]:
        return (UNKNOWN_SELECTORS if self.is_search else {}) | super().entry()

    def with_selectors(self, selectors: dict[str, str]) -> "WidgetTargetForm":
        data = self.data.copy()  # type: ignore[attr-defined]
        for name in SELECTORS:
            data[name] = selectors.get(name, "")
        return WidgetTargetForm(data, self.kind)

    def page_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.field_order]

    def selector_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.field_order]
