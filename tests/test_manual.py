"""The manual's tutorials work as printed, and its links and quotations lead somewhere."""

import re
import shlex
from contextlib import ExitStack

import pytest

from tests.support import ROOT, OutsideOperator

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
FENCED = re.compile(r"^```(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PRINTED_ORIGIN = "http://127.0.0.1:8001"


def assert_shows(shown, output):
    """`…` on the page stands for any text."""
    pattern = ".*".join(map(re.escape, shown.strip().split("…")))
    assert re.fullmatch(pattern, output.strip(), re.DOTALL), (
        f"The page shows:\n{shown}\nBut it was:\n{output}"
    )


class Reader:
    """Does what a page says: saves its files, and types the commands of its `console` blocks."""

    def __init__(self, folder, servers):
        self.operator, self.servers = OutsideOperator(folder), servers
        self.origin = PRINTED_ORIGIN
        self.typed = []

    def follow(self, page):
        for label, block in FENCED.findall(page):
            if file := re.search(r"(save|append)=(\S+)", label):
                with (self.operator.folder / file[2]).open("w" if file[1] == "save" else "a") as opened:
                    opened.write(block.replace(PRINTED_ORIGIN, self.origin))
            elif label == "console":
                for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
                    self.type(*step.split("\n", 1))

    def type(self, line, shown):
        program, *arguments = shlex.split(line.replace(PRINTED_ORIGIN, self.origin))
        assert program == "plumbline"
        self.typed.append(arguments[0])
        if arguments == ["samples"]:
            output = self.start_samples()
        else:
            done = self.operator.run(*arguments)
            output = done.output
            assert bool(done.code) == ("CommandError" in shown), output
        assert_shows(shown, output.replace(self.origin, PRINTED_ORIGIN))

    def start_samples(self):
        server = self.servers.enter_context(self.operator.start("samples", "--port", 0))
        self.servers.callback(server.terminate)
        line = server.stdout.readline()
        self.origin = re.search(r"http://127\.0\.0\.1:\d+", line)[0]
        return line


@pytest.mark.parametrize("page", ["first-chat-audit.md", "first-website-audit.md"])
def test_a_tutorials_commands_print_what_its_page_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")  # Keeps errors after the output, as in a terminal.

    with ExitStack() as servers:
        reader = Reader(tmp_path, servers)
        reader.follow((DOCS / page).read_text())

    assert "audit" in reader.typed and (tmp_path / "report/report.pdf").stat().st_size


def prose_of(page):
    return FENCED.sub("", page.read_text())


def links_of(page):
    """Each link within the repository, as a file and an anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ]

    assert broken == []


def test_the_index_lists_every_page_and_every_picture_is_used():
    index = DOCS / "README.md"

    assert set(DOCS.glob("*.md")) - {file for file, _ in links_of(index)} == {index}
    assert set(DOCS.glob("images/*")) <= {file for page in PAGES for file, _ in links_of(page)}


def test_the_reasons_that_the_manual_explains_are_the_products_own_words():
    sources = ("plumbline/locale/fi/LC_MESSAGES/django.po", "audits/results/terminal.py")
    said = "".join((ROOT / name).read_text() for name in sources)
    quoted = re.findall(r"“(.*?)”", (DOCS / "inconclusive.md").read_text())

    assert quoted and [words for words in quoted if words not in said] == []


def test_the_files_that_the_contributors_page_names_exist():
    named = re.findall(r"`(\w+/[\w/.]+)`", prose_of(DOCS / "contributing.md"))

    assert named and [path for path in named if not (ROOT / path).exists()] == []
