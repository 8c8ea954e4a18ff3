from importlib.metadata import version
from typing import Any

from django.core.management import get_commands, load_command_class

from groundtruth.management.base import PlumblineCommand

GROUPS = {
    "Try it": ["demo", "samples", "scan", "serve"],
    "Set up a client": [
        "add_client",
        "add_target",
        "discover",
        "load",
        "import_cases",
        "export_cases",
        "add_policy",
        "draft_cases",
        "starter_pack",
        "record",
        "try",
        "approve",
        "ask",
    ],
    "Audit": ["audit", "review", "compare", "regrade", "grade", "monitor", "test_alert"],
    "Deliver": ["report", "issue", "verify", "public_key", "schema"],
    "Keep it running": ["doctor", "worker", "backup", "restore", "prune", "export_client", "delete_client"],
}


class Command(PlumblineCommand):
    help = "Shows the version and the commands."

    def handle(self, **options: Any) -> None:
        self.stdout.write(
            f"Plumbline {version('plumbline')}. `plumbline COMMAND --help` shows a command's options."
        )
        for title, names in GROUPS.items():
            self.stdout.write(f"\n{title}")
            for name in names:
                self.stdout.write(f"  {name:<14} {load_command_class(get_commands()[name], name).help}")
