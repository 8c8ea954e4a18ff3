"""The technical checks against Lighthouse, on the same loopback pages and with the same Chromium.

Both browsers are running and warm before the clock starts, and both load each page afresh. Our time is
all that a scan does: a traced run through the gate, then all the checks with their own requests.
Lighthouse needs Node 18.16 or later, and is installed with npm on first use.
"""

import argparse
import asyncio
import json
import subprocess
import time
from itertools import cycle, islice

from audits.gate.chromium import find_chromium
from audits.web.scan import scan_with, set_up
from plumbline.demo import shop
from plumbline.demo.loopback import serving
from tests.audits.web.environments import CACHE
from tests.benchmarks.measuring import only_loopback

LIGHTHOUSE = "lighthouse@12.2.3"
FOLDER = CACHE / "lighthouse"
PATHS = ("/", "/products/kettle", "/returns", "/search?q=e", "/catalogue")
PEER = """
import lighthouse from "lighthouse";
import { launch } from "chrome-launcher";

const [chromePath, categories, ...urls] = process.argv.slice(1);
const onlyLoopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
const chrome = await launch({ chromePath, chromeFlags: ["--no-sandbox", "--disable-gpu", onlyLoopback] });
const options = { port: chrome.port, onlyCategories: categories ? [categories] : null };
const seconds = [];
try {
  for (const url of [urls[0], ...urls]) {
    const started = performance.now();
    const { lhr } = await lighthouse(url, options);
    if (lhr.runtimeError) throw new Error(lhr.runtimeError.message);
    seconds.push((performance.now() - started) / 1000);
  }
} finally {
  chrome.kill();
}
console.log(JSON.stringify(seconds.slice(1)));
"""


def shop_with_catalogue(products):
    async def catalogue(request):
        cards = shop.listed("card", list(islice(cycle(shop.PRODUCTS.values()), products)))
        return shop.respond(request, f"{products} products", shop.render("home", cards=cards))

    app = shop.shop_app()
    app.router.add_get("/catalogue", catalogue)
    return app


async def time_plumbline(urls):
    first, _ = set_up(urls[0])
    seconds = []
    async with first.opened(1):
        for url in (urls[0], *urls):
            started = time.perf_counter()
            channel, scenario = set_up(url)
            channel.pool = first.pool
            found = await scan_with(channel, scenario)
            seconds.append(time.perf_counter() - started)
            assert found.checks and all(check.status != "not_run" for check in found.checks)
    return seconds[1:]


def time_lighthouse(urls, categories=""):
    command = ["node", "--input-type=module", "-e", PEER, find_chromium(), categories, *urls]
    return json.loads(subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.PIPE).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument(
        "--category", default="", help="run only this one of Lighthouse's, such as accessibility"
    )
    options = parser.parse_args()
    if not (FOLDER / "node_modules" / "lighthouse").exists():
        subprocess.run(["npm", "install", "--prefix", FOLDER, "--ignore-scripts", LIGHTHOUSE], check=True)
    only_loopback()
    paths = PATHS * options.rounds
    with serving(shop_with_catalogue(300)) as site:
        urls = [site + path for path in paths]
        columns = [asyncio.run(time_plumbline(urls)), time_lighthouse(urls, options.category)]
    print(f"{'Seconds':<18}{'Plumbline':>11}{'Lighthouse':>12}")
    ours, theirs = means = [sum(column) / len(column) for column in columns]
    for name, *row in [*zip(paths, *columns, strict=True), ("Mean", *means)]:
        print("{:<18}{:>11.2f}{:>12.2f}".format(name, *row))
    print(f"{theirs / ours:.1f}× as fast")


if __name__ == "__main__":
    main()
