from collections.abc import Iterable, Sequence

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from groundtruth.models import Client, Revision
from plumbline_core.batches import batches
from plumbline_core.hashing import digest


class Verdict(models.Model):
    """A judge's verdict on one answer, kept so that the same answer is never judged twice."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64, unique=True)  # Of the revision, answer, judges and policies.
    judgement_json = models.TextField()

    def __str__(self) -> str:
        return self.key


class Review(models.Model):
    """A person's verdict. It holds for the same answer, revision and policies; the latest one counts."""

    class Decision(models.TextChoices):
        PASS = "pass", _("pass")
        FAIL = "fail", _("fail")

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="reviews")
    fingerprint = models.CharField(max_length=64, db_index=True)
    policies = models.CharField(max_length=64, blank=True)  # See `policies_key`. Blank from release 0.1.0.
    verdict = models.CharField(_("verdict"), max_length=4, choices=Decision)
    reason = models.TextField(_("reason"), blank=True)
    judgement_json = models.TextField()
    reviewer = models.CharField(_("reviewer"), max_length=200)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(_("time"), default=timezone.now)
    machine_judge = models.CharField(max_length=200, blank=True)
    machine_verdict = models.CharField(max_length=4, choices=Decision, blank=True)  # Blank if it abstained.

    class Meta:
        verbose_name = _("review")
        verbose_name_plural = _("reviews")

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.get_verdict_display()}"

    @property
    def reference(self) -> str:
        return f"A{self.pk}"


class StatementReview(models.Model):
    """Whether the agent may say something. It holds in every case and wording until a policy changes."""

    client = models.ForeignKey(Client, models.CASCADE, related_name="statement_reviews")
    policies = models.CharField(max_length=64)  # See `policies_key`.
    language = models.CharField(max_length=50)
    text = models.TextField()
    run = models.ForeignKey("Run", models.SET_NULL, null=True, related_name="+")  # Where it was said.
    verdict = models.CharField(_("verdict"), max_length=4, choices=Review.Decision)
    reason = models.TextField(_("reason"), blank=True)
    reviewer = models.CharField(_("reviewer"), max_length=200)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(_("time"), default=timezone.now)

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.get_verdict_display()}"

    @property
    def reference(self) -> str:
        return f"S{self.pk}"


def policies_key(revisions: Iterable[int]) -> str:
    """Names a set of revisions of policies and conduct rules."""
    return digest(str(sorted(revisions)))


def holding_reviews(fingerprints: Iterable[str], policies: Sequence[int]) -> dict[tuple[int, str], str]:
    """The judgement of each answer's latest review under these policies, by revision and fingerprint."""
    return {
        (revision, fingerprint): judgement
        for batch in batches(sorted(set(fingerprints)))
        for revision, fingerprint, judgement in Review.objects.filter(
            fingerprint__in=batch, policies__in=("", policies_key(policies))
        )
        .order_by("pk")
        .values_list("revision", "fingerprint", "judgement_json")
    }


def reviews_made(client: Client) -> list[dict[str, int | None]]:
    """Differs after any of the client's reviews has been made or undone."""
    tables = (Review.objects.filter(revision__case__client=client), client.statement_reviews.all())
    return [each.aggregate(count=models.Count("pk"), last=models.Max("pk")) for each in tables]
