"""`discover`, through the real command."""

import json

import pytest
import yaml

from plumbline.demo.loopback import serving
from plumbline.demo.shop import ORDERS, shop_app
from reports.models import Branding
from tests.support import OutsideOperator

CONTACT = """<h1>Contact</h1><form method=post action=/contact onsubmit="event.preventDefault();
  fetch('/api/messages', {method: 'POST', body: new URLSearchParams(new FormData(this))})">
<label>Name * <input name=name required></label><label for=m>Email</label><input id=m type=email name=m>
<textarea name=message></textarea><input name=website style="display:none"><button>Send</button></form>"""


def discover(ops, url):
    return ops.run("discover", url, "--authorized-by", "Acme Oy", "--out", ops.folder / "found.yaml")


def written(ops):
    return {one["id"]: one for one in yaml.safe_load((ops.folder / "found.yaml").read_text())["scenarios"]}


def test_the_demo_shop_gets_scenarios_that_load_and_pass_and_nothing_is_ordered(ops):
    shop = shop_app()
    with serving(shop) as url:
        done = discover(ops, url)
        scenarios = written(ops)
        assert list(scenarios) == ["PRICE-1", "SEARCH-1", "RETURNS-1", "CHECKOUT-1"], done.output
        ops.must("try", ops.folder / "found.yaml", "PRICE-1", "CHECKOUT-1")

    ops.must("load", ops.folder / "found.yaml")
    assert done.code == 0
    assert "CONTACT-1 is left out. No link led to a contact form." in done.output
    assert {"answer": "€49.90"} in scenarios["PRICE-1"]["expect"]
    assert {"answer": "30 days"} in scenarios["RETURNS-1"]["expect"]
    assert scenarios["CHECKOUT-1"]["allow"] == ["POST /basket/add/kettle"]
    assert shop[ORDERS] == []


def test_a_contact_form_is_held_where_its_script_sends_it_and_a_failing_draft_is_left_out(ops, site):
    site.pages |= {
        "/": "<a href=/contact>Contact us</a> <a href=/returns>Returns</a>",
        "/contact": CONTACT,
        "/returns": "<p>You may return goods within 14 days.<script>"
        "document.querySelector('p').textContent = 'You may return goods within 7 days.'</script>",
    }

    done = discover(ops, site.url)

    assert list(written(ops)) == ["CONTACT-1"], done.output
    assert written(ops)["CONTACT-1"]["stop_before"][0].startswith("POST /api/messages")
    assert "RETURNS-1 is left out. Its trial did not pass." in done.output
    assert site.writes == []


def test_a_site_that_offers_nothing_gets_no_file(ops, site):
    site.pages["/"] = "<h1>Coming soon</h1>"

    assert discover(ops, site.url).code == 3
    assert not (ops.folder / "found.yaml").exists()


@pytest.mark.parametrize(("path", "said"), [("/gone", "HTTP 404"), ("/orders/7/cancel", "through the gate")])
def test_an_address_that_cannot_be_read_is_bad_input(ops, site, path, said):
    done = discover(ops, site.url.rstrip("/") + path)

    assert done.code == 2
    assert said in done.output


def test_an_existing_file_is_kept(ops, site):
    file = ops.write("found.yaml", "mine")

    assert discover(ops, site.url).code == 2
    assert file.read_text() == "mine"


def test_a_scan_can_cover_the_discovered_pages_in_one_report_with_the_firms_branding(ops):
    Branding.objects.create(name="Lumo Audits")
    with serving(shop_app()) as url:
        ops.must("scan", url, "--discover", "--out", ops.folder / "scan")

    checks = json.loads((ops.folder / "scan/result.json").read_text())["checks"]
    covered = {page["url"] for check in checks for page in check["pages"]}
    assert covered >= {f"{url}/", f"{url}/products/kettle", f"{url}/returns"}
    assert "Lumo Audits" in (ops.folder / "scan/index.html").read_text()


def test_a_scan_writes_its_report_when_the_database_cannot_be_used(tmp_path, site):
    site.pages["/"] = "<h1>Shop</h1>"
    operator = OutsideOperator(tmp_path)
    operator.environment["DATABASE_URL"] = (
        f"sqlite:///{operator.write('damaged.db', 'Not a database. ' * 99)}"
    )

    operator.must("scan", site.url, "--out", tmp_path / "scan")

    assert site.url in (tmp_path / "scan/index.html").read_text()
