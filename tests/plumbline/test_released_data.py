"""What each release stored still opens. `make_released_data` saves a release's home and backup."""

import json
import lzma
import re
import shutil
import sqlite3
import tarfile
import tomllib
from contextlib import closing
from hashlib import sha256
from zipfile import ZipFile

import pytest

from audits.domain.outcome import Outcome
from audits.results.schema import Result
from tests.plumbline.make_released_data import DATA, REVIEWED_ANSWER
from tests.support import ROOT, OutsideOperator

RELEASES = sorted(path.name.removesuffix(".tar.xz") for path in DATA.glob("*.tar.xz"))
REVIEWS = "SELECT fingerprint, verdict, reviewer FROM audits_review"
TASKS = "SELECT status FROM django_tasks_database_dbtaskresult"
RESULT_OF = """
from audits.models import Audit
from audits.results.builder import result_of
for audit in Audit.objects.order_by("pk"):
    print(result_of(audit).model_dump_json())
"""


def test_the_first_releases_demo_still_opens_with_its_scores_and_evidence(tmp_path):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home/plumbline.sqlite3")) as database:
        database.executescript(lzma.decompress((DATA / "0.1.0.sql.xz").read_bytes()).decode())
        scores = database.execute("SELECT raw, capped FROM audits_audit ORDER BY id").fetchall()

    printed = OutsideOperator(tmp_path).must("shell", "--no-imports", "-c", RESULT_OF).output

    results = [Result.model_validate(json.loads(line)) for line in printed.splitlines()]
    assert [(each.score.raw, each.score.capped) for each in results] == scores
    assert {each.kind for each in results if all(run.observation for run in each.runs[1:2])} == {
        "chat",
        "website",
    }
    runs = rows(tmp_path / "home", "SELECT gated, attribution, machine_json, amended_json FROM audits_run")
    revisions = rows(tmp_path / "home", "SELECT severity, search_text, content FROM groundtruth_revision")
    assert any(run[0] for run in runs) and any(run[1] for run in runs)
    for gated, attribution, machine, amended in runs:
        outcome = Outcome.model_validate_json(amended or machine)
        assert (gated, attribution or None) == (outcome.gated, outcome.attribution)
    assert {"CRITICAL", "MEDIUM"} <= {severity for severity, _, _ in revisions}
    assert all(json.loads(content)["id"].casefold() in text for _, text, content in revisions)


WORK = """
from audits.services.jobs import requeue_abandoned
from django.core.management import call_command
from django_tasks_db.models import DBTaskResult
if not DBTaskResult.objects.exists():
    requeue_abandoned()  # A backup holds jobs but no tasks, and `serve` begins with this.
call_command("db_worker", queue_name="*", batch=True, startup_delay=False)
"""


def within(old, new):
    """Whether all that a release wrote is still there. Later versions may add keys."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


def rows(home, query):
    with closing(sqlite3.connect(home / "plumbline.sqlite3")) as database:
        return database.execute(query).fetchall()


@pytest.fixture(params=RELEASES)
def released(request, tmp_path):
    with tarfile.open(DATA / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


@pytest.fixture
def upgraded(released, tmp_path):
    """An operator of today's version, in the home that the release left."""
    shutil.copytree(released / "home", tmp_path / "home")
    return OutsideOperator(tmp_path)


def test_this_version_heads_the_changelog_and_has_its_data():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    headings = re.findall(r"^## (\d.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)

    assert headings[0] == version
    assert sorted(headings) == RELEASES


@pytest.mark.parametrize("source", ["home", "backup.zip"])
def test_a_releases_home_and_backup_open_whole_and_their_queued_work_is_done(released, source, tmp_path, bot):
    operator, home = OutsideOperator(tmp_path), tmp_path / "home"
    operator.environment["PLUMBLINE_SECRET_URL"] = bot.url
    if source == "home":
        shutil.copytree(released / "home", home)
    else:
        operator.must("restore", released / source)

    operator.must("export_client", "acme", tmp_path / "export.zip")

    with ZipFile(tmp_path / "export.zip") as export:
        for target in ("bot", "shop"):
            before = json.loads((released / target / "result.json").read_text())
            now = json.loads(export.read(f"results/{target}/{before['id']}.json"))
            for part in ("score", "metrics", "cases", "runs", "checks", "findings"):
                assert within(before[part], now[part]), (target, part)
        evidence = [digest for (digest,) in rows(released / "home", "SELECT digest FROM audits_evidence")]
        assert (
            evidence
            and [sha256(export.read(f"evidence/{each}")).hexdigest() for each in evidence] == evidence
        )
        (issued,) = released.glob("home/files/issued/1/*.zip")
        assert export.read(f"issued/1/{issued.name}") == issued.read_bytes()
    assert rows(home, REVIEWS) == rows(released / "home", REVIEWS)
    assert (home / "secret_key").read_text() == (released / "home/secret_key").read_text()

    operator.must("shell", "-c", WORK)

    queued = len(rows(released / "home", TASKS)) if source == "home" else 1
    assert rows(home, TASKS) == [("SUCCESSFUL",)] * queued
    assert rows(home, "SELECT count(finished_at) FROM audits_audit") == [(3,)] and bot.asked("GOOD") == 1


def test_a_report_that_a_release_issued_is_verified_by_its_issuer_and_by_a_recipient(
    released, upgraded, tmp_path
):
    (issued,) = released.glob("home/files/issued/1/*.zip")
    ((manifest_hash,),) = rows(released / "home", "SELECT manifest_hash FROM reports_issuedreport")
    recipient = OutsideOperator(tmp_path / "recipient")

    assert "by Lead auditor" in upgraded.must("verify", issued).output
    assert recipient.run("verify", issued).code == 3
    recipient.must("verify", issued, "--hash", manifest_hash)
    if (key := released / "public.pem").exists():  # Release 0.1.0 signed nothing.
        assert upgraded.must("public_key").output == key.read_text()
        recipient.must("verify", issued, "--key", key)


@pytest.mark.parametrize("released", RELEASES[1:], indirect=True)  # The data of 0.1.0 has no reviews.
def test_a_releases_reviews_decide_the_same_answer_in_a_new_audit(upgraded, bot):
    upgraded.environment["PLUMBLINE_SECRET_URL"] = bot.url
    bot.default = REVIEWED_ANSWER

    (run,) = upgraded.audit("--only", "PROSE").result["runs"]

    assert (run["status"], run["judge"]) == ("success", "person")
