"""`jtrans audit`."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from jtrans import fleet
from jtrans.cli import options
from jtrans.cli.terminal import Terminal
from jtrans.project import report_file

EXAMPLES = """\b
Examples:
  jtrans audit ~/checkouts
  jtrans audit ~/checkouts --to gitlab --library platform=../jenkins-lib --report audit.html
  jtrans audit api web --format json | jq '.blockers[0]'
"""
_BAR_WIDTH = 24


class Format(StrEnum):
    table = "table"
    json = "json"
    markdown = "markdown"
    html = "html"


_SUFFIXES = {".json": Format.json, ".md": Format.markdown, ".html": Format.html, ".txt": Format.table}
_RENDERERS: dict[Format, Callable[[fleet.Audit], str]] = {
    Format.table: fleet.Audit.to_text,
    Format.json: fleet.Audit.to_json,
    Format.markdown: fleet.Audit.to_markdown,
    Format.html: fleet.Audit.to_html,
}


def audit(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DIR]...", help="A checkout, a folder of checkouts, or a file. Default: this folder."),
    ] = None,
    to: options.ToOption = None,
    form: Annotated[Format, typer.Option("--format", help="What to print.")] = Format.table,
    reports: Annotated[
        list[Path] | None,
        typer.Option("--report", metavar="FILE", help="Also write a .html, .md, .json or .txt file; may repeat."),
    ] = None,
    root: options.RootOption = None,
    config: options.ConfigOption = None,
    library: options.LibraryOption = None,
    workers: Annotated[
        int | None, typer.Option("--workers", min=1, metavar="N", help="Processes to use. Default: one for each core.")
    ] = None,
    strict: options.StrictOption = False,
) -> None:
    """Show what migrating many repositories would take.

    Writes no pipeline. Without --to, each Jenkinsfile gets the targets of its jtrans.yml, else github.
    """
    forms = {path: _format_of(path) for path in reports or ()}
    for path in forms:
        report_file.check_place(path)
    targets, libraries = options.targets(to), options.libraries(library)
    with _progress() as progress:
        found = fleet.audit(
            folders or ["."], targets, root=root, config=config, libraries=libraries, workers=workers, progress=progress
        )
    for path, kind in forms.items():
        report_file.write(path, _RENDERERS[kind](found))
    _print(found, form)
    raise typer.Exit(2 if found.summary.failed else 1 if strict and found.summary.partial else 0)


def _format_of(path: Path) -> Format:
    if path.suffix.lower() not in _SUFFIXES:
        raise typer.BadParameter(f"{str(path)!r} ends in none of {', '.join(_SUFFIXES)}", param_hint="--report")
    return _SUFFIXES[path.suffix.lower()]


def _print(found: fleet.Audit, form: Format) -> None:
    encoding = "utf-8"
    if form is Format.table:
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
        text, encoding = found.to_text(width=width, colour=Terminal(sys.stdout).coloured), sys.stdout.encoding
    else:
        text = _RENDERERS[form](found)
    sys.stdout.buffer.write(text.encode(encoding, "backslashreplace"))
    sys.stdout.flush()


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None] | None]:
    """A line that redraws itself and is gone at the end. It uses no thread, since the workers are forked."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return

    def show(done: int, total: int) -> None:
        bar = "#" * (_BAR_WIDTH * done // total)
        print(f"\rAuditing [{bar:{_BAR_WIDTH}}] {done}/{total}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
