"""Limits that show only in the finished file, past which the platform does not start the pipeline at all."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Any

from jtrans.findings import Finding
from jtrans.span import Span
from jtrans.targets import rules
from jtrans.targets.github.long_scripts import LONGEST_RUN, fits
from jtrans.targets.layout import plain
from jtrans.targets.translation import Document

_MOST_KILOBYTES = {"github": 500, "gitlab": 2048}
_MOST_JOBS_IN_UPLOAD = 500


def problems(document: Document, text: str, source: str) -> Iterator[Finding]:
    start, target = Span.point(source), document.schema
    kilobytes = len(text.encode(errors="replace")) / 1024
    if kilobytes > (most := _MOST_KILOBYTES.get(target, kilobytes)):
        message = f"`{document.path}` has {kilobytes:,.0f} KB, and the platform reads at most {most:,} KB"
        advice = "move long or often repeated scripts into files of the repository, or split the Jenkinsfile"
        yield rules.LIMIT.at(start, message, advice)
    if target == "github" and not fits(text):
        for key in dict.fromkeys(_keys_with_long_expressions(plain(document.data))):
            message = f"`{key}` has an expression of more than the {LONGEST_RUN:,} characters that GitHub allows"
            yield rules.LIMIT.at(start, message, "move long values into files of the repository")
    if target == "buildkite" and (jobs := sum(map(_jobs_of, plain(document.data)["steps"]))) > _MOST_JOBS_IN_UPLOAD:
        message = f"`{document.path}` has {jobs:,} jobs, and Buildkite takes {_MOST_JOBS_IN_UPLOAD} in one upload"
        yield rules.LIMIT.at(start, message, "split the Jenkinsfile, or have Buildkite raise the limit and accept this")


def _keys_with_long_expressions(data: Any, key: str = "") -> Iterator[str]:
    if isinstance(data, dict | list):
        for inner_key, value in data.items() if isinstance(data, dict) else ((key, item) for item in data):
            yield from _keys_with_long_expressions(value, inner_key)
    elif isinstance(data, str) and (key == "if" or "${{" in data) and not fits(data):
        yield key


def _jobs_of(step: Any) -> int:
    """`overrides` may have added any step that the schema allows, such as a bare `wait`."""
    if not isinstance(step, dict):
        return 1
    if "group" in step:
        return sum(map(_jobs_of, step["steps"]))
    matrix = step.get("matrix")
    if not isinstance(matrix, dict) or not isinstance(matrix["setup"], dict):
        return 1
    adjusted = sum(-1 if change.get("skip") else 1 for change in matrix.get("adjustments") or ())
    return prod(map(len, matrix["setup"].values())) + adjusted
