"""The floor of a website run: Playwright follows the steps with a trace, and checks and keeps nothing else.

With `evidence`, it also takes a screenshot and an accessibility snapshot at each step, and films the page.
`python plain_playwright.py JOB.json`. It imports none of our code.
"""

import asyncio
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Error, async_playwright


async def follow(page, step, profile, job):
    [(action, element)] = step.items()
    scope = page.locator("article", has_text=element["within"]) if "within" in element else page
    if "role" in element:
        target = scope.get_by_role(element["role"], name=element["name"]).first
    else:
        target = scope.get_by_label(element["label"]).first
    if job["evidence"]:
        await target.wait_for()  # A page that is being replaced gives no picture.
        await observe(page)
    trial = job["gated"] and step is job["steps"][-1]
    if action == "fill":
        await target.fill(element["value"])
    elif action == "check":
        await target.check()
    elif profile == "keyboard" and not trial:
        await target.press("Enter")
    else:
        await (target.tap if profile == "mobile" else target.click)(trial=trial)


async def observe(page):
    await page.wait_for_load_state()
    with suppress(Error):  # The next page may have an element of the same name.
        await asyncio.gather(page.screenshot(type="jpeg", quality=70), page.aria_snapshot())


async def one_browser(job, runs):
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=job["chromium"])
        for profile, options in runs:
            context = await browser.new_context(**options)
            await context.tracing.start(snapshots=True, screenshots=job["evidence"])
            page = await context.new_page()
            await page.goto(job["url"])
            for step in job["steps"]:
                await follow(page, step, profile, job)
            if job["evidence"]:
                await observe(page)
            assert job["ends_at"] in page.url, page.url
            with tempfile.TemporaryDirectory() as folder:
                await context.tracing.stop(path=Path(folder, "trace.zip"))
            await context.close()
        await browser.close()


async def main(job):
    runs = iter(job["runs"])
    await asyncio.gather(*(one_browser(job, runs) for _ in range(job["concurrency"])))


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))
