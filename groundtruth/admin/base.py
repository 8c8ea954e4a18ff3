"""The base of every page in the admin. A page is handed only what its user may see."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import models, transaction
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from groundtruth.admin.permissions import access_of
from groundtruth.models import Client, Role
from groundtruth.models.ownership import client_of, path_to_client
from plumbline_core.errors import MAX_PROBLEMS_SHOWN, InputError

CHOOSE = _("Choose…")
READING = ("GET", "HEAD")


@dataclass(frozen=True)
class Menu:
    """An entry in the navigation. `icon` names a symbol in templates/admin/icons.html."""

    order: int
    label: Any
    icon: str

    @property
    def is_set_up(self) -> bool:
        """Whether it is in the operator's group of entries, whose `order` starts at 80."""
        return self.order >= 80


@dataclass(frozen=True)
class AdminPage:
    route: str
    role: Role | None
    post: Role | None
    menu: Menu | None
    edits: bool


def page(
    route: str,
    *,
    role: Role | None = Role.VIEWER,
    post: Role | None = None,
    menu: Menu | None = None,
    edits: bool = False,
) -> Callable[[Any], Any]:
    """Makes a method of a ScopedAdmin the view named `admin:APP_MODEL_METHOD`.

    `role` may GET and `post` may POST; None lets nobody, and a GET then leads to the row's page or the list.
    `<int:pk>` or `<int:client>` in the route reaches the method as that object, and the role is then required
    for its client. `edits` makes a POST one transaction, so that nobody saves between an EditingForm's check
    and its write.
    """

    def mark(method: Any) -> Any:
        method.as_page = AdminPage(route, role, post, menu, edits)
        return method

    return mark


def back(request: HttpRequest) -> HttpResponse:
    """To the page that the request came from."""
    origin = request.headers.get("Referer", "")
    return redirect(origin if url_has_allowed_host_and_scheme(origin, request.get_host()) else "admin:index")


class DateInput(forms.DateInput):
    input_type = "date"

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs, format="%Y-%m-%d")


class ClientFilter(admin.SimpleListFilter):
    title = _("client")
    parameter_name = "client"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(client.slug, client.name) for client in access_of(request).clients()]

    def has_output(self) -> bool:
        return len(self.lookup_choices) > 1 or bool(self.value())

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        lookup = "__".join([*(path_to_client(queryset.model) or ()), "slug"])
        return queryset.filter(**{lookup: self.value()}) if self.value() else queryset


class ScopedAdmin(admin.ModelAdmin):
    """Read-only until a role is named. A page called `detail` takes the place of Django's change form."""

    view_role = Role.VIEWER
    add_role: Role | None = None
    change_role: Role | None = None
    delete_role: Role | None = None
    menu: Menu | None = None
    intro: Any = ""  # A sentence under the list's heading.
    add_title: Any = _("Add")
    empty: Any = _("Nothing here yet.")

    actions: Any = None
    list_per_page = 50
    list_max_show_all = 0
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False
    formfield_overrides = {models.DateField: {"widget": DateInput}}

    def get_queryset(self, request: HttpRequest) -> Any:
        return access_of(request).scope(super().get_queryset(request), self.view_role)

    def allows(self, request: HttpRequest, role: Role | None, row: Any = None) -> bool:
        client = client_of(row) if row is not None and path_to_client(type(row)) is not None else None
        return role is not None and access_of(request).may(role, client)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, self.view_role)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.view_role, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.allows(request, self.add_role)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.change_role, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.allows(request, self.delete_role, obj)

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Django would filter by any column in the address, which spells out hidden ones letter by letter."""
        offered = (
            f"{each}__exact" if isinstance(each, str) else getattr(each, "parameter_name", None)
            for each in self.list_filter
        )
        return lookup in offered

    def get_field_queryset(self, db: Any, db_field: Any, request: Any) -> Any:
        choices = db_field.remote_field.model._default_manager.all()
        return access_of(request).scope(choices, self.change_role or self.add_role or self.view_role)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and db_field.is_relation:
            field.widget = field.widget.widget  # Without Django's pop-up buttons.
            field.empty_label = CHOOSE  # type: ignore[attr-defined]
        return field

    def get_list_display(self, request: HttpRequest) -> Any:
        several = len(access_of(request).clients()) > 1
        return [column for column in self.list_display if several or column != "client_name"]

    @admin.display(description=_("client"))
    def client_name(self, row: Any) -> str:
        return client_of(row).name

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = self.menu.label if self.menu else capfirst(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return super().add_view(request, form_url, {"title": self.add_title, **(extra_context or {})})

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        messages.success(request, _("Saved."))
        return redirect(self.url("changelist"))

    @cached_property
    def pages(self) -> dict[str, AdminPage]:
        methods = ((name, getattr(type(self), name)) for name in dir(type(self)))
        return {name: method.as_page for name, method in methods if hasattr(method, "as_page")}

    def url_name(self, name: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{name}"

    def url(self, name: str, *args: Any) -> str:
        return reverse(f"admin:{self.url_name(name)}", args=args)

    def get_urls(self) -> list[URLPattern]:
        own = [
            path(
                spec.route,
                self.admin_site.admin_view(self._guarded(getattr(self, name), spec)),
                name=self.url_name("change" if name == "detail" else name),
            )
            for name, spec in self.pages.items()
        ]
        roles = {"add": self.add_role, "delete": self.delete_role, "history": None}
        unused = {self.url_name(name) for name, role in roles.items() if role is None}
        taken = {pattern.name for pattern in own} | unused | {None}
        return [*own, *(pattern for pattern in super().get_urls() if pattern.name not in taken)]

    def _guarded(self, method: Callable[..., HttpResponse], spec: AdminPage) -> Callable[..., HttpResponse]:
        def view(request: HttpRequest, **arguments: Any) -> HttpResponse:
            role = spec.role if request.method in READING else spec.post if request.method == "POST" else None
            if role is None and request.method in READING:
                # A change of language, or signing in anew, returns to the address of a POST's result.
                row = arguments.get("pk")
                return redirect(self.url("change", row) if row else self.url("changelist"))
            if role is None:
                return HttpResponseNotAllowed([*READING, *(["POST"] if spec.post else [])])
            try:
                with transaction.atomic() if spec.edits and request.method == "POST" else nullcontext():
                    subjects = self._subjects(request, arguments)
                    self._admit(request, role, subjects)
                    return method(request, *subjects, **arguments)
            except InputError as error:
                for problem in error.problems[:MAX_PROBLEMS_SHOWN]:
                    messages.error(request, problem)
                return back(request) if request.method == "POST" else redirect("admin:index")

        return view

    def _subjects(self, request: HttpRequest, arguments: dict[str, Any]) -> list[Any]:
        sources = {"client": access_of(request).scope(Client.objects.all()), "pk": self.get_queryset(request)}
        return [
            get_object_or_404(rows, pk=arguments.pop(key))
            for key, rows in sources.items()
            if key in arguments
        ]

    def _admit(self, request: HttpRequest, role: Role, subjects: list[Any]) -> None:
        clients = {client_of(row) for row in subjects if path_to_client(type(row)) is not None}
        if len(clients) > 1:
            raise Http404
        client = next(iter(clients), None)
        access_of(request).require(role, client)
        if client:
            timezone.activate(client.timezone)

    def render(self, request: HttpRequest, template: str, title: Any, **context: Any) -> TemplateResponse:
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": title}
        return TemplateResponse(request, template, shared | context)
