"""Reads a policy from its web address."""

import asyncio
import logging
from collections.abc import Callable

import aiohttp
from django.utils.translation import gettext as _
from multidict import CIMultiDict
from yarl import URL

from audits.gate.policy.request import Request
from audits.gate.proxy.fetch import FETCH_SECONDS, MAX_REDIRECTS, USER_AGENT
from audits.gate.proxy.upstream import PrivateAddressError, Upstream
from groundtruth.documents.reader import MAX_BYTES, read_document
from plumbline_core.errors import InputError

logger = logging.getLogger(__name__)

HEADERS = {"User-Agent": USER_AGENT, "Accept": "text/html, */*;q=0.8", "Accept-Encoding": "gzip"}


def is_address(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def read_address(address: str, language: str = "", warn: Callable[[str], None] = logger.warning) -> str:
    url = _checked(address)
    try:
        content, media_type, charset = asyncio.run(_download(url))
    except InputError as error:
        raise InputError(f"{address}: {error}") from None
    except PrivateAddressError:
        raise InputError(f"{address}: " + _("It leads to a private address.")) from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        message = _("%(address)s did not answer (%(cause)s).")
        raise InputError(message % {"address": address, "cause": type(error).__name__}) from None
    return read_document(content, address, language, is_html="html" in media_type, charset=charset, warn=warn)


def _checked(address: str) -> URL:
    try:
        url = URL(address)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or url.user or url.password:
        raise InputError(_("Give an address that begins with https:// and holds no password."))
    return url


async def _download(url: URL) -> tuple[bytes, str, str | None]:
    """Only the host that the operator named may be a private one."""
    named = Request("GET", url, CIMultiDict()).place.host
    upstream = Upstream(lambda host: host == named, None)
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            for _hop in range(MAX_REDIRECTS):
                async with await upstream.send(
                    Request("GET", url, CIMultiDict(HEADERS), own=True)
                ) as response:
                    if response.status == 200:
                        return await _body(response), response.content_type, response.charset
                    if response.status // 100 != 3 or "Location" not in response.headers:
                        break
                    url = _checked(str(url.join(URL(response.headers["Location"]))))
    finally:
        await upstream.close()
    raise InputError(_("The site answered with HTTP %(status)d.") % {"status": response.status})


async def _body(response: aiohttp.ClientResponse) -> bytes:
    try:
        return await response.content.readexactly(MAX_BYTES + 1)
    except asyncio.IncompleteReadError as short:
        return short.partial
