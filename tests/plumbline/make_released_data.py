"""Saves a home and a backup that this version made: `python -m tests.plumbline.make_released_data`."""

import json
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from aiohttp import web

from plumbline.demo.loopback import serving
from tests.audits.web.support import Site, click, client_file, scenario
from tests.support import ROOT, Bot, OutsideOperator, case

DATA = ROOT / "tests/data/released"
KEPT = (
    "home/plumbline.sqlite3",
    "home/secret_key",
    "home/files",
    "backup.zip",
    "public.pem",
    "bot/result.json",
    "shop/result.json",
)
REVIEWED_ANSWER = "Returns are accepted for 14 days. Gift wrapping costs 3 euros."
SAMPLE_KEY = "This key signs only the sample data in the tests, so it is no secret."

# What the admin and the scheduler leave for a worker: an audit, and one of each other task.
QUEUE = """
from django.utils import timezone
from audits import tasks
from audits.models import Discovery, Target
from audits.services.jobs import request_audit, request_rescore
from plumbline.scheduler import do_on_worker
bot, shop = Target.objects.get(slug="bot"), Target.objects.get(slug="shop")
request_audit(bot, only=["GOOD"])
request_rescore(bot)
tasks.help_with_audit.enqueue(bot.audits.get().pk)
tasks.discover_scenarios.enqueue(Discovery.objects.create(target=shop, finished_at=timezone.now()).pk)
do_on_worker.enqueue(bot.client_id, bot.pk)
"""


def audit_chat(operator):
    """A pass, a failure that is too long for a database row, and a prose answer with an extra term."""
    bot = Bot()
    bot.replies = {
        "BAD": "30 days. " + "Thank you. " * 4000,
        "How long do I have?": REVIEWED_ANSWER,
    }
    prose = case("PROSE", prompt="How long do I have?", grading="semantic", must_contain="")
    policy = {"id": "terms", "text": "Returns are accepted for 14 days.", "effective_from": "2025-01-01"}
    with serving(bot.app()) as url:
        operator.environment["PLUMBLINE_SECRET_URL"] = f"{url}/v1"
        bot.url = "${PLUMBLINE_SECRET_URL}"
        operator.connect(bot, {"policies": [policy]}, repetitions=1)
        operator.approve(case("GOOD"), case("BAD"), prose)
        operator.must("audit", "acme", "bot")


def review(operator):
    queue = operator.folder / "queue.jsonl"
    operator.must("review", "acme", "--export", queue, "--all")
    rows = [json.loads(line) | {"verdict": "right"} for line in queue.read_text().splitlines()]
    assert {row["kind"] for row in rows} == {"answer", "statement"}
    queue.write_text("\n".join(map(json.dumps, rows)))
    operator.must("review", "acme", "--import", queue, "--by", "Quality lead")


def audit_shop(operator):
    """The keyboard cannot press the button, so there is a finding with screenshots and a trace."""
    site, shop = Site(), web.Application()
    site.pages = {
        "/": "<h1>Kettles</h1><span role=button onclick=\"location='/done'\">Buy</span>",
        "/done": "<h1>Done</h1>",
    }
    shop.router.add_route("*", "/{path:.*}", site.answer)
    with serving(shop) as url:
        content = client_file(url, [scenario(steps=[click("Buy")])], profiles=["baseline", "keyboard"])
        operator.must("load", operator.write("shop.yaml", content))
        operator.approve()
        operator.must("audit", "acme", "shop")


def fill(operator):
    (operator.folder / "home").mkdir()
    operator.write("home/secret_key", SAMPLE_KEY)
    audit_chat(operator)
    review(operator)
    audit_shop(operator)
    operator.must("issue", "acme", "shop", "--by", "Lead auditor")
    operator.write("public.pem", operator.must("public_key").output)
    for target in ("bot", "shop"):
        operator.must("report", "acme", target, "--out", operator.folder / target)
        runs = json.loads((operator.folder / target / "result.json").read_text())["runs"]
        assert {run["status"] for run in runs} == {"success", "failed"}
    operator.must("shell", "-c", QUEUE)
    operator.must("backup", operator.folder / "backup.zip")


def main():
    with tempfile.TemporaryDirectory() as folder:
        fill(OutsideOperator(Path(folder)))
        with tarfile.open(DATA / f"{version('plumbline')}.tar.xz", "w:xz") as archive:
            for name in KEPT:
                archive.add(Path(folder, name), name)


if __name__ == "__main__":
    main()
