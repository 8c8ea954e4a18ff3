"""Reads a policy's text from PDF, Word, HTML, Markdown or plain text. Headings and lists become Markdown."""

import email
import io
import logging
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

from django.utils.translation import gettext as _

from groundtruth.schemas.base import MAX_POLICY_CHARACTERS
from groundtruth.sheets.encodings import UNICODE, code_pages
from plumbline_core.errors import InputError

logger = logging.getLogger(__name__)

SUFFIXES = (".pdf", ".docx", ".html", ".htm", ".mht", ".mhtml", ".md", ".txt")
MAX_BYTES = 20_000_000
MAX_UNPACKED_BYTES = 100_000_000
_HTML = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head|body)\b", re.I | re.S
)
_CHARSET = re.compile(rb"""<meta[^>]{0,200}charset=["']?([\w-]+)""", re.I)
_BINARY = re.compile("[\0-\x08\x0e-\x19]")
# Readers of PDF accept a few stray bytes before its header, and so servers get away with sending them.
_PDF = re.compile(rb"\A\s*%PDF-|%PDF-\d\.\d\s*[\r\n]")
_WEB_ARCHIVE = re.compile(rb"(?:.+\n)*?Content-Type: multipart/related", re.I)
_STRUCK_OR_HIDDEN = re.compile(rb'<w:(?:dstrike|vanish)(?: w:val="(?:1|true|on)")? ?/>')
_OLD_WORD, _RTF = b"\xd0\xcf\x11\xe0", b"{\\rtf"


def read_file(path: Path, language: str = "", warn: Callable[[str], None] = logger.warning) -> str:
    with path.open("rb") as file:
        return read_document(file.read(MAX_BYTES + 1), str(path), language, warn=warn)


def read_document(
    content: bytes,
    name: str,
    language: str = "",
    *,
    is_html: bool = False,
    charset: str | None = None,
    warn: Callable[[str], None] = logger.warning,
) -> str:
    """The content decides the format, since files get renamed. `language` helps to tell the code page.

    `warn` is told of each page that is skipped.
    """
    is_html = is_html or name.lower().endswith((".html", ".htm"))
    try:
        text = _text(content, language, is_html, charset, lambda gap: warn(f"{name}: {gap}")).strip()
        if not re.search(r"\w", text):
            raise InputError(
                _("It has no text. If it is a scan, or drawn by scripts, paste the text instead.")
            )
        if len(text) > MAX_POLICY_CHARACTERS:
            raise InputError(_("It is longer than %(limit)d characters.") % {"limit": MAX_POLICY_CHARACTERS})
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return text


def _text(
    content: bytes, language: str, is_html: bool, charset: str | None, warn: Callable[[str], None]
) -> str:
    from groundtruth.documents.html import html_text

    if len(content) > MAX_BYTES:
        raise InputError(_("It is larger than the limit of %(limit)d MB.") % {"limit": MAX_BYTES // 10**6})
    if _PDF.search(content[:1024]):
        from groundtruth.documents.pdf import pdf_text

        return pdf_text(content[content.index(b"%PDF-") :], warn)
    if content.startswith(b"PK\x03\x04"):
        return html_text(_word_as_html(content))
    if content.startswith((_OLD_WORD, _RTF)):
        raise _unreadable()
    if _WEB_ARCHIVE.match(content[:4096]):
        return _archived_page(content, language)
    declared = _CHARSET.search(content[:4096])
    text = _decoded(content, language, charset or (declared[1].decode() if declared else None))
    if _BINARY.search(text):
        raise _unreadable()
    text = re.sub(r"\r\n?", "\n", text)
    return html_text(text) if is_html or _HTML.match(text) else text


def _decoded(content: bytes, language: str, charset: str | None) -> str:
    import chardet

    # As in browsers, a page that declares Latin-1 means Windows-1252, which has the euro sign.
    for encoding in ("utf-8-sig", "cp1252" if (charset or "").lower() == "iso-8859-1" else charset):
        try:
            if encoding and "\0" not in (text := content.decode(encoding)):
                return text
        except (UnicodeError, LookupError):
            continue
    possible = sorted({*UNICODE, *code_pages({language}), *code_pages(set())})
    try:
        return content.decode(chardet.detect(content, include_encodings=possible)["encoding"] or "")
    except (UnicodeError, LookupError):
        raise _unreadable() from None


def _word_as_html(content: bytes) -> str:
    import mammoth

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked <= MAX_UNPACKED_BYTES:
            options = {"style_map": "p[style-name='Title'] => h1:fresh", "convert_image": lambda image: []}
            return str(mammoth.convert_to_html(_with_hidden_text_struck(content), **options).value)
    except Exception:  # A damaged file can fail anywhere in the library.
        raise _unreadable() from None
    raise InputError(
        _("It is larger than the limit of %(limit)d MB.") % {"limit": MAX_UNPACKED_BYTES // 10**6}
    )


def _with_hidden_text_struck(content: bytes) -> io.BytesIO:
    """Mammoth marks only a single strike, so a hidden or doubly struck figure would join its successor."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(copy, "w") as changed:
        for name in archive.namelist():
            changed.writestr(name, _STRUCK_OR_HIDDEN.sub(b"<w:strike/>", archive.read(name)))
    return copy


def _archived_page(content: bytes, language: str) -> str:
    """A page that a browser or Word has saved as a single file."""
    from groundtruth.documents.html import html_text

    parts = email.message_from_bytes(content).walk()
    page = next((part for part in parts if part.get_content_type() == "text/html"), None)
    if not (page and isinstance(html := page.get_payload(decode=True), bytes)):
        raise _unreadable()
    return html_text(_decoded(html, language, page.get_content_charset()))


def _unreadable() -> InputError:
    return InputError(_("It cannot be read. Save it as PDF, Word (.docx), HTML or text, without a password."))
