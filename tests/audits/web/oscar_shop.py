"""A stock django-oscar shop with two products. It runs in its own environment: `oscar_shop.py DATABASE`.

It prints its port. It adds views that list and delete its orders, and keeps its pages off the internet.
"""

import sys
from decimal import Decimal
from pathlib import Path

import django
import oscar
from django.conf import settings
from oscar import defaults

settings.configure(
    **{name: value for name, value in vars(defaults).items() if name.startswith("OSCAR_")}
    | {"OSCAR_ALLOW_ANON_CHECKOUT": True, "OSCAR_DEFAULT_CURRENCY": "EUR"},
    SECRET_KEY="for tests only",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    SITE_ID=1,
    LANGUAGE_CODE="en-gb",
    LOGGING={"version": 1, "loggers": {"django.server": {"level": "ERROR"}}},
    STATIC_URL="/static/",
    MEDIA_URL="/media/",
    MEDIA_ROOT=Path(sys.argv[1]).parent,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": sys.argv[1]}},
    INSTALLED_APPS=[*oscar.INSTALLED_APPS, "sorl.thumbnail"],
    # Tables are made straight from the models, which is many times faster than migrating.
    MIGRATION_MODULES=type(
        "NoMigrations", (dict,), {"__contains__": lambda *_: True, "__missing__": lambda *_: None}
    )(),
    EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend",
    HAYSTACK_CONNECTIONS={
        "default": {"ENGINE": "haystack.backends.whoosh_backend.WhooshEngine", "PATH": f"{sys.argv[1]}.index"}
    },
    MIDDLEWARE=[
        f"{__name__}.only_this_server",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "oscar.apps.basket.middleware.BasketMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                    "oscar.apps.search.context_processors.search_form",
                    "oscar.apps.checkout.context_processors.checkout",
                    "oscar.core.context_processors.metadata",
                ]
            },
        }
    ],
)
urlpatterns = []


def only_this_server(respond):
    """Oscar's pages ask a CDN for jQuery before they fall back on their own copy."""

    def add_policy(request):
        response = respond(request)
        response["Content-Security-Policy"] = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:"
        return response

    return add_policy


def create(model, **fields):
    from django.apps import apps

    return apps.get_model(model).objects.create(**fields)


def stock():
    from django.core.management import call_command

    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    create("address.Country", iso_3166_1_a2="FI", printable_name="Finland", is_shipping_country=True)
    kind = create("catalogue.ProductClass", name="Goods", track_stock=False)
    partner = create("partner.Partner", name="Warehouse")
    for title, price in (("Kettle", "49.90"), ("Mug", "14.50")):
        product = create("catalogue.Product", title=title, product_class=kind)
        create(
            "partner.StockRecord", product=product, partner=partner, partner_sku=title, price=Decimal(price)
        )
    call_command("update_index", "catalogue", verbosity=0, skip_checks=True)


def route():
    from django.apps import apps
    from django.http import JsonResponse
    from django.urls import include, path
    from django.views.decorators.csrf import csrf_exempt
    from oscar.apps.checkout.forms import GatewayForm

    # Without scripts, the browser would ask even a guest for a password.
    GatewayForm.use_required_attribute = False
    orders = apps.get_model("order.Order").objects
    urlpatterns.extend(
        [
            path("backend/orders", lambda _: JsonResponse({"orders": list(orders.values("guest_email"))})),
            path("backend/reset", csrf_exempt(lambda _: JsonResponse({"gone": orders.all().delete()[0]}))),
            path("i18n/", include("django.conf.urls.i18n")),
            path("", include(apps.get_app_config("oscar").urls[0])),
        ]
    )


def serve():
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(StaticFilesHandler(get_wsgi_application()))
    print(server.server_port, flush=True)
    server.serve_forever()


if __name__ == "__main__":
    django.setup()
    stock()
    route()
    serve()
