"""Starts the django-oscar shop of `oscar_shop.py`, and scripts its guest checkout."""

import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

from tests.audits.web.environments import python_with
from tests.audits.web.support import click, fill

REQUIREMENTS = (
    "django-oscar==4.2.1",
    "django==5.2.20",
    "django-haystack==3.4.0",
    "django-treebeard==7.0.3",
    "sorl-thumbnail==12.11.0",
    "whoosh==2.7.4",
)
CHECKOUT = [
    {"click": {"role": "button", "name": "Add to basket", "within": "Kettle"}},
    click("Checkout now", "link"),
    fill("My email address is", "guest@example.com"),
    {"check": {"label": "I am a new customer and want to checkout as a guest"}},
    click("Continue"),
    fill("First name", "Test"),
    fill("Last name", "Customer"),
    fill("First line of address", "Example Street 1"),
    fill("City", "Helsinki"),
    fill("Post/Zip-code", "00100"),
    click("Continue"),
    click("Continue", "link"),
    click("Place order"),
]
UP_TO_THE_GATE = {
    "start": "/catalogue/",
    "steps": CHECKOUT,
    "allow": ["POST /basket/add/*", "POST /checkout/", "POST /checkout/shipping-address/"],
    "stop_before": ["POST /checkout/preview/"],
    "expect": [
        {"reached_gate": True},
        {"text": "Order total 49,90 €"},
        {"request": {"match": "POST /checkout/preview/", "payload": {"action": "place_order"}}},
    ],
}


def oscar_python():
    return python_with("oscar", *REQUIREMENTS)


@contextmanager
def oscar_shop(folder):
    database = folder / "shop.sqlite3"
    command = [oscar_python(), "-Wignore", Path(__file__).with_name("oscar_shop.py"), database]

    def orders():
        with closing(sqlite3.connect(database)) as connection:
            return connection.execute("SELECT guest_email, total_incl_tax FROM order_order").fetchall()

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{int(server.stdout.readline())}/", orders=orders)
        finally:
            server.kill()
