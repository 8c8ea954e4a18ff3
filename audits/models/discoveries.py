from django.db import models

from audits.models.targets import Target
from plumbline_core.messages import Message


class Discovery(models.Model):
    """The latest request, made in the admin, to read a website and draft its scenarios."""

    target = models.OneToOneField(Target, models.CASCADE, related_name="discovery")
    requested_by = models.CharField(max_length=200)
    finished_at = models.DateTimeField(null=True)
    notes = models.JSONField(default=list)  # Messages: what was drafted, and why the rest was not.

    def __str__(self) -> str:
        return f"#{self.pk}"

    @property
    def messages(self) -> list[Message]:
        return [Message.model_validate(note) for note in self.notes]
