"""Which passages of the policies in force an audit's cases left untested."""

from collections.abc import Iterator, Sequence

from audits.drafting.coverage import counted, coverage_of
from audits.results.schema import PolicyCoverage, UntestedPassage
from groundtruth.revisions.in_force import Pinned
from groundtruth.schemas.base import Policy
from groundtruth.schemas.chat_case import ChatCase


def policy_coverage(client_wide: Sequence[Pinned], pins: Sequence[Pinned]) -> Iterator[PolicyCoverage]:
    cases = [pin.contract for pin in pins if isinstance(pin.contract, ChatCase)]
    for pin in client_wide if cases else ():
        if isinstance(pin.contract, Policy):
            rows = counted(coverage_of(pin.contract.text, cases))
            untested = [
                UntestedPassage(text=row.passage.quote, figures=row.untested_figures if row.cases else ())
                for row in rows
                if not row.is_tested
            ]
            yield PolicyCoverage(
                id=pin.contract.id,
                revision=pin.number,
                passages=len(rows),
                tested=len(rows) - len(untested),
                untested=untested,
            )
