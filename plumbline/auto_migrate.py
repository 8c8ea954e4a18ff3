"""Brings the database up to date before a command uses it."""

from contextlib import suppress
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import DatabaseError, connection


def ensure_schema() -> None:
    if _is_current():
        return
    with (settings.PLUMBLINE_HOME / "migrate.lock").open("w") as lock:
        locks.lock(lock, locks.LOCK_EX)
        if not _is_current():
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)


def upgrade_if_present() -> None:
    """For a command that also serves people who have no database."""
    with suppress(DatabaseError):
        if _has_tables():
            ensure_schema()


def _has_tables() -> bool:
    return "django_migrations" in connection.introspection.table_names()


def _is_current() -> bool:
    """Compares file names only: importing every migration would slow each command's start."""
    if not _has_tables():
        return False
    with connection.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations")
        applied = set(cursor.fetchall())
    return all(
        (app.label, file.stem) in applied
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    )
