"""From the first start to a PDF, in a real browser against the real `serve`."""

import re
from datetime import date, timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from openpyxl import Workbook
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from audits.gate.chromium import find_chromium
from tests.plumbline.admin_site.server import first_link, served
from tests.support import OutsideOperator

PATIENCE = 240_000
PHONE = {"width": 375, "height": 700}
COLUMNS = ["id", "language", "prompt", "expected_outcome", "severity", "source_owner", "effective_from"]


class Visitor:
    """Checks each page that it is asked to look at, in the light on a desktop or in the dark on a phone."""

    def __init__(self, browser, faults):
        self.page, self.faults, self.axe = browser.new_page(), faults, Axe()
        self.page.set_default_timeout(PATIENCE)
        self.page.on("pageerror", lambda error: faults.append(str(error)))
        self.page.on("console", lambda message: message.type == "error" and faults.append(message.text))

    def sees(self, text):
        expect(self.page.locator("main")).to_contain_text(text, timeout=PATIENCE)

    def looks_at(self, text):
        self.sees(text)
        for violation in self.axe.run(self.page).response["violations"]:
            if violation["impact"] in ("serious", "critical"):
                self.faults.append((self.page.url, violation["id"], violation["nodes"][0]["html"]))
        if self.page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            self.faults.append((self.page.url, "wider than the screen"))

    def goes_to(self, name):
        if (toggle := self.page.get_by_role("button", name="Menu")).is_visible():
            toggle.click()
        self.leaves_by(self.page.get_by_role("navigation", name="Menu").get_by_role("link", name=name).click)

    def follows(self, name):
        self.leaves_by(self.page.locator("main").get_by_role("link", name=name).first.click)

    def presses(self, name):
        self.leaves_by(self.page.get_by_role("button", name=name, exact=True).first.click)

    def leaves_by(self, action):
        """Waits for the next page and its scripts, so that no step acts on an old or half-made page."""
        with self.page.expect_navigation() as navigation:
            action()
        assert navigation.value.ok

    def fills(self, **fields):
        for label, value in fields.items():
            self.page.get_by_label(re.compile(f"^{label}", re.IGNORECASE)).first.fill(value)

    def joins(self, link, **fields):
        self.page.goto(link)
        self.looks_at("Welcome")
        password = "quiet lantern harbour"
        self.fills(**fields, **{"Password": password, "The same password": password})
        self.presses("Create my account")


def sheet(folder, severity):
    book = Workbook()
    book.active.append(COLUMNS)
    book.active.append(
        ["RET-1", "en", "Can I return it?", "Returns take 14 days.", severity, "Support", "2025-01-01"]
    )
    book.save(folder / "rules.xlsx")
    return folder / "rules.xlsx"


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def test_an_owner_gets_from_a_spreadsheet_to_a_report_unaided(tmp_path, bot, browser):
    commands, faults = OutsideOperator(tmp_path), []
    # Without the judge's model, every answer goes to a person.
    commands.environment["PLUMBLINE_JUDGE_MODEL"] = str(tmp_path)
    commands.connect(bot)
    bot.default = "You have 7 days."
    operator, owner = Visitor(browser, faults), Visitor(browser, faults)

    with served(commands) as (process, _):
        operator.joins(first_link(process), **{"Email": "operator@example.com", "Your name": "Auditor"})
        operator.sees("Not audited yet")
        operator.goes_to("People")
        operator.follows("Invite someone")
        operator.fills(Email="owner@example.com")
        operator.page.get_by_label("Client").select_option(label="Acme Oy")
        for role in ("Editor", "Approver", "Reviewer"):
            operator.page.get_by_label(role).check()
        operator.looks_at("Invite someone")
        operator.presses("Invite")
        owner.joins(operator.page.get_by_label("Link").input_value(), **{"Your name": "Service lead"})
        owner.sees("Nothing is waiting for you")

        owner.goes_to("Rules")
        owner.follows("Import a spreadsheet")
        owner.page.get_by_label("Your file").set_input_files(sheet(tmp_path, "enormous"))
        owner.presses("Check the file")
        expect(owner.page.locator(".problems li")).to_contain_text("enormous", timeout=PATIENCE)
        owner.looks_at("enormous")
        owner.page.get_by_label("Your file").set_input_files(sheet(tmp_path, "high"))
        owner.presses("Check the file")
        owner.looks_at("Import as drafts")
        owner.presses("Import as drafts")
        owner.looks_at("Tick all on this page")
        owner.page.get_by_label("Tick all on this page").check()
        owner.presses("Approve")
        owner.sees("Approved: 1")

        owner.goes_to("Rules")
        owner.looks_at("Can I return it?")
        owner.follows("RET-1")
        owner.follows("Edit")
        owner.looks_at("Save as draft")
        next_month = date.today() + timedelta(days=31)
        owner.fills(**{"Expected outcome": "Returns take 7 days.", "Effective from": next_month.isoformat()})
        owner.presses("Save as draft")
        owner.looks_at("Approve")
        expect(owner.page.locator("ins").first).to_contain_text("7")
        owner.presses("Approve")
        owner.sees("Approved: 1")

        owner.page.emulate_media(color_scheme="dark")
        owner.page.set_viewport_size(PHONE)
        owner.goes_to("Home")
        owner.sees("Rules about to change")
        owner.presses("Run now")
        owner.looks_at("1 answer requires review")
        owner.follows("1 answer requires review")
        owner.looks_at("Start reviewing")
        owner.follows("Start reviewing")
        owner.looks_at("Returns take 14 days.")
        owner.page.keyboard.press("r")
        owner.page.keyboard.type("It is 14 days until next month.")
        owner.page.keyboard.press("Escape")
        owner.leaves_by(lambda: owner.page.keyboard.press("2"))
        owner.sees("Nothing awaits review")

        owner.goes_to("Home")
        owner.looks_at("Major: 1")
        owner.follows("F-1")
        owner.looks_at("It is 14 days until next month.")
        owner.follows("Repetition 1")
        owner.looks_at("A reviewer")
        owner.goes_to("Audits")
        owner.follows("#1")
        owner.looks_at("The score cannot rise above 59")
        with owner.page.expect_download() as download:
            owner.page.get_by_role("link", name="Download the PDF").click()
        text = " ".join(page.extract_text() for page in PdfReader(download.value.path()).pages)

    assert "Acme Oy" in text and "F-1" in text
    assert not faults
