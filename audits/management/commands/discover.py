import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audits.web.scan import scan_address
from groundtruth.management.base import NOTHING_CONCLUSIVE, PlumblineCommand
from plumbline_core.errors import InputError
from plumbline_core.text.unprintable import escaped


class Command(PlumblineCommand):
    help = "Reads a site behind the stop gate, and writes a client file with draft scenarios or a widget."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", type=scan_address)
        parser.add_argument("--authorized-by", required=True, metavar="NAME", help="who consented to it")
        parser.add_argument("--out", required=True, type=Path, metavar="FILE.yaml", help="a new file")
        parser.add_argument(
            "--widget", action="store_true", help="find the page's chat, which gets two test messages"
        )
        parser.add_argument(
            "--allow", action="append", default=[], metavar="LINE", help="a request that the chat needs"
        )

    def handle(
        self, *, url: str, authorized_by: str, out: Path, widget: bool, allow: list[str], **options: Any
    ) -> None:
        from audits.services.discovery import DiscoveryRequest, discover, discover_widget

        wanted = DiscoveryRequest(url, authorized_by, out)
        if widget:
            written = discover_widget(wanted, allow, self._tell, _confirm)
        elif allow:
            raise InputError("--allow is for --widget. A scenario lists its own requests.")
        else:
            written = discover(wanted, self._tell)
        if not written:
            cause = "The chat was not confirmed" if widget else "No draft passed"
            raise CommandError(f"{cause}, so no file was written.", returncode=NOTHING_CONCLUSIVE)
        self._tell(f"Wrote {', '.join(written)} to {out}. Read it, and then run: plumbline load {out}")

    def _tell(self, text: str) -> None:
        self.stdout.write(escaped(text))
        self.stdout.flush()


def _confirm(question: str) -> bool:
    """With nobody at a terminal, the operator confirms by loading the file."""
    if not sys.stdin.isatty():
        return True
    try:
        return input(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
