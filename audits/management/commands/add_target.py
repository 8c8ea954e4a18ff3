from argparse import ArgumentParser
from typing import Any, get_args

from django.core.management.base import CommandError

from audits.domain.target import Covered
from audits.services.client_file import parse_target
from audits.services.new_targets import (
    API_KINDS,
    TEST_MESSAGE,
    add_target,
    entry_from,
    require_free_slug,
    send_test_message,
)
from groundtruth.management.base import NOTHING_CONCLUSIVE, PlumblineCommand
from groundtruth.models import Client
from plumbline_core.errors import InputError
from plumbline_core.secrets.environment import PREFIX
from plumbline_core.text.unprintable import escaped

AS_GIVEN = ("slug", "kind", "url", "model", "message_key", "reply", "environment", "by", "until", "covers")


class Command(PlumblineCommand):
    help = "Sends a chat agent a test message, and adds it as a target if it answers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("client", metavar="CLIENT")
        parser.add_argument("slug", metavar="TARGET", help="a short name for it, such as bot")
        parser.add_argument("url", metavar="URL", help="the address of its API")
        parser.add_argument("--kind", choices=API_KINDS, default="openai", help="default: openai")
        parser.add_argument("--model", help="for the two OpenAI kinds")
        parser.add_argument("--message-key", metavar="KEY", help="for http and websocket (default: message)")
        parser.add_argument(
            "--reply-key", dest="reply", metavar="KEY", help="for http and websocket (default: reply)"
        )
        parser.add_argument("--key-variable", metavar="NAME", help="such as PLUMBLINE_SECRET_BOT")
        parser.add_argument(
            "--sandbox",
            dest="environment",
            action="store_const",
            const="sandbox",
            help="it is a test copy, where a handoff or an action reaches nobody",
        )
        parser.add_argument("--authorized-by", dest="by", metavar="NAME")
        parser.add_argument("--until", metavar="DATE", help="the authorization's last day")
        parser.add_argument("--covers", nargs="+", choices=get_args(Covered))

    def handle(self, *, client: str, key_variable: str | None, **options: Any) -> None:
        owner, answers = Client.named(client), {key: options[key] for key in AS_GIVEN}
        if "message_key" in API_KINDS[options["kind"]][1]:
            answers |= {
                "message_key": options["message_key"] or "message",
                "reply": options["reply"] or "reply",
            }
        if key_variable and not key_variable.startswith(PREFIX):
            raise InputError(
                f"--key-variable takes a variable's name, such as {PREFIX}BOT, and never the key."
            )
        answers["api_key"] = key_variable and f"${{{key_variable}}}"
        spec = parse_target(entry_from(answers), "add_target")
        require_free_slug(owner, spec.slug)
        conversation = send_test_message(spec, str(TEST_MESSAGE), owner.language, owner.today())
        if conversation.outage:
            problem = f"The target was not added. {escaped(conversation.outage.text)}"
            raise CommandError(problem, returncode=NOTHING_CONCLUSIVE)
        add_target(owner, spec)
        self.stdout.write(f"Added the target {spec.slug}. It answered: {escaped(conversation.answer)}")
