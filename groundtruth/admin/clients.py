from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from pydantic import TypeAdapter, ValidationError

from groundtruth.admin.base import Menu, ScopedAdmin
from groundtruth.admin.edit_conflicts import EditingModelForm
from groundtruth.admin.site import site
from groundtruth.models import Client, Role
from groundtruth.schemas.base import Slug


@cache
def _zones() -> list[tuple[str, str]]:
    return [(zone, zone) for zone in sorted(available_timezones())]


class ClientForm(EditingModelForm):
    language = forms.ChoiceField(label=_("language"), help_text=_("For reports and invitations."))
    timezone = forms.ChoiceField(
        label=_("time zone"),
        choices=_zones,
        initial="UTC",
        help_text=_("Rules take effect at midnight here."),
    )

    class Meta:
        model = Client
        fields = ["name", "slug", "language", "timezone", "four_eyes"]
        help_texts = {"slug": _("What commands call it, such as acme.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # A client file may have named a language that the admin does not speak.
        languages = {self.instance.language: self.instance.language} | dict(settings.LANGUAGES)
        self.fields["language"].choices = languages  # type: ignore[attr-defined]

    def clean_slug(self) -> str:
        try:
            return TypeAdapter(Slug).validate_python(self.cleaned_data["slug"])
        except ValidationError:
            raise forms.ValidationError(_("Use small letters, digits and hyphens.")) from None


@admin.register(Client, site=site)
class ClientAdmin(ScopedAdmin):
    view_role = add_role = change_role = Role.OPERATOR
    menu = Menu(85, _("Clients"), "client")
    intro = _("The businesses whose agents and websites you audit.")
    empty = _("No clients yet. Add one here, or load a client file with “plumbline load”.")
    add_title = _("Add a client")
    form = ClientForm
    list_display = ["name", "slug", "language", "timezone", "second_approver"]
    search_fields = ["name", "slug"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["slug"] if obj else []

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        """A new client needs a target next."""
        messages.success(request, _("Saved."))
        return redirect(f"{reverse('admin:audits_target_add_chat')}?client={obj.slug}")

    @admin.display(description=_("a second person must approve"))
    def second_approver(self, client: Client) -> Any:
        return _("Yes") if client.four_eyes else _("No")
