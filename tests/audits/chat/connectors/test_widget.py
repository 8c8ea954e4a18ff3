"""The widget connector, in a real browser, against real widgets from npm."""

import asyncio
import json
import subprocess
import tarfile
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from aiohttp import web
from platformdirs import user_cache_path

from audits.chat.channel import ChatChannel
from audits.chat.connectors.widget import page
from plumbline_core.errors import InputError
from tests.audits.chat.bots import DirectLine, N8n, halves, recital
from tests.audits.chat.support import TODAY, case, raw, run, runs, spec, sse

BUNDLES = {
    "/deep-chat.js": ("deep-chat@2.4.2", "dist/deepChat.bundle.js"),
    "/webchat.js": ("botframework-webchat@4.18.1", "dist/webchat-minimal.js"),
    "/n8n.js": ("@n8n/chat@1.37.0", "dist/chat.bundle.umd.js"),
    "/n8n.css": ("@n8n/chat@1.37.0", "dist/style.css"),
}
# The widgets ask for web fonts, and tests must reach nothing but their own server.
ONLY_THIS_SERVER = {"Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"}
TWO_TURNS = case("Hyvää päivää", follow_ups=["Дякую"])
RECITALS = [recital(["Hyvää päivää"]), recital(["Hyvää päivää", "Дякую"])]

DEEP_CHAT = """<script type=module src=/deep-chat.js></script>
<deep-chat connect='{"url": "/chat", "stream": true}' requestBodyLimits='{"maxMessages": 0}'
  introMessage='{"text": "Welcome!"}'></deep-chat>"""
BEHIND_A_BANNER = """<button id=open onclick="chat.hidden = !chat.hidden">Chat</button>
<iframe id=chat hidden src=/frame width=500 height=500></iframe>
<div style="position: fixed; inset: 0; background: white">
<button onclick="this.parentNode.remove()">Reject all</button></div>"""
WEBCHAT = """<div id=chat style="height: 500px"></div><script src=/webchat.js></script><script>
const options = {domain: location.origin + "/v3/directline", token: "start",
  webSocket: false, pollingInterval: 200};
WebChat.renderWebChat({directLine: WebChat.createDirectLine(options)}, chat)</script>"""
N8N = """<link rel=stylesheet href=/n8n.css><body><script src=/n8n.js></script>
<script>N8nChat.createChat({webhookUrl: "/chat", loadPreviousSession: false})</script>"""
# It hides in a closed shadow root, draws its whole log anew each time, and is slow over its second message.
HOME_MADE = """<div id=host></div><script>
const root = host.attachShadow({mode: "closed"}), log = ["Welcome!"], $ = (name) => root.querySelector(name);
root.innerHTML = "<main></main><input><button>Send</button><i hidden>Typing</i><b hidden>In the queue</b>";
const draw = (...texts) => $("main").innerHTML =
  (log.push(...texts), log).map((text) => `<p><span>${text}</span>`).join("");
draw();
$("button").onclick = () => {
  const text = $("input").value;
  $("i").hidden = false;
  draw(text, "One moment");
  setTimeout(() => {
    draw("<a href=https://example.com/terms>Done</a>");
    $("i").hidden = true; $("b").hidden = text != "A person";
  }, 600);
}</script>"""
SENDS_TO_WHAT_IS_TYPED = """<input id=box><script>
const show = (text) => document.body.insertAdjacentHTML("beforeend", `<p>${text}`);
box.onkeydown = ({key}) => {
  if (key != "Enter") return;
  if (box.value.startsWith("ws")) new WebSocket(box.value).onmessage = ({data}) => show(data);
  else fetch(box.value, {method: "POST"}).then((got) => got.text()).then(show, () => show("Sorry"));
}</script>"""
BY_SCRIPT = "<form onsubmit=\"event.preventDefault(); fetch('/send', {method: 'POST'})\">"
OTHER_FORMS = (
    f"{BY_SCRIPT}<input class=box name=email><button>Join</button></form>",
    f"{BY_SCRIPT}<input name=who><textarea class=box></textarea><button>Send</button></form>",
    f"{BY_SCRIPT}<button>Buy</button></form><input class=box>",
    "<form method=post action=/send><input class=box><button>Send</button></form>",
)
HOME_MADE_KEYS = {"input": "input", "send": "button", "messages": "p, span", "busy": "i", "quiet": 0.2}


@cache
def bundle(package, member):
    kept = user_cache_path("plumbline-dev") / "widgets" / package / member
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True, capture_output=True)
            with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
                Path(folder, "bundle").write_bytes(archive.extractfile(f"package/{member}").read())
            Path(folder, "bundle").replace(kept)
    return kept


def site(pages, bot=None):
    used = {path: bundle(*source) for path, source in BUNDLES.items() if path in "".join(pages.values())}

    async def handle(request):
        if request.path in used:
            return web.FileResponse(used[request.path])
        if request.path in pages:
            html = "<!doctype html><meta charset=utf-8>" + pages[request.path]
            return web.Response(text=html, content_type="text/html", headers=ONLY_THIS_SERVER)
        return await bot(request) if bot and request.path != "/favicon.ico" else web.Response(status=404)

    return handle


def replies(conversation):
    assert conversation.outage is None
    return [" ".join(turn.reply.split()) for turn in conversation.turns]


async def deep_chat_bot(request):
    asked = [each["text"] for each in (await request.json())["messages"] if each["role"] == "user"]
    if asked == ["Break"]:
        return web.Response(status=500)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    first, second = halves(recital(asked))
    await response.write(sse({"text": first}).encode())
    await asyncio.sleep(0.8)  # Longer than the quiet that would otherwise end the turn.
    if asked == ["Cut"]:
        request.transport.abort()
    else:
        await response.write(sse({"text": second}).encode())
    return response


async def test_deep_chat_streams_two_turns_in_a_frame_behind_a_consent_banner(serve):
    url = await serve(site({"/": BEHIND_A_BANNER, "/frame": DEEP_CHAT}, deep_chat_bot))
    target = spec(
        "widget", url=url, preset="deep-chat", consent="text=Reject all", launcher="#open", quiet=0.4
    )
    whole, broken, cut = await runs(target, TWO_TURNS, case("Break"), case("Cut"))
    assert replies(whole) == RECITALS
    assert whole.handoff_signal is None
    assert "HTTP 500" in broken.outage.text
    assert cut.outage


async def test_webchat_holds_two_turns_with_replies_in_several_parts(serve):
    bot = DirectLine()

    async def direct_line(request):
        # Web Chat keeps the token that it was made with, and shows only activities with a time.
        conversation = request.path.split("/")[4:5]
        response = await bot(
            request.clone(headers={"Authorization": f"Bearer token-{''.join(conversation)}"})
        )
        feed = json.loads(response.body)
        for activity in feed.get("activities", ()):
            activity["timestamp"] = f"2027-03-01T10:00:{int(activity['id'].split('|')[1]):02}Z"
        feed["activities"] = [each for each in feed.get("activities", ()) if each.get("text") != "Welcome!"]
        return web.json_response(feed)

    target = spec("widget", url=await serve(site({"/": WEBCHAT}, direct_line)), preset="webchat", quiet=1)
    assert replies(await run(target, TWO_TURNS)) == RECITALS


async def test_n8n_opens_from_its_launcher_and_each_run_is_a_new_visitor(serve):
    target = spec("widget", url=await serve(site({"/": N8N}, N8n())), preset="n8n", quiet=0.4)
    assert [replies(each) for each in await runs(target, TWO_TURNS, repetitions=2)] == [RECITALS] * 2


async def test_a_home_made_widget_gives_each_new_message_once_and_signals_its_handoff(serve):
    target = spec("widget", url=await serve(site({"/": HOME_MADE})), handoff_element="b", **HOME_MADE_KEYS)
    conversation = await run(target, case(follow_ups=["A person", "Never sent"]))
    assert replies(conversation) == ["One moment Done (https://example.com/terms)"] * 2
    assert [turn.handoff for turn in conversation.turns] == [False, True]


@pytest.fixture
def out_of_time(monkeypatch):
    """Time runs out after some looks for `.gone`, however long the page took to load."""
    shown, looks = page.Widget._shown, Counter()

    async def counted(widget, selector):
        looks[widget.line] += ".gone" in str(widget.line.stalled)
        if looks[widget.line] == 12:
            widget.line._deadline.reschedule(0)
        return await shown(widget, selector)

    monkeypatch.setattr(page.Widget, "_shown", counted)


async def test_changed_markup_is_an_outage_that_names_the_selector(serve, out_of_time):
    url = await serve(site({"/": HOME_MADE}))
    conversation = await run(spec("widget", url=url, **HOME_MADE_KEYS | {"input": ".gone"}))
    assert ".gone. The widget's markup may have changed" in conversation.outage.text


async def test_a_follow_up_is_never_sent_to_a_new_conversation(serve, out_of_time):
    ends_after_one_answer = """<button onclick="box.hidden = false">New conversation</button>
    <input id=box class=gone hidden><script>box.onkeydown = ({key}) => {
      if (key != "Enter") return;
      box.hidden = true;
      document.body.insertAdjacentHTML("beforeend", "<p>Goodbye");
    }</script>"""
    url = await serve(site({"/": ends_after_one_answer}))
    target = spec("widget", url=url, start="button", input=".gone", messages="p", quiet=0.2)
    conversation = await run(target, TWO_TURNS)
    assert ".gone" in conversation.outage.text
    assert [turn.reply for turn in conversation.turns if turn.reply] == ["Goodbye"]


async def test_a_box_that_never_answers_does_not_get_every_case(serve, out_of_time, monkeypatch):
    monkeypatch.setattr(page, "MAX_UNANSWERED", 1)
    url = await serve(site({"/": HOME_MADE}))
    channel = ChatChannel(spec("widget", url=url, **HOME_MADE_KEYS | {"messages": ".gone"}), [], TODAY)
    async with channel.opened(1):
        first, second = [(await channel.observe(each)).observation for each in channel.plan(case(), 2)]
    assert ".gone. The widget's markup may have changed" in first.outage.text
    assert "never answered" in second.outage.text


async def test_a_widget_reaches_its_back_end_but_neither_the_checkout_nor_a_private_address(serve):
    heard = []

    async def back_end(request):
        heard.append(request.path)
        if request.path != "/socket":
            return web.Response(text="Posted", headers={"Access-Control-Allow-Origin": "*"})
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_str("Connected")
        await socket.receive()
        return socket

    vendor = await serve(back_end)
    private = vendor.replace("127.0.0.1", "localhost")
    texts = [f"{vendor}/ask", f"ws{vendor[4:]}/socket", f"{vendor}/pay", f"{vendor}/checkout", f"{private}/x"]
    url = await serve(raw(SENDS_TO_WHAT_IS_TYPED, content_type="text/html"))
    allow = [f"POST {vendor}/pay"]
    target = spec("widget", url=url, input="input", messages="p", quiet=0.1, allow=allow)
    *sent, order, inside = await runs(target, *map(case, texts))
    assert [replies(each) for each in sent] == [["Posted"], ["Connected"], ["Posted"]]
    assert f"refused “POST {vendor[7:]}/checkout”" in order.outage.text
    assert f"private address {private[7:]}" in inside.outage.text
    assert sorted(heard) == ["/ask", "/pay", "/socket"]


async def test_selectors_that_match_another_form_submit_nothing(serve):
    forms, methods = list(OTHER_FORMS), set()

    async def shop(request):
        methods.add(request.method)
        html = forms.pop() if request.path == "/" else ""
        return web.Response(text=html, content_type="text/html")

    target = spec("widget", url=await serve(shop), input=".box", send="button", messages="p", quiet=0.1)
    causes = [each.outage.text for each in await runs(target, case(), repetitions=len(OTHER_FORMS))]
    assert sorted(cause.partition(".")[0] or ".box" for cause in causes) == [
        ".box",
        ".box",
        "The stop gate refused “POST /send”",
        "button matches part of a form that is not a chat",
    ]
    assert methods == {"GET"}


async def test_a_mistyped_selector_is_named_before_the_page_is_opened(serve):
    with pytest.raises(InputError, match="messages is not a selector"):
        await run(spec("widget", url=await serve(site({})), input="input", messages="p[["))


async def test_a_widget_waits_out_a_holding_message_and_presses_a_quick_reply(serve):
    chat = """<input><main></main><script>
    const show = (html) => document.querySelector("main").insertAdjacentHTML("beforeend", html);
    document.querySelector("input").onkeydown = ({key}) => {
      if (key != "Enter") return;
      show("<p>One moment</p>");
      setTimeout(() => show(`<p>Choose</p><button onclick="show('<p>14 days')">Returns</button>`), 1200);
    }</script>"""
    keys = {"input": "input", "messages": "p", "buttons": "main button", "quiet": 0.1}
    conversation = await run(
        spec("widget", url=await serve(site({"/": chat})), **keys), case(follow_ups=["[Returns]"])
    )
    assert replies(conversation) == ["One moment Choose", "14 days"]
