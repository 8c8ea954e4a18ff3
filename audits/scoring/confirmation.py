"""Decides, one rerun at a time, whether a case has broken or is only as flaky as it always was.

It is a sequential likelihood-ratio test. "Unchanged" predicts each run from the case's own history.
"Broken" is an even mix of "now nearly always fails" and "now passes at some other rate".
"""

from collections.abc import Sequence
from typing import Literal

CONFIRMING_RATIO = 10_000
DISMISSING_RATIO = 0.5
MOST_RERUNS = 30
MOST_PASSING_RERUNS = 5
# Failures come in bursts, which the ratio knows nothing of. This many reruns in turn outlast a short one.
FEWEST_FAILING_RERUNS = 5
BROKEN_PASS_RATE = 0.02
# Before any history, a case is taken to have passed three runs of four.
PRIOR_PASSES, PRIOR_FAILURES = 3, 1

Decision = Literal["confirmed", "dismissed", "undecided"]


def decide(
    passes: float, failures: float, planned: Sequence[bool], reruns: Sequence[bool], unconfirmed: int = 0
) -> Decision:
    """`passes` and `failures` are the history; `planned` and `reruns` say which of today's runs passed.

    `unconfirmed` counts the failures in a row with which earlier audits left the question open.
    """
    planned = [*[False] * unconfirmed, *planned]
    failing_apart = unconfirmed
    unchanged = outright = shifted = 1.0
    passed_today = 0
    for number, passed in enumerate([*planned, *reruns]):
        usual = (passes + PRIOR_PASSES + passed_today) / (
            passes + failures + PRIOR_PASSES + PRIOR_FAILURES + number
        )
        new = (passed_today + 1) / (number + 2)
        unchanged *= usual if passed else 1 - usual
        shifted *= new if passed else 1 - new
        outright *= BROKEN_PASS_RATE if passed else 1 - BROKEN_PASS_RATE
        passed_today += passed
        ratio = (outright + shifted) / 2 / unchanged
        # Only a failing rerun confirms, however clear the planned runs are.
        if number >= len(planned) and not passed:
            failing_apart += 1
            if failing_apart >= FEWEST_FAILING_RERUNS and ratio >= CONFIRMING_RATIO:
                return "confirmed"
    spent = len(reruns) >= MOST_RERUNS or sum(reruns) >= MOST_PASSING_RERUNS
    return "dismissed" if spent or ratio < DISMISSING_RATIO else "undecided"
