from argparse import ArgumentParser
from typing import Any

from pydantic import ValidationError

from audits.services.client_file import ClientBlock
from groundtruth.management.base import PlumblineCommand
from groundtruth.models import Client
from plumbline_core.errors import InputError, explain


class Command(PlumblineCommand):
    help = "Adds a client without a client file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="CLIENT", help="a short name for commands, such as acme")
        parser.add_argument("name", metavar="NAME", help="as reports show it")
        parser.add_argument("--language", default="en", help="of its policies and reports (default: en)")
        parser.add_argument("--timezone", default="UTC", help="such as Europe/Helsinki (default: UTC)")

    def handle(self, **options: Any) -> None:
        try:
            block = ClientBlock.model_validate({key: options[key] for key in ClientBlock.model_fields})
        except ValidationError as error:
            raise InputError(*explain(error, "add_client")) from None
        _client, is_new = Client.objects.get_or_create(slug=block.slug, defaults=block.model_dump())
        if not is_new:
            raise InputError(f"There is already a client “{block.slug}”. Nothing was changed.")
        self.stdout.write(f"Added the client {block.slug}.")
