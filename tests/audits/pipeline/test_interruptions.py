"""Audits in processes of their own, cut short in every way, and resumed."""

import asyncio
import hashlib
import random
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.support import COMMAND, OutsideOperator, calls, case, wait_until

KILLS = 16


@pytest.fixture
def outside(tmp_path, bot):
    operator = OutsideOperator(tmp_path)
    operator.connect(bot, action_tools=["refund"], timeout=600)
    bot.default = lambda _: asyncio.sleep(0.02, "14 days")
    return operator


def query(operator, sql):
    with closing(sqlite3.connect(operator.folder / "home/plumbline.sqlite3")) as database:
        return database.execute(sql).fetchall()


def finished_runs(operator):
    return set(query(operator, "SELECT id, evidence, finished_at FROM audits_run WHERE status = 'success'"))


def started(operator, bot, *options):
    """An audit that has sent something."""
    sent = len(bot.requests)
    process = operator.start("audit", "acme", "bot", *options)
    wait_until(lambda: len(bot.requests) > sent or process.poll() is not None)
    return process


def test_random_kills_lose_no_finished_run_and_repeat_no_action(outside, bot):
    acting = {f"ACT-{number}": {"expected_actions": [{"name": "refund"}]} for number in range(0, 300, 10)}
    names = [f"ACT-{number}" if number % 10 == 0 else f"ASK-{number}" for number in range(300)]
    outside.approve(*(case(name, **acting.get(name, {})) for name in names))
    bot.replies = dict.fromkeys(acting, lambda _: asyncio.sleep(0.02, calls("refund", "14 days")))
    # Past the size that is kept in a row, so that files are being written too.
    bot.default = lambda messages: asyncio.sleep(0.02, f"You have 14 days for the {messages[0]}. " * 800)
    dice, kept = random.Random(2027), set()

    with bot.holding(only=names[-1]):
        for options in [["--repetitions", 1, "--concurrency", 2], *[["--resume"]] * (KILLS - 1)]:
            process = started(outside, bot, *options)
            if dice.random() < 0.5:  # The other kills may come before anything is stored.
                wait_until(lambda kept=kept: finished_runs(outside) != kept)
            time.sleep(dice.uniform(0, 0.15))
            process.kill()
            output, _ = process.communicate()
            assert process.returncode == -signal.SIGKILL, output
            before, kept = kept, finished_runs(outside)
            assert before <= kept
    done = outside.audit("--resume")

    assert kept and kept <= finished_runs(outside)
    assert [run["case"] for run in done.result["runs"]] == names
    for run in done.result["runs"]:
        assert run["observation"] if run["status"] == "success" else run["case"] in acting
    assert max(map(bot.asked, acting)) == 1
    # A kill in mid-write leaves a hidden draft, which nothing refers to.
    files = [file for file in (outside.folder / "home/files/evidence").rglob("[!.]*") if file.is_file()]
    assert files and all(hashlib.sha256(file.read_bytes()).hexdigest() == file.name for file in files)
    assert query(outside, "SELECT count(*) FROM audits_audit") == [(1,)]


def test_ctrl_c_keeps_finished_runs_and_resuming_uses_the_pinned_rules(outside, bot):
    outside.approve(case("FAST"), case("SLOW"))
    bot.replies["SLOW"] = lambda _: asyncio.sleep(600)
    process = started(outside, bot, "--repetitions", 2, "--junit", junit := outside.folder / "junit.xml")
    wait_until(lambda: len(finished_runs(outside)) == 2)
    assert "another process" in outside.audit("--resume").output

    process.send_signal(signal.SIGINT)

    output, _ = process.communicate(timeout=60)
    assert process.returncode == 130 and "--resume" in output and "Traceback" not in output
    bot.replies.clear()
    outside.approve(case("SLOW", must_contain="30 days", effective_from="2025-06-01"))
    done = outside.audit("--resume", "--only", "SLOW")
    assert done.statuses == ["success"] * 4 and "keeps its own --only" in done.output
    assert bot.asked("FAST") == 2 and junit.exists()


def test_a_second_audit_of_a_target_waits_for_the_first(outside, bot):
    outside.approve(case())
    with bot.holding():
        first = started(outside, bot, "--repetitions", 1)
        second = outside.start("audit", "acme", "bot", "--repetitions", 1)
        assert "Waiting for audit 1" in second.stdout.readline()

    assert [each.communicate(timeout=120) and each.returncode for each in (first, second)] == [0, 0]
    (_, first_ended), (second_began, _) = query(outside, "SELECT started_at, finished_at FROM audits_audit")
    assert first_ended < second_began


def test_a_locked_database_is_named_and_the_audit_can_be_resumed(outside, bot):
    outside.approve(*(case(f"C-{number}") for number in range(100)))
    outside.environment["PLUMBLINE_BUSY_SECONDS"] = "0.2"
    with closing(sqlite3.connect(outside.folder / "home/plumbline.sqlite3", timeout=60)) as other:
        with bot.holding():
            process = started(outside, bot, "--concurrency", 2)
            other.execute("BEGIN IMMEDIATE")
        output, _ = process.communicate(timeout=120)

    assert process.returncode == 2 and "Traceback" not in output
    assert "locked" in output and "--resume" in output
    assert outside.audit("--resume").statuses == ["success"] * 300


def test_a_disk_that_takes_no_more_is_named_and_the_audit_can_be_resumed(outside, bot):
    outside.approve(*(case(f"C-{number}") for number in range(100)))
    bot.default = lambda messages: f"14 days for {messages[0]}. " * 200

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    command = [*COMMAND, "audit", "acme", "bot"]
    cut = subprocess.run(
        command, env=outside.environment, preexec_fn=limit_files, capture_output=True, text=True
    )

    assert cut.returncode == 2 and "Traceback" not in cut.stderr
    assert "disk" in cut.stderr and "--resume" in cut.stderr
    assert outside.audit("--resume").statuses == ["success"] * 300
