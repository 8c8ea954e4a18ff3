"""Finding a chat on a page, through the command and the admin's form."""

from contextlib import AsyncExitStack

import pytest
import yaml

from audits.chat.connectors.widget.browser import start_browser
from audits.chat.connectors.widget.discovery import exchange, opening
from audits.models import Target
from audits.services import widget_discovery
from groundtruth.models import Client
from tests.audits.admin.conftest import as_user  # noqa: F401
from tests.audits.admin.pages import select, url
from tests.audits.admin.users import operator
from tests.audits.web.conftest import site  # noqa: F401

DECOYS = """<form action=/search><input name=q placeholder="Ask or search"></form>
<form method=post action=/join><input name=email placeholder="Get our messages"><button>Join</button></form>
<textarea placeholder="Gift message" onkeydown="fetch('/gift', {method: 'POST'})"></textarea>
<button style="position: fixed; right: 0; bottom: 90px" onclick="fetch('/go', {method: 'POST'})">
Buy now</button>"""
BANNER = """<div style="position: fixed; inset: 0; background: white">We use cookies.
<button onclick="fetch('/all', {method: 'POST'})">Accept all</button>
<button onclick="this.parentNode.remove()">Reject all</button></div>"""
NAMELESS_LAUNCHER = """<button style="position: fixed; right: 9px; bottom: 9px; width: 50px; height: 50px"
  onclick="box.hidden = !box.hidden"></button>
<iframe id=box hidden src=/frame style="position: fixed; right: 70px; bottom: 9px; height: 400px"></iframe>"""
# It hides in a closed shadow root behind a welcome screen, ignores Enter, and draws its whole log anew.
CHAT = """<div id=host></div><script>
const root = host.attachShadow({mode: "closed"}), $ = (name) => root.querySelector(name);
root.innerHTML = `<button class=wide>Start a conversation</button><section hidden><div role=log></div>
  <i class=thinking hidden>The agent is writing to you</i><textarea></textarea>
  <button class=go>Send</button></section>`;
const log = [];
const draw = (side, html) => $("div").innerHTML = (log.push(`<div class="row ${side}">
  <div class=time>12:0${log.length}</div><div class=body>${html}</div></div>`), log).join("");
$(".wide").onclick = () => {
  $(".wide").hidden = true; $("section").hidden = false; draw("theirs", "Welcome to our little shop!");
};
$(".go").onclick = () => {
  draw("mine", $("textarea").value); $("textarea").value = ""; $("i").hidden = false;
  const answer = "<p>I can help with these:<ul><li>returns</ul>";
  setTimeout(() => { $("i").hidden = true; draw("theirs", answer) }, 700);
}</script>"""


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(exchange, "QUIET_SECONDS", 0.2)
    monkeypatch.setattr(exchange, "ECHO_SECONDS", 0.3)
    monkeypatch.setattr(widget_discovery, "UNKNOWN_SELECTORS", {"input": "a", "messages": "a", "quiet": 0.3})
    monkeypatch.setattr(opening, "APPEARING_SECONDS", 1.5)


def test_the_command_finds_a_hidden_chat_and_touches_nothing_else(ops, site):  # noqa: F811
    site.pages |= {"/": DECOYS + NAMELESS_LAUNCHER + BANNER, "/frame": CHAT}
    out = ops.folder / "chat.yaml"

    done = ops.must("discover", site.url, "--widget", "--authorized-by", "Acme Oy", "--out", out)

    said = [line.split(maxsplit=1)[1:] for line in done.output.splitlines() if line.startswith("Agent")]
    assert [words for [words] in filter(None, said)] == ["I can help with these:", "returns"]
    [target] = yaml.safe_load(out.read_text())["targets"]
    assert {"launcher", "start", "send"} <= set(target) and target["busy"] == ".thinking"
    assert "Reject all" in target["consent"]
    assert site.writes == []
    ops.must("load", out)


def test_the_form_says_that_a_page_has_no_chat_and_saves_only_what_is_confirmed(as_user, site):  # noqa: F811
    site.pages |= {
        "/": DECOYS,
        "/help": f"{CHAT}<script>$('.wide').click(); document.title = 'Chat'</script>",
    }
    browser, client = as_user(operator()), Client.objects.create(slug="acme", name="Acme Oy")
    address = url("audits_target_add_chat") + "?kind=widget"
    fields = {"client": client.pk, "name": "Chat", "environment": "production", "message": "Hi there"}

    page = browser.post(address, fields | {"url": site.url, "find": ""})
    assert "No chat was found" in select(page, "#answer.bad")[0].text()
    assert site.writes == []

    fields["url"] = site.url.rstrip("/") + "/help"
    assert select(browser.post(address, fields | {"save": ""}), ".errorlist")
    page = browser.post(address, fields | {"find": ""})
    assert "I can help" in select(page, "#answer.good")[0].text()
    assert not Target.objects.exists()
    found = {
        box.attributes["name"]: box.attributes.get("value") or "" for box in select(page, "details input")
    }
    browser.post(address, fields | found | {"save": ""})
    assert Target.objects.get().spec.busy == ".thinking"


OVER = "<div style='position: fixed; top: 0'>"
PRESSED = {
    "<div>By continuing you consent to the terms. <button>Accept offer</button></div>": [],
    f"{OVER}By continuing you consent to the terms. <button>Accept offer</button></div>": [],
    f"<p>Cookie policy</p>{OVER}A special price. <button>Accept</button></div>": [],
    "<div>A box of cookies every month. <button>Accept</button></div>": [],
    f"{OVER}We use cookies. <button>Accept and pay</button></div>": [],
    f"{OVER}We use cookies. <button>Reject and subscribe</button></div>": [],
    f"{OVER}Ми використовуємо кукі. <button>Прийняти та оплатити</button></div>": [],
    f"{OVER}We use cookies. <button>OK</button></div>": ["OK"],
    f"{OVER}We use cookies. <button>Accept all</button></div>": ["Accept all"],
    "<dialog open>Käytämme evästeitä. <button>Hyväksy</button></dialog>": ["Hyväksy"],
    f"{OVER}<button>Start subscription</button></div>": [],
    f"{OVER}<button>Start</button></div>": [],
    "<div class=chat><button>Start free trial</button></div>": [],
    "<div class=chat><button>Start</button></div>": ["Start"],
    f"{OVER}<button>Start a conversation</button></div>": ["Start a conversation"],
}


async def test_only_a_cookie_notice_is_answered_and_only_a_chat_is_started():
    listen = "<script>onclick = ({target}) => pressed.push(target.innerText); pressed = []</script>"
    pressed = {}
    async with AsyncExitStack() as resources:
        browser, _ = await start_browser(resources)
        page = await browser.new_page()
        for html in PRESSED:
            await page.set_content(html + listen)
            visit = opening.Opening(page, accepts_cookies=True)
            await visit._answer_banner()
            await visit._press("starters", set())
            pressed[html] = await page.evaluate("pressed")
    assert pressed == PRESSED


def test_a_found_selector_that_names_a_secret_is_refused(ops, site):  # noqa: F811
    banner = BANNER.replace("Reject all", "Reject ${PLUMBLINE_SECRET_BOT}")
    site.pages["/"] = f"{CHAT}<script>$('.wide').click(); document.title = 'Chat'</script>{banner}"
    out = ops.folder / "chat.yaml"

    done = ops.run("discover", site.url, "--widget", "--authorized-by", "Acme Oy", "--out", out)

    assert done.code == 2 and "names one of Plumbline's secrets" in done.output
    assert not out.exists()
