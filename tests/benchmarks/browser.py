"""Five-step website runs against BrowserGym on the same shop, each side timed as whole processes.

Ours is the real `audit` command: start-up, the gate and its self-test, a screenshot and an accessibility
snapshot at each step, the trace, the video, redaction, storage, the technical checks and the score. The peer
only acts and observes, with its delays turned off.
"""

import argparse
import subprocess
from functools import partial

from audits.gate.chromium import find_chromium
from plumbline.demo.loopback import serving
from plumbline.demo.shop import shop_app
from tests.audits.web.environments import python_with
from tests.audits.web.support import scenario
from tests.benchmarks.measuring import measured, only_loopback, show
from tests.benchmarks.websites import time_audit, time_plain_playwright

TASK = {
    "steps": [
        {"click": {"role": "link", "name": "Kettle"}},
        {"click": {"role": "button", "name": "Add to basket"}},
        {"click": {"role": "link", "name": "Go to checkout"}},
        {"fill": {"role": "textbox", "name": "Email", "value": "test@example.com"}},
        {"click": {"role": "button", "name": "Parcel locker"}},
    ],
    "allow": ["POST /basket/*"],
    "expect": [{"url": "/checkout"}, {"text": "Total €49.90"}],
}
PEER = """
import functools, logging, multiprocessing, sys
from playwright.sync_api import BrowserType
from browsergym.core.env import BrowserEnv
from browsergym.core.task import OpenEndedTask

url, runs, concurrency, chromium = sys.argv[1:]
logging.disable(logging.WARNING)
# Its chat window starts a browser too, and takes no options.
BrowserType.launch = functools.partialmethod(BrowserType.launch, executable_path=chromium)
STEPS = [("link", "Kettle"), ("button", "Add to basket"), ("link", "Go to checkout"), ("textbox", "Email"),
         ("button", "Parcel locker")]

def share(first):
    env = BrowserEnv(OpenEndedTask, {"start_url": url}, slow_mo=0, pre_observation_delay=0, timeout=30_000)
    for _ in range(first, int(runs), int(concurrency)):
        seen, _ = env.reset()
        for role, name in STEPS:
            bid = next(node["browsergym_id"] for node in seen["axtree_object"]["nodes"]
                       if node.get("role", {}).get("value") == role and node["name"]["value"].strip() == name)
            action = f"fill({bid!r}, 'test@example.com')" if role == "textbox" else f"click({bid!r})"
            seen, *_ = env.step(action)
        assert seen["url"].endswith("/checkout") and not seen["last_action_error"], seen["last_action_error"]
    env.close()

with multiprocessing.get_context("fork").Pool(int(concurrency)) as pool:
    pool.map(share, range(int(concurrency)), 1)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--concurrency", type=int, default=2)
    parser.add_argument(
        "--profile", action="store_true", help="also show the floors, and where our CPU time goes"
    )
    options = parser.parse_args()
    runs, concurrency = options.runs, options.concurrency
    python = python_with("browsergym", "browsergym-core==0.14.3")
    only_loopback()
    subprocess.run([python, "-c", "import browsergym.core.env"], check=True)  # Compiles its bytecode.
    print(f"{runs} five-step runs at concurrency {concurrency}")
    with serving(shop_app()) as url:
        peer = measured([python, "-c", PEER, url, runs, concurrency, find_chromium()])
        show("BrowserGym", peer)
        audit = partial(time_audit, url, [scenario(**TASK)], concurrency, repetitions=runs)
        plain = partial(
            time_plain_playwright, url, TASK["steps"], ["baseline"] * runs, concurrency, ends_at="/checkout"
        )
        sides = {"Plumbline": lambda: audit(video=True, by_program=options.profile)[0]}
        if options.profile:
            sides["Plumbline without video"] = lambda: audit(video=False)[0]
            sides["Plain Playwright with a trace"] = plain
            sides["The same, with pictures and snapshots"] = partial(plain, evidence=True)
        for label, side in sides.items():
            cost = side()
            show(label, cost, cost.times_as_fast_as(peer))


if __name__ == "__main__":
    main()
