"""Recognises an address that changes something although it is fetched by GET."""

import re
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from audits.gate.policy.control_names import is_undoing_verb, meaning_of
from audits.gate.policy.url_words import joined, segments_of, vocabulary, words_of
from groundtruth.schemas.request_rule import Place

MAX_COMMAND_WORDS = 4  # A longer name is a headline.

# These are commands in either order: "clear-cart" and "cart/clear".
PHRASES = (
    vocabulary("place submit finalise finalize", "order orders checkout")
    | vocabulary("create", "order")
    | vocabulary("buy", "now")
    | vocabulary("clear empty", "cart basket bag")
    | vocabulary("close activate", "account")
    | vocabulary("lähetä peru", "tilaus varaus")
    | vocabulary("slutför", "köp kassa")
    | vocabulary("töm", "varukorg kundvagn")
)
COMMANDS = PHRASES | vocabulary("""
    delete remove destroy purge cancel confirm approve reject decline revoke deactivate terminate reorder
    unsubscribe unsub opt-out log-out log-off sign-out mylogout complete-order save-order
    free-order confirmation-token unlock-token
    poista peruuta vahvista hyväksy hylkää lopeta irtisano tyhjennä mitätöi kirjaudu-ulos uloskirjautuminen
    peru-uutiskirje sulje-tili
    radera ta-bort avbryt avboka avbeställ avbeställa annullera makulera bekräfta godkänn avregistrera
    avprenumerera avanmäl avsluta säg-upp logga-ut
    видалити вилучити скасувати відмінити підтвердити відхилити відписатися відписатись відписка
    очистити вийти
    vydalyty vidaliti udalit vyluchyty skasuvaty skasuvati vidminyty vidminiti otmenit pidtverdyty pidtverditi
    vidpysatysia vidpysatysya vidpysatys vidpisatisya ochystyty ochistiti vyity viyti
""")
# These also name pages and places, so they count only when told what to act on: "orders/7/refund".
VERBS = vocabulary("""
    accept activate capture del disable disconnect pause pay refund renew resume skip suspend unlink verify
    verify-email void peru maksa ångra betala оплатити
""")
OBJECTS = vocabulary("account address all booking card cart email item order payment subscription user")
# Words that mark a page about an action.
READING = vocabulary("""
    how why policy policies terms faq faqs help guide guides blog blogs news article articles docs wiki
    ohje ohjeet ukk ehdot miten näin blogi hjälp villkor hur blogg
    допомога довідка як умови блог dopomoha dovidka yak umovy
""")
# Sections whose pages have titles, such as "help/cancel-an-order" or "products/remove-it-spray".
TITLED = READING | vocabulary("""
    product products product-category catalogue catalog category collections pages
    tuote tuotteet tuoteryhmä asiakaspalvelu produkt produkter kategori kundservice tovar katalog каталог
""")
# Parameters whose value chooses what the server does. Others, such as a search, may hold any word.
ACTION_PARAMETERS = vocabulary(
    "a act action cmd command controller dispatch do event func method mode op operation r route task "
    "wc-ajax toiminto åtgärd дія"
)
# In a body, most of those names have other uses: "method" is how to pay.
ACTION_FIELDS = frozenset({"action", "_action", "intent", "op", "operationName", "step"})
VIEW_PARAMETER = re.compile(r"(utm|attribute|filter)[_.].*|_.*|.*clid|variant|page|lang|ref|sort.*|srsltid")
# WordPress, Magento and Moodle sign a link only when it changes something.
LINK_SIGNATURES = frozenset({"_wpnonce", "form_key", "sesskey"})
# PrestaShop's payment modules make the order here, whatever the method.
PAYMENT_MODULE = re.compile(r"/module/[^/]+/validation/?$")
STATIC_FILE = re.compile(
    r"/(static|assets|locales?|i18n)/([^/]+/){0,15}[^/]+\.(json|html)$"
    r"|\.(avif|css|gif|ico|jpe?g|m?js|map|mp[34]|otf|pdf|png|svg|ttf|wasm|web[mp]|woff2?)(;[^/]{0,200})?$",
    re.IGNORECASE,
)
NO_STATIC_FILE = re.compile(r"\.php|^(/[\w-]{2,5})?/cart/\w+\.js$", re.IGNORECASE)  # The latter is Shopify's.
RECORD = re.compile(r"(?!v\d+$)\D*\d")


def is_dangerous(place: Place, *, page_load: bool) -> bool:
    if any(_commands(*field) for field in place.query) or is_payment_module(place):
        return True
    path = unquote(unquote(place.path))
    if STATIC_FILE.search(path) and not NO_STATIC_FILE.search(path):
        return False
    segments, parameters = segments_of(place.path), [name for name, _ in place.query]
    is_signed = page_load and not LINK_SIGNATURES.isdisjoint([*segments, *parameters])
    return is_signed or _names_a_command(segments, parameters) or _acts_on_a_record(segments, parameters)


@lru_cache(maxsize=20_000)  # Each step reads the page's links again.
def link_acts(name: str, url: str, language: str) -> bool:
    """Whether a link may change something, by its name. Most addresses that do so name a record."""
    meaning = meaning_of(name, language)
    if meaning not in ("commit", "undo", "unknown"):
        return False
    parts = urlsplit(url)
    segments = segments_of(parts.path)
    if meaning == "unknown":  # As in "/o/7/x", but not in "/p/7/steel-kettle".
        return (
            len(segments) > 2
            and segments[-2].isdecimal()
            and segments[-1].isalpha()
            and TITLED.isdisjoint(segments)
        )
    if not TITLED.isdisjoint(map(joined, segments[:-1])):
        return False
    return meaning == "commit" or any(map(str.isdigit, parts.path + parts.query))


def is_payment_module(place: Place) -> bool:
    return bool(PAYMENT_MODULE.search(place.path)) or ("controller", "validation") in place.query


def action_fields(place: Place) -> dict[str, str]:
    """The parameters that say what is to be done, with `*` for a value that only says to what."""
    named = {name for name, value in place.query if _is_action(name) or _commands(name, value)}
    found: dict[str, str] = {}
    for name, value in (*place.query, *place.fields):
        if name in named or name in ACTION_FIELDS:
            chooses = name in ACTION_FIELDS or _is_action(name)
            found[name] = value if chooses and found.get(name, value) == value else "*"
    return found


def _is_action(name: str) -> bool:
    return joined(name) in ACTION_PARAMETERS


def _commands(name: str, value: str) -> bool:
    if _is_action(name):
        return value == "del" or any(_holds_a_command(words_of(part)) for part in value.split("/"))
    # "cancel_url=https://…" tells a payment page where to return to.
    return (name == "del" or _is_command(name)) and "/" not in value and value.lower() not in ("false", "no")


def _names_a_command(segments: list[str], parameters: list[str]) -> bool:
    worded = [segment for segment in segments if words_of(segment)]
    names_a_record = any(map(str.isdigit, segments[-2:])) or not all(
        map(VIEW_PARAMETER.fullmatch, parameters)
    )
    in_titled_section = not TITLED.isdisjoint(map(joined, worded[:-1]))
    if in_titled_section and len(words_of(worded[-1])) > 1 and not names_a_record:
        worded.pop()
    return any(map(_is_command, worded))


def _acts_on_a_record(segments: list[str], parameters: list[str]) -> bool:
    if "token" in parameters and not VERBS.isdisjoint(map(joined, segments[-1:])):
        return True
    return any(
        joined(verb + " " + thing) in PHRASES
        or (RECORD.match(thing) and (joined(verb) in VERBS or is_undoing_verb(verb)))
        for thing, verb in pairwise(segments)
    )


def _is_command(name: str) -> bool:
    words = words_of(name)
    if len(words) > MAX_COMMAND_WORDS:
        return False
    if "-" in name and OBJECTS.isdisjoint(words):
        # In the middle of a title, as in "noise-cancel-headphones", a verb describes.
        ends = (words[:1], words[:2], words[-2:], words[-1:])
        return READING.isdisjoint(words) and any(_holds_a_command(["".join(end)]) for end in ends)
    return _holds_a_command(words)


def _holds_a_command(words: list[str]) -> bool:
    pairs = map("".join, pairwise(words))
    # Servers that ignore case invite spellings such as "deleteaccount".
    stems = (word.removesuffix(noun) for word in words for noun in OBJECTS if word.endswith(noun))
    return READING.isdisjoint(words) and not COMMANDS.isdisjoint([*words, *pairs, *stems])
