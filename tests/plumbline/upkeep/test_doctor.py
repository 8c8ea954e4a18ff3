import socket

import pytest

from plumbline.upkeep import doctor
from tests.plumbline.upkeep.support import audited
from tests.support import OutsideOperator


@pytest.fixture
def quick(monkeypatch, tmp_path):
    """Without the checks that start other programs."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    for check in ("_browser", "_fonts"):
        monkeypatch.setattr(doctor, check, lambda: "")


def test_a_sound_installation_passes_and_its_target_gets_no_request(ops, bot, quick):
    ops.connect(bot)

    done = ops.must("doctor")

    assert "ok    target acme/bot" in done.output and "--fetch-model" in done.output
    assert not bot.requests


def test_a_sound_model_is_not_called_damaged(ops):
    assert "ok    model" in ops.must("doctor", "--fetch-model").output


def test_each_fault_is_named_with_its_remedy(ops, bot, files, quick, monkeypatch):
    audited(ops, bot)
    next(files.glob("evidence/*/*/*")).unlink()
    monkeypatch.setenv("PLUMBLINE_JUDGE_MODEL", str(files))
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        ops.connect(bot, slug="down", url=f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1")
        ops.connect(bot, slug="keyless", api_key="${PLUMBLINE_SECRET_UNSET}")
        ops.connect(bot, slug="expired", authorization={"by": "Acme Oy", "until": "2020-01-01"})

        done = ops.run("doctor")

    assert done.code == 2
    assert "To mend: storage, model, secrets, target acme/down, target acme/expired." in done.output
    for remedy in ("`restore` a backup", "PLUMBLINE_JUDGE_MODEL", "PLUMBLINE_SECRET_UNSET", "Check `url`"):
        assert remedy in done.output


def test_the_rest_is_checked_when_the_database_is_broken(tmp_path):
    operator = OutsideOperator(tmp_path)
    operator.environment |= {"XDG_CACHE_HOME": str(tmp_path), "PLUMBLINE_CHROMIUM": "no-such-browser"}
    (tmp_path / "home").mkdir()
    (tmp_path / "home/plumbline.sqlite3").write_text("Not a database. " * 100)

    done = operator.run("doctor")

    assert done.code == 2 and "To mend: database, browser." in done.output
    assert "`restore` a backup" in done.output and "ok    fonts" in done.output


def test_a_malformed_database_address_is_named_without_its_password(tmp_path):
    operator = OutsideOperator(tmp_path)
    operator.environment["DATABASE_URL"] = "postgres://plumbline:open/sesame@127.0.0.1/plumbline"

    done = operator.run("doctor")

    assert done.code == 2 and "percent-encoded" in done.output and "open" not in done.output
