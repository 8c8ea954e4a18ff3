"""A run waits for what a page has scheduled, and for nothing else."""

import io
import json
import zipfile

import pytest
from aiohttp import web

from audits.web.browser.readiness import AFTER_INPUT_SECONDS
from tests.audits.web.support import click, fill

FORM = """<input aria-label=ZIP id=zip>
<button id=b onclick='this.after(` Done`, window.total ?? ``)'>Buy</button> <script src=/app.js></script>"""
RECALCULATE = "const recalculate = () => { total = ' with delivery' };"


def shop(script):
    return {"/": FORM, "/app.js": lambda request: web.Response(text=script, content_type="text/javascript")}


@pytest.mark.parametrize(
    "script",
    [
        "zip.oninput = () => setTimeout(recalculate, 1200)",
        "let typed; zip.oninput = () => typed = Date.now();"
        "setInterval(() => typed < Date.now() - 900 && recalculate(), 300)",
        "zip.onblur = () => b.animate({opacity: 0.9}, 1000).finished.then(recalculate)",
        "const code = new Blob(['onmessage = () => setTimeout(postMessage, 1000, 1)']);"
        "const worker = new Worker(URL.createObjectURL(code));"
        "zip.onblur = () => worker.postMessage(1); worker.onmessage = recalculate",
        "const code = 'onconnect = ({ports: [p]}) => p.onmessage = () =>'"
        "+ 'setTimeout(() => p.postMessage(1), 1e3)';"
        "const {port} = new SharedWorker(URL.createObjectURL(new Blob([code], {type: 'text/javascript'})));"
        "zip.onblur = () => port.postMessage(1); port.onmessage = recalculate",
    ],
    ids=["timer", "poll", "animation", "worker", "shared worker"],
)
def test_a_click_waits_for_what_an_input_has_set_off(visit, script):
    steps = [fill("ZIP", "00100"), click("Buy")]

    run = visit(shop(RECALCULATE + script), steps=steps, expect=[{"text": "Done with delivery"}])

    assert run.outcome.status == "success"


def test_a_page_is_at_rest_until_its_next_timer_that_was_not_cleared(visit):
    script = f"""setTimeout(() => {{}}, 600_000); clearTimeout(setTimeout(() => {{}}, 200_000));
    const ask = async (seconds) => {{
        for (let tries = 50; tries--;)
            if (await window[Symbol.for('plumbline.rest')](seconds * 1000)) return 'rests';
        return 'acts';
    }};
    Promise.all([{AFTER_INPUT_SECONDS}, 300, 700].map(ask))
        .then((said) => document.body.append(said.join(' ')))"""

    run = visit(shop(script), {"patience": 20}, expect=[{"text": "rests rests acts"}])

    assert run.outcome.status == "success"


def test_a_trace_has_the_actions_and_states_but_not_the_look_ups(visit):
    run = visit(shop(""), steps=[fill("ZIP", "00100"), click("Buy")])

    with zipfile.ZipFile(io.BytesIO(run.file("trace.zip"))) as trace:
        methods = [json.loads(line).get("method") for line in trace.read("trace.trace").splitlines()]
    assert {"goto", "fill", "click"} <= set(methods) and "queryCount" not in methods
    assert methods.count("querySelector") >= len(run.visit.frames)
