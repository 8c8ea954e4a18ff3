"""A guest checkout of 13 steps on django-oscar with the five profiles, beside plain Playwright with a trace.

Ours is the whole `audit` command on a production target, with everything on. Neither side places the order.
The shop's own CPU time is counted for neither.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from audits.web.profiles.scripted import SCRIPTED
from tests.audits.web.oscar_checkout import CHECKOUT, UP_TO_THE_GATE, oscar_python, oscar_shop
from tests.audits.web.support import scenario
from tests.benchmarks.measuring import only_loopback, show
from tests.benchmarks.websites import time_audit, time_plain_playwright


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repetitions", type=int, default=2)
    parser.add_argument("--concurrency", type=int, default=3, help="an audit's default on two cores")
    parser.add_argument(
        "--profile", action="store_true", help="also show the floors, and where our CPU time goes"
    )
    options = parser.parse_args()
    oscar_python()
    only_loopback()
    with tempfile.TemporaryDirectory() as folder, oscar_shop(Path(folder)) as shop:
        plain = partial(
            time_plain_playwright, f"{shop.url}catalogue/", CHECKOUT, ends_at="/preview/", gated=True
        )
        plain(["baseline"], 1)  # The shop compiles its templates on first use.
        runs = SCRIPTED * options.repetitions
        floor = plain(runs, options.concurrency)
        show("Plain Playwright with a trace", floor)
        if options.profile:
            cost = plain(runs, options.concurrency, evidence=True)
            show("The same, with pictures and snapshots", cost, cost.times_as_slow_as(floor))
        settings = {"profiles": SCRIPTED, "repetitions": options.repetitions, "video": True}
        cost, _ = time_audit(
            shop.url,
            [scenario(**UP_TO_THE_GATE)],
            options.concurrency,
            by_program=options.profile,
            **settings,
        )
        show("Plumbline", cost, cost.times_as_slow_as(floor))
        assert not shop.orders()


if __name__ == "__main__":
    main()
