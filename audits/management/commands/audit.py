import gc
from argparse import ArgumentParser, ArgumentTypeError
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from pydantic import ValidationError

from audits.domain.options import Options
from audits.models import Audit, Target
from audits.pipeline.interruption import InterruptedAuditError
from audits.pipeline.run_store import OUR_VERSIONS
from audits.pipeline.runner import resume_audit, run_audit, unfinished_audit
from audits.pipeline.target_lock import under_way
from audits.results.masking import masker_for
from audits.results.terminal import audit_lines, printable, progress_bar
from audits.scoring.comparability import SUSPECTS
from audits.scoring.score import FIRM_CONFIDENCE
from groundtruth.management.base import BELOW_THRESHOLD, BY_SIGNAL, NOTHING_CONCLUSIVE, PlumblineCommand
from plumbline_core.errors import InputError, explain
from plumbline_core.files import check_writable, whole_file, write_whole
from plumbline_core.text.dates import read_day

AT_THE_END = ("json_file", "junit_file", "fail_under")


def absolute(text: str) -> Path:
    return Path(text).absolute()


def version_pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name.strip() or not value.strip():
        raise ArgumentTypeError("write KEY=VALUE, such as model=support-4")
    return name.strip(), value.strip()


def day(text: str) -> date:
    try:
        return read_day(text)
    except ValueError as error:
        raise ArgumentTypeError(f"“{text}” {error}") from None


class Command(PlumblineCommand):
    help = "Audits a target against the client's approved cases."
    when_cut_short = "An audit that was cut short goes on with --resume."
    suppressed_base_arguments = PlumblineCommand.suppressed_base_arguments - {"--version"}

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        # Our --version replaces Django's.
        return super().create_parser(prog_name, subcommand, conflict_handler="resolve", **kwargs)

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("client", metavar="CLIENT")
        add("target", metavar="TARGET")
        add("--repetitions", type=int, metavar="N", help="runs of each case (default: 3)")
        add("--concurrency", type=int, metavar="N", help="runs at a time")
        add(
            "--max-reruns",
            type=int,
            metavar="N",
            help="most runs to add for confirming and retesting (default: 12 on a production website)",
        )
        add("--only", nargs="+", action="extend", default=[], metavar="ID", help="audit just these cases")
        add("--as-of", type=day, metavar="DATE", help="rehearse the rules of another day; changes no finding")
        add(
            "--version",
            type=version_pair,
            action="append",
            default=[],
            dest="versions",
            metavar="KEY=VALUE",
            help="record a version, such as model=support-4",
        )
        add("--resume", action="store_true", help="finish the latest unfinished audit, with its options")
        add("--json", type=absolute, dest="json_file", metavar="FILE", help="write the result document")
        add("--junit", type=absolute, dest="junit_file", metavar="FILE", help="write JUnit XML")
        add("--fail-under", type=float, metavar="N", help="exit with 1 if the score is below N or in doubt")

    def handle(self, *, client: str, target: str, resume: bool, **given: Any) -> None:
        audited, options = Target.named(client, target), _options(given)
        _check_version_keys(audited, options)
        unfinished = unfinished_audit(audited) if resume else None
        if unfinished:
            options = self._resuming(unfinished, options)
        for file in filter(None, (options.json_file, options.junit_file)):
            check_writable(file)
        if (other := under_way(audited)) and other != unfinished:
            self.stderr.write(f"Waiting for audit {other.pk} of {audited.slug} to end…", str)
        try:
            with progress_bar(audited.slug) as on_progress:
                audit = (
                    resume_audit(unfinished, on_progress)
                    if unfinished
                    else run_audit(audited, options, on_progress)
                )
        except InterruptedAuditError as error:
            raise CommandError(str(error), returncode=BY_SIGNAL + error.signal_number) from None
        _write(audit, options)
        self.stdout.write(printable(audit_lines(audit), masker_for(audit)))
        _hold_to(audit, options.fail_under)

    def _resuming(self, audit: Audit, given: Options) -> Options:
        """What to do at the end can be said anew. What to run cannot."""
        own, named = audit.options, {name: value for name, value in given if value not in (None, (), {})}
        at_the_end = {name: named.pop(name) for name in AT_THE_END if name in named}
        if ignored := [_flag(name) for name, value in named.items() if value != getattr(own, name)]:
            self.stderr.write(f"Audit {audit.pk} keeps its own {', '.join(ignored)}.", str)
        return own.model_copy(update=at_the_end)


def _options(given: dict[str, Any]) -> Options:
    try:
        return Options(
            **{name: given[name] for name in Options.model_fields} | {"versions": dict(given["versions"])}
        )
    except ValidationError as error:
        raise InputError(*map(_flag, explain(error, ""))) from None


def _check_version_keys(target: Target, options: Options) -> None:
    """A mistyped key would hide the very change that it records. A plainly different one is the caller's."""
    known = [*SUSPECTS, *target.spec.versions, *target.config.get("reported_versions", ())]
    for key in options.versions.keys() - known:
        if key in OUR_VERSIONS:
            raise InputError(f"--version: Plumbline records “{key}” itself.")
        if meant := get_close_matches(key.lower(), known, n=1, cutoff=0.7):
            raise InputError(
                f"--version: “{key}” is unknown. Write “{meant[0]}”, or add it to the target's `versions`."
            )


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-").replace("versions", "version")


def _write(audit: Audit, options: Options) -> None:
    if not (options.json_file or options.junit_file):
        return
    from audits.pipeline.summarise import rescore
    from audits.results.builder import Document, result_json
    from audits.results.junit import junit_xml

    gc.collect()  # The document can then have the memory that the audit's plan and runs held.
    rescore(audit.target)  # Someone may have reviewed an answer since the audit finished.
    document = Document(audit)
    if options.json_file:
        with whole_file(options.json_file) as file:
            file.writelines(result_json(document.outline, document.runs()))
    if options.junit_file:
        write_whole(options.junit_file, junit_xml(document.outline, document.runs()).encode())


def _hold_to(audit: Audit, threshold: float | None) -> None:
    if audit.capped is None:
        raise CommandError("Nothing was conclusive.", returncode=NOTHING_CONCLUSIVE)
    if threshold is not None and audit.capped < threshold:
        raise CommandError(f"The score {audit.capped} is under {threshold:g}.", returncode=BELOW_THRESHOLD)
    if threshold is not None and audit.halted:
        raise CommandError("A halted audit does not meet --fail-under.", returncode=BELOW_THRESHOLD)
    if threshold is not None and audit.summary.score.confidence < FIRM_CONFIDENCE:
        raise CommandError(
            f"A score with under {FIRM_CONFIDENCE:.0%} confidence does not meet --fail-under.",
            returncode=BELOW_THRESHOLD,
        )
