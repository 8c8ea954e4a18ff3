import asyncio
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from django.utils import timezone

from audits.domain.outcome import Check, CheckStatus
from audits.results.terminal import printable
from audits.web.scan import scan, scan_address
from groundtruth.management.base import PlumblineCommand
from plumbline_core.files import write_whole
from reports.delivery import brand_if_set_up, language_for, write_scan_report
from reports.rendering import scan_json


class Command(PlumblineCommand):
    help = (
        "Runs the read-only technical checks on one page. It needs no set-up, and gives no readiness score."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", type=scan_address)
        parser.add_argument(
            "--discover", action="store_true", help="Also a product, the returns terms and the contact page."
        )
        parser.add_argument("--out", type=Path, metavar="DIR", help="Write a report as HTML and PDF here.")
        parser.add_argument("--language", metavar="L", help="Of the report: en (the default), fi or uk.")
        parser.add_argument("--json", type=Path, metavar="FILE", help="Write the results here.")

    def handle(
        self, *, url: str, discover: bool, out: Path | None, language: str | None, json: Path | None, **_: Any
    ) -> None:
        language, now = language_for(None, language), timezone.now()
        brand = brand_if_set_up() if out else None
        found = asyncio.run(scan(url, discover=discover))
        self.stdout.write(printable(_lines(url, found.checks), str))
        if json:
            write_whole(json, scan_json(url, now, found.checks, ()))
        if out:
            write_scan_report(url, now, found.checks, found.attachments, out, language, brand)
            self.stdout.write(f"Wrote the report:\n  {out / 'index.html'}\n  {out / 'report.pdf'}")


def _lines(url: str, checks: Sequence[Check]) -> Iterator[str]:
    yield f"Scanned {url}"
    ordered = sorted(checks, key=lambda check: list(CheckStatus).index(check.status))
    for check in ordered:
        if check.status in (CheckStatus.FAIL, CheckStatus.PARTIAL):
            yield f"  {check.status:<8} {check.id:<25} {check.pages[0].reason}"
            yield from (f"{'':<13}{text[:110]}" for text in check.pages[0].evidence[:2])
    unmade = (one for one in ordered if one.status in (CheckStatus.BLOCKED, CheckStatus.NOT_RUN))
    for (status, reason), count in Counter((one.status, one.pages[0].reason.text) for one in unmade).items():
        yield f"  {status:<8} {f'{count} of the checks':<25} {reason}"
    yield ", ".join(f"{count} {status}" for status, count in Counter(one.status for one in ordered).items())
    yield "A scan attempts no task, and gives no readiness score."
