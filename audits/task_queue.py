"""Queues a task by its name, so that the code which asks for work need not import the code which does it."""

from typing import Literal

from django.db import transaction
from django.utils.module_loading import import_string

TaskName = Literal["discover_scenarios", "do_job", "help_with_audit", "rescore_target"]


def enqueue(name: TaskName, row_id: int) -> None:
    """The task is queued after the commit, so that a worker finds the row."""
    task = import_string(f"audits.tasks.{name}")
    transaction.on_commit(lambda: task.enqueue(row_id))
