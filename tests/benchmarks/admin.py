"""Times every page of the admin with 20 clients, 10,000 cases and 500,000 runs, and counts its queries.

Each client's latest audit is a real one, of recorded answers that all differ. A scripted judge fails a tenth
of them and leaves three tenths for review. Earlier audits are copies. Importing is timed in `sheets`.
"""

import argparse
import json
import os
import random
import statistics
import time
from datetime import timedelta
from unittest import mock

import django

from plumbline.auto_migrate import ensure_schema
from plumbline.home import demo_home, home

LIMIT_MS = 300
REPETITIONS = 3
FILTERS = {
    "audits_audit_runs": ["?status=failed", "?q=RET-4", "?page=20"],
    "audits_finding_changelist": ["?q=RET-4", "?client=client-1"],
    "audits_run_queue": ["?client=client-1"],
    "groundtruth_case_changelist": ["?q=return", "?client=client-1", "?status=draft"],
}


async def scripted_judge(chain, rule, conversation):
    from audits.domain.outcome import Assertion, Fault
    from audits.grading.judgement import Judgement
    from plumbline_core.messages import say

    verdict = conversation.answer.split()[0]
    named = {
        "judge": "scripted/1",
        "reason": say("The answer contradicts “{claim}”.", claim=rule.expected_outcome),
    }
    holds = {"pass": True, "fail": False, "review": None}[verdict]
    fault = Fault.WRONG_CLAIM if holds is False else None
    criteria = [
        Assertion(id=f"c{n}", holds=holds, fault=fault, quote=conversation.answer, **named) for n in range(3)
    ]
    return Judgement(verdict=verdict, assertions=tuple(criteria), **named)


def add_client(number, cases, audits, folder):
    from audits.domain.options import Options
    from audits.grading.judges.chain import JudgeChain
    from audits.pipeline.runner import run_audit
    from audits.services.client_file import load_client
    from groundtruth.revisions.actor import COMMAND_LINE
    from groundtruth.revisions.approval import approve, pending_revisions
    from groundtruth.revisions.drafts import draft
    from groundtruth.schemas.chat_case import ChatCase
    from tests.support import case

    chance = random.Random(number)
    rules = [
        ChatCase(**case(f"RET-{n}", prompt=f"Can I return product {n}?", grading="semantic", must_contain=""))
        for n in range(cases)
    ]
    with (folder / "answers.jsonl").open("w") as file:
        for rule in rules:
            (verdict,) = chance.choices(["pass", "fail", "review"], [6, 1, 3])
            for _ in range(REPETITIONS):
                answer = {
                    "role": "assistant",
                    "content": f"{verdict} You have {chance.random()} days to return it.",
                }
                print(
                    json.dumps(
                        {"case": rule.id, "messages": [{"role": "user", "content": rule.prompt}, answer]}
                    ),
                    file=file,
                )
    target = {"slug": "bot", "kind": "transcripts", "path": "answers.jsonl"}
    document = {"client": {"slug": f"client-{number}", "name": f"Client {number}"}, "targets": [target]}
    client = load_client(document, folder / "client.yaml").client
    draft(client, rules, COMMAND_LINE)
    approve(client, pending_revisions(client), COMMAND_LINE)
    with mock.patch.object(JudgeChain, "judge", scripted_judge):
        audit = run_audit(client.targets.get(), Options())
    draft(client, [rule.model_copy(update={"source_owner": "Legal"}) for rule in rules[::10]], COMMAND_LINE)
    copy_into_the_past(audit, audits - 1)


def copy_into_the_past(audit, weeks):
    from django.db import connection

    from audits.models import Run

    original = audit.pk
    columns = ", ".join(field.column for field in Run._meta.fields if field.name not in ("id", "audit"))
    for _ in range(weeks):
        audit.pk, audit.finished_at = None, audit.finished_at - timedelta(weeks=1)
        audit.save()
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO audits_run (audit_id, {columns}) "
                f"SELECT %s, {columns} FROM audits_run WHERE audit_id = %s",
                [audit.pk, original],
            )


def measure(tries):
    """For each person and page: the median milliseconds, those of CPU, and the number of queries."""
    from django.db import connection
    from django.test import Client as Browser
    from django.test.utils import CaptureQueriesContext

    from audits.models import Run
    from groundtruth.models import Client, Role
    from tests.audits.admin.users import member, operator
    from tests.plumbline.admin_site.url_discovery import SLOW, routes, rows_of

    client = Client.objects.get(slug="client-1")
    run = rows_of(Run, client).filter(needs_review=True).first()
    figures = {}
    people = {"operator": operator(), "owner": member(client, ~Role.OPERATOR)}
    for who, user in people.items():
        browser = Browser(SERVER_NAME="localhost")
        browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
        for route in routes():
            address = route.address(client, {Run: run})
            for query in ["", *FILTERS.get(route.name, ())] if address and route.name not in SLOW else ():
                response = browser.get(address + query)
                if response.status_code != 200 or "html" not in response["Content-Type"]:
                    continue
                times = []
                for _ in range(tries):
                    with CaptureQueriesContext(connection) as queries:
                        wall, cpu = time.perf_counter(), time.process_time()
                        browser.get(address + query)
                        times.append((time.perf_counter() - wall, time.process_time() - cpu))
                medians = (1000 * statistics.median(column) for column in zip(*times, strict=True))
                figures[who, route.name + query] = (*medians, len(queries))
        user.delete()
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--cases", type=int, default=500, help="for each client")
    parser.add_argument("--audits", type=int, default=17, help="for each client")
    options = parser.parse_args()
    with demo_home():
        os.environ["DJANGO_SETTINGS_MODULE"] = "plumbline.settings"
        django.setup()
        ensure_schema()
        import plumbline.wsgi  # noqa: F401  As the server starts.
        from audits.models import Run
        from groundtruth.models import Case

        # The same pages are first measured with two clients, to show whether queries grow with the data.
        for number in range(1, options.clients + 1):
            add_client(number, options.cases, options.audits, home())
            if number == 2:
                small = measure(tries=1)
        print(f"{options.clients} clients, {Case.objects.count():,} cases, {Run.objects.count():,} runs")
        report(measure(tries=5), small)


def report(figures, small):
    print(f"{'':58}{'ms':>6}{'CPU':>6}{'queries':>9}  with 2 clients: ms, queries")
    for (who, page), (wall, cpu, queries) in sorted(figures.items(), key=lambda item: -item[1][0]):
        before = "{0:20.0f}{2:9}".format(*small[who, page]) if (who, page) in small else ""
        print(f"{who:10}{page:48}{wall:6.0f}{cpu:6.0f}{queries:9}{before}")
    slow = sum(wall >= LIMIT_MS for wall, _, _ in figures.values())
    print(f"{slow} of {len(figures)} pages took {LIMIT_MS} ms or more")


if __name__ == "__main__":
    main()
