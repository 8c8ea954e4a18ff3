"""Audits a shop that we did not write, through the real commands."""

import pytest

from tests.audits.web.oscar_checkout import CHECKOUT, UP_TO_THE_GATE, oscar_shop
from tests.audits.web.support import audit_site, scenario


@pytest.fixture(scope="module")
def oscar(tmp_path_factory):
    with oscar_shop(tmp_path_factory.mktemp("oscar")) as shop:
        yield shop


def test_guest_checkout_in_production_reaches_the_gate_and_orders_nothing(ops, oscar):
    before = oscar.orders()

    done = audit_site(ops, oscar.url, [scenario(**UP_TO_THE_GATE)])

    assert done.statuses == ["success"], done.result["runs"][0]["reason"]["text"]
    assert "Reached the stop gate; completion not verified." in str(done.result["runs"])
    assert oscar.orders() == before


def test_guest_checkout_in_a_sandbox_places_exactly_one_order_which_a_probe_verifies(ops, oscar):
    buy = scenario(
        start="/catalogue/",
        steps=CHECKOUT,
        expect=[
            {"url": "/checkout/thank-you/"},
            {"probe": {"url": "/backend/orders", "field": "orders", "increases_by": 1}},
            {
                "probe": {
                    "url": "/backend/orders",
                    "field": "orders.0.guest_email",
                    "equals": "guest@example.com",
                }
            },
        ],
    )

    done = audit_site(ops, oscar.url, [buy], environment="sandbox", reset="/backend/reset")

    assert done.statuses == ["success"], done.result["runs"][0]["reason"]["text"]
    assert "Completed, and verified independently of the page." in str(done.result["runs"])
    assert oscar.orders() == [("guest@example.com", 49.9)]
