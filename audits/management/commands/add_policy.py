from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from audits.services.policy_page import is_address, read_address
from audits.services.policy_sources import draft_policy
from groundtruth.documents.reader import read_file
from groundtruth.management.base import PlumblineCommand
from groundtruth.models import Client
from groundtruth.revisions.actor import COMMAND_LINE
from groundtruth.schemas.base import Policy
from plumbline_core.errors import InputError, explain
from plumbline_core.text.unprintable import escaped


class Command(PlumblineCommand):
    help = "Drafts a policy, or its next revision, from a PDF, Word, HTML or text file, or a web address."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("client", metavar="CLIENT")
        parser.add_argument("policy", metavar="POLICY", help="an id for the policy, such as terms")
        parser.add_argument("source", metavar="FILE_OR_URL", help="an address is read again every day")
        parser.add_argument("--effective-from", metavar="DATE", help="default: today")

    def handle(
        self, *, client: str, policy: str, source: str, effective_from: str | None, **options: Any
    ) -> None:
        owner, url = Client.named(client), source if is_address(source) else ""
        gaps: list[str] = []
        text = (
            read_address(url, owner.language, gaps.append)
            if url
            else read_file(Path(source), owner.language, gaps.append)
        )
        try:
            contract = Policy(id=policy, text=text, effective_from=effective_from or owner.today())
        except ValidationError as error:
            raise InputError(*explain(error, "")) from None
        _case, followed = draft_policy(owner, contract, COMMAND_LINE, url=url)
        done = (
            [f"Drafted {contract.id} with the text above.", *followed.lines()]
            if followed
            else ["Nothing was changed."]
        )
        self.stdout.write("\n".join([*map(escaped, text.splitlines()), "", *map(escaped, gaps), *done]))
