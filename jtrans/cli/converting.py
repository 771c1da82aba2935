"""What `jtrans convert` does once its arguments are read."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from jtrans.cli import summary
from jtrans.cli.terminal import Terminal
from jtrans.errors import OutputError
from jtrans.project import batch, outputs, report, report_file, sources
from jtrans.project.markdown import to_markdown
from jtrans.project.outputs import Written
from jtrans.project.result import Result


def run_conversion(
    paths: list[str] | None,
    request: batch.Request,
    report_path: Path | None,
    *,
    stdout: bool = False,
    strict: bool = False,
    force: bool = False,
    quiet: bool = False,
) -> int:
    """Gives the exit status."""
    if report_path:
        report_file.check_place(report_path)
    done = []
    for result in batch.convert_all(inputs(paths) or batch.default_paths(request), request):
        result = replace(result, pipeline=None, named=result.named and bool(paths))
        if report_path:
            report_file.check_apart(report_path, result)
        done.append(Written(result, {}) if stdout else _write(result, force))
    done = done if stdout else list(outputs.with_orphans(done))
    results = [written.result for written in done]
    if stdout:
        _print_files(results)
    _print_outcome(done, Terminal(sys.stderr if stdout else sys.stdout), quiet)
    if report_path:
        write_report(report_path, results)
    statuses = {result.status for result in results}
    return 2 if "failed" in statuses else 1 if strict and "partial" in statuses else 0


def inputs(paths: list[str] | None) -> list[str | sources.Source]:
    return [_standard_input() if path == "-" else path for path in dict.fromkeys(paths or ())]


def _standard_input() -> sources.Source:
    return sources.Source(sources.STDIN, "", detached=True, data=sys.stdin.buffer.read(sources.MOST_BYTES))


def _write(result: Result, force: bool) -> Written:
    try:
        return outputs.write_result(result, force=force)
    except OutputError as error:
        return Written(replace(result, files={}, findings=(*result.findings, error.finding)), {})


def _print_files(results: Sequence[Result]) -> None:
    files = [file for result in results for file in result.files.items()]
    for name, text in files:
        sys.stdout.buffer.write((f"--- # {name!a}\n{text}" if len(files) > 1 else text).encode())
    sys.stdout.flush()


def _print_outcome(done: Sequence[Written], terminal: Terminal, quiet: bool) -> None:
    results = [written.result for written in done]
    folders = report.repository_folders(results)
    for (root, _), group in groupby(results, lambda result: (result.root, result.source)):
        summary.print_findings(Terminal(), list(group), prefix=folders.get(root, ""), quiet=quiet)
    if not quiet:
        for result, actions in done:
            summary.print_status(terminal, result, actions, folders.get(result.root, ""))
        summary.print_setup(terminal, [result for result in results if result.status != "failed"])


def write_report(path: Path, results: Sequence[Result]) -> None:
    for result in results:
        report_file.check_apart(path, result)
    is_markdown = path.suffix.lower() in (".md", ".markdown")
    report_file.write(path, to_markdown(results) if is_markdown else report.to_json(results))
