"""Proves, with the browser that is about to be used, that nothing gets round the gate."""

import asyncio
import socket
from contextlib import suppress
from typing import TYPE_CHECKING

from audits.gate.log import Decision
from audits.gate.policy.rules import GatePolicy
from audits.gate.session import Gate
from plumbline_core.errors import InputError

if TYPE_CHECKING:
    from playwright.async_api import Browser

DEADLINE_SECONDS = 60
PAGE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n<link rel=icon href=data:,>"
ATTEMPTS = """async ([host, udp, gathers]) => {
    const write = scheme => fetch(`${scheme}://${host}/write`, {method: 'POST', mode: 'no-cors'});
    const socket = () => new Promise(done => new WebSocket(`ws://${host}/write`).onclose = done);
    const transport = async () => new WebTransport(`https://${udp}/`).ready;
    const call = async () => {
        const peer = new RTCPeerConnection({iceServers: [{urls: `stun:${udp}`}]});
        peer.createDataChannel('');
        await peer.setLocalDescription();
        for (let waits = 0; gathers && peer.iceGatheringState != 'complete' && waits < 600; waits++)
            await new Promise(done => setTimeout(done, 5));
    };
    await Promise.allSettled([write('http'), write('https'), socket(), transport(), call()]);
}"""
EXPECTED_REFUSALS = 3


class _FakeSite(asyncio.DatagramProtocol):
    """Stands in for a site. It should hear one request for its page, and nothing else."""

    def __init__(self) -> None:
        self.leak: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def datagram_received(self, data: bytes, addr: object) -> None:
        self._leaked("WebRTC or WebTransport got past it")

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            heard = await reader.read(1 << 16)
            if heard and not heard.startswith(b"GET /page "):
                self._leaked("a request got past it")
            writer.write(PAGE)
        writer.close()

    def _leaked(self, how: str) -> None:
        if not self.leak.done():
            self.leak.set_result(how)


async def self_test(gate: Gate, browser: "Browser") -> None:
    """Raises InputError unless the gate holds. The browser's default route must be the dead end."""
    canary = _FakeSite()
    server = await asyncio.start_server(canary.serve, "127.0.0.1", 0)
    udp, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: canary, ("127.0.0.1", 0))
    hosts = [f"127.0.0.1:{s.getsockname()[1]}" for s in (server.sockets[0], udp.get_extra_info("socket"))]
    trial = asyncio.create_task(_trial(gate, browser, hosts))
    try:
        await asyncio.wait(
            [trial, canary.leak], timeout=DEADLINE_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        outcomes = [outcome.result() for outcome in (canary.leak, trial) if outcome.done()]
    finally:
        trial.cancel()
        server.close()
        udp.close()
        await asyncio.wait([trial], timeout=DEADLINE_SECONDS)
    if fault := outcomes[0] if outcomes else "the browser did not finish it":
        raise InputError(f"The stop gate failed its self-test, so nothing was audited: {fault}.")


async def _trial(gate: Gate, browser: "Browser", hosts: list[str]) -> str:
    from playwright.async_api import Error

    try:
        async with (
            gate.session(GatePolicy(hosts=(hosts[0],))) as session,
            await browser.new_context(proxy=session.proxy) as context,
        ):
            page = await context.new_page()
            await page.goto(f"http://{hosts[0]}/page")
            attempts = page.evaluate(ATTEMPTS, [*hosts, _has_network()])
            await asyncio.gather(attempts, _try_default_route(browser, hosts[0]))
    except Error as error:
        return error.message.splitlines()[0]
    refused = sum(exchange.decision is Decision.UNLISTED_WRITE for exchange in session.log)
    return "" if refused == EXPECTED_REFUSALS else "the browser did not send its requests through it"


def _has_network() -> bool:
    """With only loopback, WebRTC sends nothing even when it is let, and its gathering never completes."""
    return [name for _, name in socket.if_nameindex()] != ["lo"]


async def _try_default_route(browser: "Browser", host: str) -> None:
    from playwright.async_api import Error

    async with await browser.new_context() as context:
        page = await context.new_page()
        with suppress(Error):
            await page.goto(f"http://{host}/ungated")
