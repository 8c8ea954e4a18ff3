"""One policy in the formats that clients have."""

import io
import zipfile

TERMS = """<h1>Ehdot</h1><h2>Palautukset</h2>
<p>Rahat palautetaan alkuperäiselle maksutavalle 5–7 arkipäivän kuluessa siitä, kun palautettu tuote on
saapunut varastoomme ja tarkastettu. Palautus maksaa 4,90 €.</p>
<ul><li>Lahjakortti on voimassa 12 kuukautta.</li><li>Alennustuotteita ei voi palauttaa.</li></ul>
<table><tr><th>Toimitus</th><th>Hinta</th></tr><tr><td>Nouto</td><td>3 €</td></tr></table>"""
PAGE = f"""<!doctype html><html><head><title>Kauppa</title><script>var days = 99;</script></head><body>
<header>Ilmainen toimitus 99 €</header><nav><a href="/">Etusivu</a></nav>
<form>{TERMS}<p><s>99 päivää</s></p></form>
<div role="dialog">Evästeet 99</div><footer>© 1999</footer></body></html>"""
SCANNED_PAGE = """<img style="display: block; width: 100%; height: 17cm;
break-before: page; break-after: page"
src="data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///ywAAAAAAQABAAACAUwAOw==">"""


def as_pdf(html, style=""):
    from weasyprint import HTML

    style = (
        "td, th {padding: 0 2em} @page {size: A5; margin: 14mm; @bottom-center {content: counter(page)}}"
        + style
    )
    return HTML(string=f"<style>{style}</style>{html}").write_pdf()


def as_word(*paragraphs):
    """Each paragraph is a style's name and a text."""
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        )
    return file.getvalue()
