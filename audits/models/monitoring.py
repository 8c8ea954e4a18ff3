from functools import cached_property

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from audits.models.alert_content import Notice
from audits.models.audits import Audit
from audits.models.leased import Leased
from audits.models.targets import Target
from groundtruth.models import Client


class Schedule(models.Model):
    target = models.OneToOneField(Target, models.CASCADE, related_name="schedule", verbose_name=_("target"))
    cron = models.CharField(_("when"), max_length=200)
    paused = models.BooleanField(_("paused"), default=False)
    # What the client file last said, so that loading it again leaves an edit in the admin alone.
    loaded = models.CharField(max_length=200, blank=True)

    due_at = models.DateTimeField()  # Moves on only when that audit and its report are done.
    zone = models.CharField(max_length=64)  # In which `due_at` was worked out.
    audit = models.ForeignKey(Audit, models.SET_NULL, null=True, related_name="+")  # The one under way.
    missed_at = models.DateTimeField(null=True)  # The last time that was reported as missed.
    problem = models.TextField(blank=True)  # What went wrong last time, in words meant for an operator.

    class Meta:
        verbose_name = _("schedule")
        verbose_name_plural = _("schedules")

    def __str__(self) -> str:
        return str(self.target)


class Watch(Leased):
    """Where the monitoring of one target stands."""

    target = models.OneToOneField(Target, models.CASCADE, related_name="watch")

    queued_at = models.DateTimeField(null=True)  # When it was handed to the workers of a cluster.
    tries = models.PositiveSmallIntegerField(default=0)  # How often the current work has been tried.

    told = models.JSONField(default=dict)  # The problems that were alerted and have not ended.
    told_until = models.DateTimeField(null=True)  # When the last audit that was considered finished.
    rescored_from = models.DateTimeField(null=True)  # When the earliest audit with new verdicts finished…
    rescored_at = models.DateTimeField(null=True)  # …and when the last of those verdicts came.
    # When to tell the client of the answers that await review. Null if none does, or if they were told.
    backlog_due_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return str(self.target)


class Destination(models.Model):
    client = models.ForeignKey(Client, models.CASCADE, related_name="destinations", verbose_name=_("client"))
    name = models.CharField(_("name"), max_length=1000)
    url = models.TextField(_("address"))  # With placeholders for secrets.
    paused = models.BooleanField(_("paused"), default=False)
    from_file = models.BooleanField(default=True)  # Loading the client file leaves the others alone.
    busy_until = models.DateTimeField(default=timezone.now)  # Keeps a second sender away.

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["client", "name"], name="one_destination_for_each_name")
        ]
        ordering = ["pk"]
        verbose_name = _("destination")
        verbose_name_plural = _("destinations")

    def __str__(self) -> str:
        return self.name


class Alert(models.Model):
    target = models.ForeignKey(Target, models.CASCADE, related_name="alerts", verbose_name=_("target"))
    audit = models.ForeignKey(Audit, models.SET_NULL, null=True, related_name="alerts")
    raised_at = models.DateTimeField(default=timezone.now)
    notice_json = models.TextField()
    problem = models.TextField(blank=True)  # Why an audit failed. It may name files, so it is never sent.

    class Meta:
        verbose_name = _("alert")
        verbose_name_plural = _("alerts")

    def __str__(self) -> str:
        return f"#{self.pk}"

    @cached_property
    def notice(self) -> Notice:
        return Notice.model_validate_json(self.notice_json)

    @property
    def least_delivered(self) -> "Delivery | None":
        return min(
            self.deliveries.all(), key=lambda each: (bool(each.sent_at), not each.problem), default=None
        )


class Delivery(models.Model):
    """One alert on its way to one destination."""

    alert = models.ForeignKey(Alert, models.CASCADE, related_name="deliveries")
    destination = models.ForeignKey(Destination, models.SET_NULL, null=True, related_name="deliveries")
    to = models.CharField(max_length=1000)  # The destination's name, which outlives it.
    tries = models.PositiveSmallIntegerField(default=0)
    next_try_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # Null when over.
    sent_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.alert} → {self.to}"
