"""Each profile on a catalogue of 2,000 elements and on one of 20,000, buying its very last product.

So the keyboard profile must Tab past every link and button, which are over a fifth of the elements.
"""

import argparse

from aiohttp import web

from audits.web.profiles.scripted import SCRIPTED
from plumbline.demo.loopback import serving
from tests.audits.web.support import Site, fill, scenario
from tests.benchmarks.measuring import show
from tests.benchmarks.websites import time_audit

CARD = """<li><article><h2><a href=/products/{0}>Product no. {0}.</a></h2><p>Sturdy and <em>light</em>.</p>
<p><b>€{0}.90</b></p><button name=item value={0}>Add to basket</button></article></li>"""
CARD_ELEMENTS = 9


def catalogue(products):
    cards = "".join(map(CARD.format, range(1, products + 1)))
    search = "<label>Note <input name=note></label>"
    return (
        f"<title>Shop</title><main><h1>Shop</h1><form action=/basket>{search}<ul>{cards}</ul></form></main>"
    )


def time_profiles(elements):
    site, app, products = Site(), web.Application(), elements // CARD_ELEMENTS
    site.pages = {"/": catalogue(products), "/basket": lambda request: f"Added {request.query['item']}"}
    app.router.add_route("*", "/{path:.*}", site.answer)
    buy = {"click": {"role": "button", "name": "Add to basket", "within": f"Product no. {products}."}}
    task = scenario(steps=[fill("Note", "A gift"), buy], expect=[{"text": f"Added {products}"}])
    with serving(app) as url:
        cost, result = time_audit(url, [task], 1, profiles=SCRIPTED, video=True)
    show(f"The audit of {elements:,} elements", cost)
    return {run["profile"]: run["observation"]["seconds"] for run in result["runs"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=20_000)
    elements = parser.parse_args().elements
    small, large = time_profiles(elements // 10), time_profiles(elements)
    for name in SCRIPTED:
        print(f"{name:<16}{small[name]:6.1f} s, then {large[name]:6.1f} s: {large[name] / small[name]:.1f}×")


if __name__ == "__main__":
    main()
