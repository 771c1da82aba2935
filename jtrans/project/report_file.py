"""Writes a report, in the place of nothing but an earlier report."""

import os
import re
from pathlib import Path

from jtrans.errors import OutputError
from jtrans.project import outputs, paths, rules
from jtrans.project.result import Result
from jtrans.span import Span

_START_OF_A_REPORT = re.compile(
    rb"""\{\s*"version":\s*\d+,\s*"(?:results":\s*\[\s*(?:\]|\{\s*"source")|summary":\s*\{\s*"repositories")"""
    rb"|# Move from Jenkins to .*\s+\| Jenkinsfile +\| Platform +\| Status +\| Files +\|"
    rb"|# Jenkins migration audit\s+\d+ pipelines? in \d+ repositor"
    rb"|<!doctype html>(?s:.{,500})<title>Jenkins migration audit</title>"
    rb"|Pipelines\s+Pipeline +(?:github|gitlab|buildkite) "
    rb"|\Z"
)
_ENOUGH_BYTES = 1000


def check_place(path: Path) -> None:
    """Called before any work, so that a slip on the command line changes nothing."""
    if path.resolve().name.casefold() in paths.CONFIG_NAMES:
        raise _refusal(path, "has the name of the settings")
    if path.is_dir():
        raise _refusal(path, "is a folder")
    if path.is_file():
        with path.open("rb") as file:
            if not _START_OF_A_REPORT.match(file.read(_ENOUGH_BYTES)):
                raise _refusal(path, "is not a report of jtrans")


def check_apart(path: Path, result: Result) -> None:
    """For files that do not exist yet. Case is ignored, as some file systems do."""
    own = [result.root / result.source] if result.root else []
    own += [result.out_dir / name for name in result.files] if result.out_dir else []
    if os.path.realpath(path).casefold() in (os.path.realpath(file).casefold() for file in own):
        raise _refusal(path, "is an input or an output")


def write(path: Path, text: str) -> None:
    if path.exists() and not path.is_file():
        path.write_text(text, encoding="utf-8")  # A pipe or a device cannot be replaced.
    else:
        real = path.resolve()
        outputs.commit(real.parent, {real.name: text})


def _refusal(path: Path, reason: str) -> OutputError:
    message = f"the report would replace {path}, which {reason}"
    return OutputError(rules.FILE_KEPT.at(Span.point(path.name), message, "give --report a file of its own"))
