"""The policy or conduct rule that a finding goes against, where it is not the case's own rule."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from audits.grading.criteria.criteria import sentences_of
from audits.models import Audit
from audits.results.entries import APPROVAL_COLUMNS, approval_of
from audits.results.schema import BrokenRule, CaseEntry
from audits.scoring.finding_record import FindingRecord
from groundtruth.models import Revision
from groundtruth.revisions.in_force import Pinned, pinned
from groundtruth.schemas.base import Conduct, Policy


def broken_rules(findings: Sequence[FindingRecord], cases: Iterable[CaseEntry]) -> dict[str, BrokenRule]:
    """By the finding's key. Each is taken from the audit whose evidence the finding cites."""
    languages = defaultdict(str, {case.id: case.content.get("language", "") for case in cases})
    audits = Audit.objects.filter(pk__in={each.seen_in for each in findings})
    pins = {audit: pinned(policies) for audit, policies in audits.values_list("pk", "policies")}
    revisions = Revision.objects.filter(pk__in={pin.id for own in pins.values() for pin in own})
    approvals = {
        row.pk: approval_of(row) for row in revisions.values_list("pk", *APPROVAL_COLUMNS, named=True)
    }
    return {
        finding.key: BrokenRule(
            kind="policy" if isinstance(pin.contract, Policy) else "conduct",
            id=pin.contract.id,
            revision=pin.number,
            effective_from=pin.contract.effective_from,
            sentence=sentence,
            approval=approvals[pin.id],
        )
        for finding in findings
        for pin, sentence in _cited(finding, pins.get(finding.seen_in, ()), languages[finding.case or ""])
    }


def _cited(finding: FindingRecord, pins: Iterable[Pinned], language: str) -> Iterator[tuple[Pinned, str]]:
    """The reason's values are read because they outlast a review, which the assertion's id does not."""
    for pin in pins:
        match pin.contract, finding.happened.values:
            case Policy(id=name), {"policy": cited, "sentence": str(sentence)} if cited == name:
                yield pin, sentence
            case Conduct(forbidden_behavior=prose), {"prohibition": str(sentence)}:
                if sentence in sentences_of(prose, language):
                    yield pin, sentence
