"""The commands, and how a run ends."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from jtrans.cli.terminal import Terminal
from jtrans.errors import JtransError
from jtrans.version import __version__

# A command's module is imported only for that command, or for help.
_COMMANDS = ("convert", "check", "audit", "inspect", "init", "hand-over")
_EXAMPLES = """\b
Examples:
  jtrans audit ~/checkouts       what would a migration take?
  jtrans init                    write a jtrans.yml to fill in
  jtrans convert --to github     translate ./Jenkinsfile
  jtrans check                   is the YAML still in sync?

\b
Exit status: 0 done; 1 out of sync, or not complete under --strict; 2 bad input or usage.
"""
_INTERRUPTED = 130


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"jtrans {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Translate Jenkinsfiles into GitHub Actions, GitLab CI or Buildkite pipelines that behave the same."""


def build_app(only: str = "") -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback(epilog=_EXAMPLES)(_root)
    for name in [only] if only in _COMMANDS else _COMMANDS:
        function = name.replace("-", "_")
        module = import_module(f"jtrans.cli.{function}")
        app.command(name, epilog=getattr(module, "EXAMPLES", None))(getattr(module, function))
    return app


def run(arguments: list[str]) -> int:
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, 20, 20)  # Trees and imports make many objects and little garbage.
    try:
        return _dispatch(arguments)
    except JtransError as error:
        Terminal().finding(error.finding, error.source_line)
    except Exception as error:
        if os.environ.get("JTRANS_DEBUG"):
            raise
        from jtrans.project.conversion import internal_error

        reason = str(error) if isinstance(error, OSError) else internal_error(error, "").message
        Terminal().line(("error", "bold red"), f": {reason}")
    finally:
        gc.set_threshold(*thresholds)
    return 2


def _dispatch(arguments: list[str]) -> int:
    try:
        build_app(arguments[0] if arguments else "")(arguments, prog_name="jtrans")
        status = 0
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
    if status == _INTERRUPTED:
        print("interrupted; no file was left half written", file=sys.stderr)
    return status
