"""The `plumbline` command, which is also `manage.py`."""

import gc
import os
import sys
from contextlib import nullcontext
from difflib import get_close_matches
from io import TextIOWrapper

from plumbline.home import demo_home

WITHOUT_DATABASE = {
    *("about", "help", "grade", "verify", "public_key", "scan", "try", "schema", "migrate", "makemigrations"),
    *("discover", "samples"),
    *("backup", "restore", "doctor"),  # These take the database as they find it.
}
HEADLESS = {
    *("load", "import_cases", "export_cases", "approve", "audit", "regrade", "report", "compare"),
    *("grade", "verify", "scan", "record", "try", "discover", "demo", "test_alert"),
}


def main() -> None:
    # Imports and audits make many objects that live to the end, which the default would scan over and over.
    gc.set_threshold(50_000, 10, 10)
    # The judge runs an answer on each thread, and NumPy's own idle threads would spin on the same cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from django.core.management import execute_from_command_line

    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A terminal that lacks a letter is no reason to fail.
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"], ["--version"], ["version"]):
        sys.argv[1:] = ["about"]
    command = sys.argv[1]
    os.environ["DJANGO_SETTINGS_MODULE"] = (
        f"plumbline.{'settings_headless' if command in HEADLESS else 'settings'}"
    )
    with demo_home() if command == "demo" or "--demo" in sys.argv else nullcontext():
        _set_up(command)
        execute_from_command_line(sys.argv)
    gc.freeze()  # Spares a last scan of everything on the way out.


def _set_up(command: str) -> None:
    import django
    from django.core.management import CommandError, get_commands

    from groundtruth.management.base import as_command_errors
    from plumbline.auto_migrate import ensure_schema, upgrade_if_present
    from plumbline_core.errors import InputError

    try:
        with as_command_errors():
            django.setup()
            if command not in (known := [*get_commands(), "help"]):
                # Django would exit with 1, which here means a low score.
                hint = "".join(f" Did you mean {each}?" for each in get_close_matches(command, known, 1))
                raise InputError(f"There is no command “{command}”.{hint} `plumbline --help` lists them.")
            if command not in WITHOUT_DATABASE and not {"--help", "-h", "--version"} & set(sys.argv):
                ensure_schema()
            elif command == "verify":
                upgrade_if_present()
    except CommandError as error:
        print(f"CommandError: {error}", file=sys.stderr)
        sys.exit(error.returncode)
