"""What the gate saw and decided. Nothing here is redacted."""

from collections.abc import Mapping
from enum import StrEnum

from plumbline_core.frozen import Frozen


class Decision(StrEnum):
    PASSED = "passed"
    ALLOWED_WRITE = "allowed_write"
    STOPPED = "stopped"
    FORBIDDEN = "forbidden"
    UNLISTED_WRITE = "unlisted_write"
    DANGEROUS_GET = "dangerous_get"
    UNREADABLE = "unreadable"  # Its body could hide something that is stopped or forbidden.
    SPECULATIVE = "speculative"  # A prefetch or preflight that was not sent. Nobody asked for it.
    TRACKER = "tracker"  # A write that the platform's recipe knows to be needless. It was not sent.
    UNCOVERED_HOST = "uncovered_host"
    PRIVATE_ADDRESS = "private_address"
    BAD_CERTIFICATE = "bad_certificate"
    UPSTREAM_FAILURE = "upstream_failure"  # The site may have received it.

    @property
    def forwards(self) -> bool:
        return self in (Decision.PASSED, Decision.ALLOWED_WRITE)


class Payload(Frozen):
    content_type: str
    text: str
    truncated: bool = False
    fields: tuple[tuple[str, str], ...] = ()  # Of a form, or the top level of a JSON object.


class Exchange(Frozen):
    at: float  # Seconds since the session opened.
    method: str
    url: str
    kind: (
        str  # Sec-Fetch-Dest ("document", "image"…), or "fetch", "websocket", "prefetch", "preflight", "own".
    )
    first_party: bool
    decision: Decision
    write: bool = False
    rule: str | None = None  # The rule that stopped or forbade it.
    allow_line: str | None = None  # The line that `allow` lacks.
    may_commit: bool = False  # Its step or control suggests the commit, but it met no stop line.
    detail: str = ""  # The network's or TLS library's own words for a failure.
    payload: Payload | None = None
    request_headers: dict[str, str] = {}  # Only those that say what to do, or that a rule names.
    status: int | None = None  # The site's, never the gate's.
    headers: dict[str, str] = {}  # The response's KEPT_HEADERS.

    @property
    def challenged(self) -> bool:
        return is_challenge(self.headers)


CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "x-dd-b")
KEPT_HEADERS = (
    *CHALLENGE_HEADERS,
    "content-disposition",
    "content-type",
    "location",
    "retry-after",
    "server",
    "www-authenticate",
    "x-datadome",
    "x-robots-tag",
)


def is_challenge(headers: Mapping[str, str]) -> bool:
    return any(name in headers for name in CHALLENGE_HEADERS)
