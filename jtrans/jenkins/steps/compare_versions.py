"""The order of versions, as Jenkins' `hudson.util.VersionNumber` has it."""

from __future__ import annotations

import re
from itertools import zip_longest

from jtrans.jenkins.evaluator.values import Value, is_number
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.catalogue import step
from jtrans.jenkins.steps.use import Use

_NUMBERS = re.compile(r"[0-9]{1,100}(\.[0-9]{1,100})*")


@step("compareVersions", "v1 v2 failIfEmpty")
def _compare_versions(use: Use) -> Value:
    """-1, 0 or 1, settled at translation. Only known versions of numbers and dots are translated."""
    if is_number(use.value("v1")) or is_number(use.value("v2")):
        use.refuse(rules.INVALID_ARGUMENT, "`compareVersions` takes texts, not numbers", "put the version in quotes")
    first, second = use.known("v1"), use.known("v2")
    if not first or not second:
        if use.flag("failIfEmpty"):
            message = "v2 is empty." if first else "v1 is empty." if second else "Both parameters are empty."
            use.host.errors.throw(message, use.span)
        return bool(first) - bool(second)
    for left, right in zip_longest(_numbers(use, first), _numbers(use, second), fillvalue=0):
        if left != right:
            return 1 if left > right else -1
    return 0


def _numbers(use: Use, version: str) -> list[int]:
    if not _NUMBERS.fullmatch(version):
        message = f"the version `{version}` is not only numbers and dots, so `compareVersions` is not translated"
        use.refuse(rules.UNKNOWN_ARGUMENT, message, "map the step under `steps` in jtrans.yml")
    return [int(number) for number in version.split(".")]
