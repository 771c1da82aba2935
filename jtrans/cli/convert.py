"""`jtrans convert`."""

from pathlib import Path
from typing import Annotated

import typer

from jtrans.cli import options
from jtrans.cli.converting import inputs, run_conversion
from jtrans.project import batch

__all__ = ["convert", "default_input", "inputs"]

EXAMPLES = """\b
Examples:
  jtrans convert --to github
  jtrans convert ci/Jenkinsfile.gpu --to gitlab --to buildkite --report pr.md
  jtrans convert . --to github --library platform=../jenkins-lib --trial
  jtrans convert - --to gitlab --stdout < Jenkinsfile
"""


def convert(
    paths: options.PathsArgument = None,
    to: options.ToOption = None,
    root: options.RootOption = None,
    out_dir: options.OutDirOption = None,
    stdout: Annotated[bool, typer.Option("--stdout", help="Print the YAML and write nothing.")] = False,
    config: options.ConfigOption = None,
    jobs: options.JobsOption = None,
    library: options.LibraryOption = None,
    trial: options.TrialOption = None,
    report_file: options.ReportOption = None,
    strict: options.StrictOption = False,
    force: Annotated[
        bool, typer.Option("--force", help="Overwrite a file that jtrans did not write, or that was edited since.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only what needs work by hand.")] = False,
) -> None:
    """Translate Jenkinsfiles into pipelines.

    Without --to, the pipelines that were generated before are generated again, with the same options.
    """
    request = batch.Request(
        options.targets(to), root, config, options.libraries(library), out_dir, options.jobs_mode(jobs), trial
    )
    raise typer.Exit(
        run_conversion(paths, request, report_file, stdout=stdout, strict=strict, force=force, quiet=quiet)
    )


def default_input(root: Path | None) -> Path:
    return Path("Jenkinsfile") if root is None else root / "Jenkinsfile"
