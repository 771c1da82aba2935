"""What `jtrans check` does when the digests alone cannot answer."""

import os
import sys
from pathlib import Path

from jtrans.cli import summary
from jtrans.cli.convert import inputs, write_report
from jtrans.cli.terminal import Terminal
from jtrans.project import batch, report_file
from jtrans.project.check import Check
from jtrans.project.drift import CheckResult, Drift

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def run_check(paths: list[str] | None, request: batch.Request, report: Path | None, strict: bool) -> int:
    """Gives the exit status."""
    if report:
        report_file.check_place(report)
    run = Check(request)
    outcome = run.run(inputs(paths))
    terminal = Terminal(sys.stdout)
    lines = {place: line for result in run.results for place, line in result.source_lines.items()}
    for error in outcome.errors:
        Terminal().finding(error, lines.get((error.file, error.line), ""))
    for drift in outcome.drifts:
        _print_drift(terminal, drift)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        _annotate(terminal, outcome)
    if outcome.in_sync:
        terminal.in_sync(outcome.checked)
    for path in outcome.partial if strict else ():
        terminal.line(f"{path} is not complete; `jtrans convert` lists what is left to do")
    if report:
        write_report(report, run.results)
    return 2 if outcome.errors else 1 if outcome.drifts or (strict and outcome.partial) else 0


def _print_drift(terminal: Terminal, drift: Drift) -> None:
    folder = summary.shown(drift.out_dir) if drift.out_dir else "."
    where = "" if folder == "." else f" (in {folder})"
    terminal.line((f"drift[{','.join(drift.kinds)}]", "bold red"), (f": {drift.message}", "bold"), where)
    for line in drift.diff.split("\n")[:-1]:
        terminal.line((line, _DIFF_STYLES.get(line[:1], "")))
    terminal.line(("  = ", "blue"), ("help", "bold"), f": {drift.help}\n")


def _annotate(terminal: Terminal, outcome: CheckResult) -> None:
    """Workflow commands, which GitHub shows on the pull request."""
    places = [(drift.path or drift.source, 1, drift.message, drift.help) for drift in outcome.drifts]
    places += [(error.file, error.line, error.message, error.help) for error in outcome.errors]
    for file, line, message, help in places:
        name = _escaped(file).replace(":", "%3A").replace(",", "%2C")
        terminal.line(f"::error file={name},line={line},title=jtrans check::{_escaped(f'{message}; {help}')}")


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
