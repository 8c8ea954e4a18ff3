"""Prints the keyless drafts of policies, and how many of their figures the drafts name.

python -m tests.benchmarks.drafts [--pdf] POLICY.md…   With --pdf, each is typeset and read back first.
"""

import re
import sys
from pathlib import Path

from markdown import markdown

from audits.drafting.coverage import is_among
from audits.drafting.keyless import keyless_drafts
from audits.drafting.passages import figures_in, passages_of


def through_pdf(text):
    from groundtruth.documents.reader import read_document
    from tests.groundtruth.documents.samples import as_pdf

    text = re.sub(r"(?<=:)\n(?=[-*] )", "\n\n", text)  # This library sees a list only after a blank line.
    return read_document(as_pdf(markdown(text, extensions=["tables"])), "policy.pdf")


def measure(text):
    passages = passages_of(text)
    drafts = keyless_drafts(passages, set(passages))
    for number, draft in enumerate(drafts, 1):
        print(
            f"{number}. {draft.prompt}\n    {draft.expected_outcome} [{draft.severity}, {draft.handoff_rule}]"
        )
    named = total = 0
    for passage in passages:
        own = [
            f"{each.prompt}\n{each.expected_outcome}"
            for each in drafts
            if passage.quote in each.policy_passages
        ]
        given = figures_in("\n".join(own), passage.language)
        missed = [each.text for each in passage.figures if not is_among(each, given)]
        total, named = total + len(passage.figures), named + len(passage.figures) - len(missed)
        if missed:
            print(f"Missed {missed}: {passage.quote}")
    print(f"{len(drafts)} drafts name {named} of {total} figures.\n")


if __name__ == "__main__":
    for name in (each for each in sys.argv[1:] if each != "--pdf"):
        text = Path(name).read_text(encoding="utf-8")
        measure(through_pdf(text) if "--pdf" in sys.argv else text)
