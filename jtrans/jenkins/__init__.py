"""The front end: evaluates a Jenkinsfile as far as it can be known, and gives what remains as the IR."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping
    from pathlib import Path

    from jtrans.config.model import Config
    from jtrans.ir.pipeline import Pipeline


def evaluate(text: str, file: str, *, root: Path | None, config: Config, libraries: Mapping[str, Path]) -> Pipeline:
    """The pipeline that `text` describes. `file` names it in spans; without a `root` no side file is read."""
    from jtrans.jenkins.evaluator.program import run_program
    from jtrans.jenkins.steps import Jenkins

    return run_program(text, file, root, config, libraries, Jenkins)
