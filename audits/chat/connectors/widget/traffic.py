"""What a widget's page sends, which tells of faults that the widget would show as chat, or not at all."""

from urllib.parse import urlsplit

from playwright.async_api import Page, Request, Response

from audits.chat.reply import Outage, cut_off
from audits.chat.transport.client import Refused, refusal, unreachable
from audits.gate.log import Decision, Exchange
from audits.gate.policy.analytics import is_analytics
from audits.gate.policy.origin import Control
from audits.gate.proxy.relay import GATE_HEADER
from audits.gate.session import GateSession
from plumbline_core.messages import Message, say
from plumbline_core.secrets.spellings import Spellings


class WidgetTraffic:
    def __init__(self, page: Page, gate: GateSession) -> None:
        self._gate = gate
        self.expect("")
        page.on("request", self._sent)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)

    def expect(self, text: str) -> None:
        """Starts a turn with these words of the customer's."""
        self._spellings = Spellings(text) if text else None
        self._gate.origin.use(Control(kind="field", typed=text))
        self._refused_earlier = self.refusals()
        self._failure: Outage | None = None
        self.pending: set[Request] = set()  # Those that carry the words.

    def refusals(self) -> list[Message]:
        """The requests that the gate refused, each with its remedy."""
        wanted = (one for one in self._gate.log if not one.decision.forwards and not is_analytics(one))
        return list(filter(None, map(_remedy, wanted)))

    def check(self) -> None:
        """An answer that the gate may have spoilt is not graded."""
        if self._spellings and (new := [one for one in self.refusals() if one not in self._refused_earlier]):
            raise Outage(new[0])
        if self._failure:
            raise self._failure

    def fault_in(self, response: Response) -> Refused | None:
        if GATE_HEADER in response.headers:
            failures = (one.detail for one in reversed(self._gate.log) if one.detail)
            return unreachable(next(failures, response.headers[GATE_HEADER]))
        if response.status >= 400:
            return refusal(response.status, headers=response.headers)
        return None

    def _sent(self, request: Request) -> None:
        body = (request.post_data_buffer or b"").decode(errors="replace")
        if request.resource_type in ("fetch", "xhr") and self._spellings and self._spellings.found_in(body):
            self.pending.add(request)

    def _answered(self, response: Response) -> None:
        if response.request in self.pending:
            self._failure = self.fault_in(response) or self._failure

    def _ended(self, request: Request) -> None:
        # Widgets abort a stream themselves once they have read its end mark.
        if request in self.pending and request.failure not in (None, "net::ERR_ABORTED"):
            self._failure = self._failure or cut_off()
        self.pending.discard(request)


def _remedy(exchange: Exchange) -> Message | None:
    if exchange.decision is Decision.PRIVATE_ADDRESS:
        return say(
            "The stop gate refused the private address {host}. If the chat needs it, add it to the hosts of "
            "the target's authorization.",
            host=urlsplit(exchange.url).netloc,
        )
    if exchange.allow_line:
        return say(
            "The stop gate refused “{line}”. If the chat needs it, and it orders or changes nothing, "
            "add that line to the target's allow list.",
            line=exchange.allow_line,
        )
    return None
