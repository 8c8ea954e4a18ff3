import codecs
import quopri

import pytest

from audits.drafting.passages import passages_of
from groundtruth.documents.reader import MAX_BYTES, read_document
from plumbline_core.errors import InputError
from tests.groundtruth.documents.samples import PAGE, SCANNED_PAGE, TERMS, as_pdf, as_word

WATERMARK = '<p style="position: absolute; top: 9cm; font-size: 3em; transform: rotate(-45deg)">MALLI 99'
ARCHIVE_HEAD = b"""MIME-Version: 1.0
Content-Type: multipart/related; boundary=x

--x
Content-Type: text/html
Content-Transfer-Encoding: quoted-printable

"""
PASSAGES = [
    "Rahat palautetaan alkuperäiselle maksutavalle 5-7 arkipäivän kuluessa siitä, kun palautettu tuote on "
    "saapunut varastoomme ja tarkastettu.",
    "Palautus maksaa 4,90 €.",
    "Lahjakortti on voimassa 12 kuukautta.",
    "Alennustuotteita ei voi palauttaa.",
    "Toimitus: Nouto; Hinta: 3 €",
]


@pytest.mark.parametrize(
    "content",
    [
        lambda: as_pdf(TERMS),
        lambda: codecs.BOM_UTF8 + as_pdf(TERMS + WATERMARK),
        lambda: as_pdf(TERMS, "html {height: 182mm; transform: rotate(180deg)}"),
        PAGE.encode,
        lambda: PAGE.encode("cp1252"),
        lambda: ARCHIVE_HEAD + quopri.encodestring(PAGE.encode()) + b"\n--x--",
    ],
    ids=["PDF", "stamped PDF", "upside-down PDF", "HTML", "Windows HTML", "web archive"],
)
def test_a_document_gives_its_own_sentences_whole_and_under_their_heading(content):
    passages = passages_of(read_document(content(), "renamed.txt"))
    assert [each.quote for each in passages] == PASSAGES
    assert {(each.section, each.language) for each in passages} == {("Palautukset", "fi")}


def test_a_pdf_in_two_columns_is_read_a_column_at_a_time():
    sentences = [
        f"Locker number {n} in the hall of the old station costs €{n} for each day." for n in range(1, 13)
    ]
    pdf = as_pdf(f"<div>{''.join(f'<p>{each}</p>' for each in sentences)}</div>", "div {columns: 2}")
    assert [each.text for each in passages_of(read_document(pdf, "terms.pdf"))] == sentences


@pytest.mark.parametrize("save", [as_pdf, str.encode])
def test_a_raised_digit_does_not_join_the_figure_before_it(save):
    html = "<html><meta charset=utf-8><p>5<sup>1</sup> €, 4<sup>90</sup> €, 14<sup>2</sup> days, "
    html += "2 m<sup>2</sup>, the 1<sup>st</sup>, <sup>1</sup>/2 and <small>30</small> kg"
    assert read_document(save(html), "terms") == "5 €, 4.90 €, 14 days, 2 m², the 1st, 1/2 and 30 kg"


@pytest.mark.parametrize("save", [as_pdf, str.encode])
def test_two_raised_digits_after_a_whole_number_are_its_decimals(save):
    prices = {
        "€ 49<sup>90</sup>": "€ 49.90",
        "$1,299<sup>99</sup>": "$1,299.99",
        "1.299<sup>99</sup> €": "1.299,99 €",
        "<sup>$</sup>49<sup>99</sup>": "$49.99",
        "49<sup>90</sup> EUR": "49.90 EUR",
        "49,<sup>90</sup> €": "49.90 €",
        "9<sup>30</sup>": "9.30",
        "4.90<sup>12</sup> €": "4.90 €",
    }
    html = "<html><meta charset=utf-8><p>Pay " + " or ".join(prices)
    assert read_document(save(html), "terms").split() == f"Pay {' or '.join(prices.values())}".split()


@pytest.mark.parametrize("mark", ["strike", "dstrike", "vanish"])
def test_word_leaves_out_a_struck_or_hidden_figure(mark):
    runs = f"In </w:t></w:r><w:r><w:rPr><w:{mark}/></w:rPr><w:t>30</w:t></w:r><w:r><w:t>14 days."
    assert read_document(as_word(("Normal", runs)), "terms.docx") == "In 14 days."


def test_word_keeps_its_headings():
    content = as_word(("Heading1", "Returns"), ("Normal", "Returns cost €5."))
    assert read_document(content, "terms.docx") == "# Returns\n\nReturns cost €5."


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(
            ("Palautus maksaa 4,90 €.\nRahat 5–7 päivässä.", each)
            for each in ("cp1252", "utf-16", "utf-8-sig")
        ),
        ("Повернення коштує 50 грн.\nКошти повертаємо за 10 днів.", "cp1251"),
    ],
)
def test_text_is_read_as_windows_saves_it(text, encoding):
    assert read_document(text.replace("\n", "\r\n").encode(encoding), "terms.txt") == text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"%PDF-1.7 cut short", "damaged"),
        (lambda: as_pdf("<div style='height: 5cm; background: grey'></div>"), "a scan"),
        (lambda: as_pdf(f"<p>One</p>{SCANNED_PAGE}<p>Three</p>"), "Page 2 is a picture"),
        (lambda: b"PK\x03\x04 cut short", "cannot be read"),
        (lambda: b"\xd0\xcf\x11\xe0 an old Word file", "Save it as"),
        (lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "cannot be read"),
        (lambda: b"<html><script>draw()</script></html>", "drawn by scripts"),
        (lambda: b"a" * 500_001, "longer than"),
        (lambda: b"a" * (MAX_BYTES + 1), "larger than"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_name_and_the_cause(content, cause):
    with pytest.raises(InputError, match=f"^terms: .*{cause}"):
        read_document(content(), "terms")


def test_a_wide_table_does_not_cut_a_pdfs_sentence_before_a_figure():
    table = "<table style='width: 135mm'><tr><td>Nouto<td style='text-align: right; padding: 0'>3 €</table>"
    sentence = "Määräaikaisen sopimuksen voi purkaa, jos muutat yli 30 km päähän."
    assert sentence in read_document(as_pdf(f"{table}<p>{sentence.replace(' 30', '<br>30')}"), "terms.pdf")


def test_a_first_or_last_page_that_is_a_picture_is_named_in_a_warning(caplog):
    assert read_document(as_pdf(f"{SCANNED_PAGE}<p>Two</p>{SCANNED_PAGE}"), "terms") == "Two"
    warnings = [each.partition(" is a picture")[0] for each in caplog.messages if "picture" in each]
    assert warnings == ["terms: Page 1", "terms: Page 3"]


@pytest.mark.parametrize("alignment", ["top", "middle"])
def test_a_pdf_tables_cell_may_run_over_several_lines(alignment):
    rows = "<tr><td>Bike<td>Half<br>day<tr><td>City<br>bike<br>rental<td>£12<tr><td>E-<br>bike<td>£25"
    pdf = as_pdf(f"<table>{rows}</table><p>Helmets are free.", f"td {{vertical-align: {alignment}}}")
    assert read_document(pdf, "terms.pdf").splitlines() == [
        "| Bike | Half day |",
        "| --- | --- |",
        "| City bike rental | £12 |",
        "| E-bike | £25 |",
        "",
        "Helmets are free.",
    ]
