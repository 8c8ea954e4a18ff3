"""What is read and drafted, with no browser."""

import asyncio

import pytest
from aiohttp import web

from audits.web.discovery import drafts
from audits.web.discovery.crawl import read_site
from audits.web.discovery.selection import select

PRODUCT = "<h1>Kettle</h1><p class=price>{}</p><form method=post action={}><button>{}</button></form>"


@pytest.fixture
def read(site):
    def pages(given):
        site.pages |= given
        return asyncio.run(read_site(site.url))

    return pages


@pytest.mark.parametrize(
    ("action", "button"),
    [
        ("/orders", "Add to basket"),
        ("/x/7", "Add to basket"),
        ("/cart/checkout", "Add to basket"),
        ("/cart/add/*", "Add to basket"),
        ("/cart/add?action=place_order", "Add to basket"),
        ("/cart/add", "Add to basket and pay"),
    ],
)
def test_no_write_is_allowed_unless_button_and_address_both_only_fill_a_basket(read, action, button):
    found = read({"/": PRODUCT.format("€5.00", action, button)})

    assert found.product
    with pytest.raises(drafts.NotOffered):
        list(drafts.checkout(found))


def test_a_recognised_platform_needs_no_line_of_its_own(read):
    sign = '<meta name="generator" content="WooCommerce 10.0.2">'
    found = read({"/": sign + PRODUCT.format("€5.00", "/", "Add to cart")})

    assert found.platform == "woocommerce"
    assert "allow" not in next(drafts.checkout(found))


def test_the_price_is_the_products_own_and_current_one(read):
    other = "<ul><li><a href=/mug>Mug</a><b class=price>€1.00</b></ul>"
    page = PRODUCT.format("<del>€9.00</del> €5.00", "/cart/add", "Add to cart")

    assert read({"/": page.replace("</h1>", f"</h1>{other}")}).product.product.price == "€5.00"


def test_links_that_act_are_not_followed(read, site):
    links = "<a href=/a>Buy</a><a href=/b>Add to cart</a><a href=/c>Refund my order</a><a href=/d>Kettle</a>"
    found = read({"/": f"<li>{links} €5.00</li>"} | dict.fromkeys(["/a", "/b", "/c", "/d"], "<p>Hello"))

    assert [page.url.path for page in found.read] == ["/", "/d"]


def test_finnish_terms_are_read_in_their_own_encoding(read):
    terms = "<p>Toimitus kestää 3 päivää.<p>Tuotteilla on 14 päivän palautusoikeus.".encode("latin-1")
    answer = web.Response(body=terms, content_type="text/html", charset="iso-8859-1")
    found = read({"/": "<a href=/ehdot>Toimitusehdot</a>", "/ehdot": answer})

    assert {"answer": "14 päivän"} in next(drafts.returns(found))["expect"]


def test_a_page_cannot_put_a_secret_into_a_scenario(read):
    page = PRODUCT.format("€5.00", "/cart/add", "Add to cart").replace("Kettle", "${PLUMBLINE_SECRET_SHOP}")
    common = {"target": "site", "source_owner": "Acme", "effective_from": "2027-01-01"}

    selection = asyncio.run(select(drafts.TASKS[0], read({"/": page}), common, runner=None))

    assert selection.scenario is None
    assert "secret" in selection.why_not.text
