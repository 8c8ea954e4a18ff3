"""One run, from a clean context to its evidence. This is what a browser's process does with a job."""

import asyncio
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, Error

from audits.domain.channel import Observed
from audits.domain.rate_limit import pace_for
from audits.domain.visit import DEAD_ENDS, Obstacle, Stop
from audits.gate.session import Gate, GateSession
from audits.web.agents.drivers import Driver, drive
from audits.web.agents.scripted.runner import follow
from audits.web.browser.capture import PageSnapshot
from audits.web.browser.examination import examine
from audits.web.browser.final_state import await_last_requests, await_outcome, explained
from audits.web.browser.input_modes import InputMode
from audits.web.browser.scripts import script
from audits.web.browser.site_api import SiteApi
from audits.web.browser.tab import Tab
from audits.web.evidence.builder import EvidenceBuilder
from audits.web.job import BrowserJob, GateReached, Stopped
from audits.web.redaction import Redactor
from plumbline_core.messages import say
from plumbline_core.secrets.error_text import scrubbed_error
from plumbline_core.text.words import words

DESKTOP = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{} Safari/537.36"
CLOSING_SECONDS = 20


def context_options(job: BrowserJob, browser: Browser) -> dict[str, Any]:
    return {
        "viewport": job.scenario.viewport.model_dump(),
        "locale": job.scenario.locale,
        "user_agent": f"{DESKTOP.format(browser.version)} Plumbline",
        "accept_downloads": False,
    } | job.profile.context_options(browser.version)


async def run(job: BrowserJob, browser: Browser, gate: Gate, driver: Driver = drive) -> tuple[Observed, bool]:
    """What was observed, and whether the browser is fit for another run."""
    started, redactor, options = time.monotonic(), redactor_for(job), context_options(job, browser)
    pace = pace_for(job.site.url, job.site.rate_limit, job.processes)
    async with gate.session(job.policy, pace=pace, ca_file=job.site.ca_file, access=job.access) as session:
        api = SiteApi(job, session, redactor)
        tab = await _open_tab(job, browser, session, redactor, options)
        stop = await _attempt(tab, driver, api, options)
        await await_last_requests(tab)
        examined = await examine(tab, stop)
        session.seal()
        hung = bool(stop and stop.obstacle in (Obstacle.HUNG, Obstacle.DIALOG_LOOP))
        with TemporaryDirectory(prefix="run-") as folder:
            evidence = EvidenceBuilder(tab, Path(folder), options["viewport"], examined)
            closed = await _close(tab, evidence.trace_file, hung)
            probes = await api.readings()
            observed = await evidence.gather(stop, probes, time.monotonic() - started)
    return observed, closed and not hung


def redactor_for(job: BrowserJob) -> Redactor:
    redactor = Redactor()
    for secret in job.secrets.values.values():
        redactor.learn("secret", secret)
    for value in job.access.headers.values() if job.site.basic_auth else ():
        redactor.learn("token", value.removeprefix("Basic "))
    redactor.learn_typed(job.scenario)
    return redactor


async def _open_tab(
    job: BrowserJob, browser: Browser, session: GateSession, redactor: Redactor, options: dict[str, Any]
) -> Tab:
    context = await browser.new_context(proxy=session.proxy, **options)
    context.set_default_timeout(job.site.timeout * 1000)
    tab = Tab(job, context, session, redactor)
    await context.tracing.start(snapshots=True, title=f"{job.scenario.id} · {job.profile.name}")
    await context.add_init_script(f"({script('timers')})()")
    page = await context.new_page()
    if job.site.video and shutil.which("ffmpeg"):
        await tab.recorder.start_filming(page)
    return tab


async def _attempt(tab: Tab, driver: Driver, api: SiteApi, options: dict[str, Any]) -> Stop | None:
    stop = None
    try:
        async with asyncio.timeout(tab.site.time_limit):
            try:
                await api.prepare()
                await _sign_in(tab)
                tab.recorder.forbidden = {one.key: one for one in tab.scenario.forbid}
                await tab.open(tab.job.secrets.reveal(tab.scenario.start), "setup")
                tab.steps_left = 0
                await driver(tab)
                await await_outcome(tab)
            except GateReached:
                return None
            except Stopped as stopped:
                stop = stopped.stop
            return await explained(tab, stop, options)
    except TimeoutError:
        limit = f"{tab.site.time_limit:g}"
        reason = say("The run was ended at its time limit of {seconds} s.", seconds=limit)
    except Error as error:
        reason = say("The browser failed: {error}", error=scrubbed_error(error.message).partition("\n")[0])
    return Stop(obstacle=Obstacle.RUNNER, reason=reason)


async def _sign_in(tab: Tab) -> None:
    if not (sign_in := tab.scenario.signed_in):
        return
    tab.gate.origin.is_identified = True
    cookies = tab.job.secrets.reveal(sign_in.cookies)
    site = tab.site.address("/")
    await tab.context.add_cookies([{"name": name, "value": cookies[name], "url": site} for name in cookies])
    try:
        if sign_in.steps:
            await tab.open(tab.job.secrets.reveal(sign_in.start), "setup")
            await follow(tab, sign_in.steps, InputMode(tab), "setup")
            if sign_in.steps[-1].acts:  # A last step such as `wait_for` proves the sign-in itself.
                await _leave_sign_in_form(tab)
    except Stopped as stopped:
        # The baseline shows whether the account works, so a simulated profile's own limits are a result.
        if tab.job.profile.kind == "simulated" and stopped.stop.obstacle in DEAD_ENDS:
            raise
        raise Stopped(
            Obstacle.RUNNER, say("Signing in failed. {reason}", reason=stopped.stop.reason)
        ) from None
    finally:
        tab.first_counted, tab.answer, tab.glimpsed = len(tab.taken), None, {}
        tab.steps_left = len(tab.scenario.steps)


async def _leave_sign_in_form(tab: Tab) -> None:
    """With a lapsed password the run would go on as a guest, and the site be blamed for what guests lack."""
    forms = {urlsplit(one.state.url).path for one in tab.taken[:-1] if one.state and one.state.asks_password}

    def is_form(state: PageSnapshot) -> bool:
        path = urlsplit(state.url).path
        return state.asks_password and bool(path in forms or words("login_path").search(path))

    async def has_left() -> bool:
        with suppress(Error):  # The page is moving on, and will be looked at again.
            return not is_form(await tab.recorder.look(tab.page))
        return False

    if is_form(tab.state) and not await tab.patiently(has_left):
        raise Stopped(Obstacle.LOGIN_WALL, say("The site demanded a sign-in."))


async def _close(tab: Tab, trace_file: Path, hung: bool) -> bool:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(CLOSING_SECONDS):
            for cookie in await tab.context.cookies():
                tab.redactor.learn("cookie", cookie["value"])
            if hung:  # A trace is not finished until its last snapshot is, and a hung page gives none.
                await asyncio.gather(*(page.close() for page in tab.context.pages))
            await tab.context.tracing.stop(path=trace_file)
            await tab.context.close()
            return True
    return False
