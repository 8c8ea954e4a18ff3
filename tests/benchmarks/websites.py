"""Times a website audit, and plain Playwright making the same runs."""

import json
import sys
import tempfile
from pathlib import Path

from audits.gate.chromium import find_chromium
from audits.web.profiles.scripted import ScriptedProfile, scripted_kind
from tests.audits.web.support import client_file
from tests.benchmarks.measuring import measured
from tests.support import COMMAND, OutsideOperator


def time_audit(url, scenarios, concurrency, *, by_program=False, **options):
    """The whole `audit` command's cost, and its result document. Every run must succeed."""
    with tempfile.TemporaryDirectory() as folder:
        operator, file = OutsideOperator(Path(folder)), Path(folder, "result.json")
        operator.must("load", operator.write("client.yaml", client_file(url, scenarios, **options)))
        operator.approve()
        command = [*COMMAND, "audit", "acme", "shop", "--concurrency", concurrency, "--json", file]
        cost = measured(command, operator.environment, by_program=by_program)
        result = json.loads(file.read_text())
    unmet = [(run["profile"], run["reason"]["text"]) for run in result["runs"] if run["status"] != "success"]
    assert not unmet, unmet
    assert any(check["status"] == "pass" for check in result["checks"])
    return cost, result


def time_plain_playwright(url, steps, profiles, concurrency, *, ends_at, gated=False, evidence=False):
    """One run for each entry of `profiles`. If `gated`, the last button is only made ready to be pressed."""
    specs = [ScriptedProfile(name=name, kind=scripted_kind(name)) for name in profiles]
    job = {
        "url": url,
        "steps": steps,
        "runs": [(spec.name, spec.context_options("150")) for spec in specs],
        "concurrency": concurrency,
        "ends_at": ends_at,
        "gated": gated,
        "evidence": evidence,
        "chromium": find_chromium(),
    }
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(job, file)
        file.flush()
        return measured([sys.executable, "-P", Path(__file__).with_name("plain_playwright.py"), file.name])
