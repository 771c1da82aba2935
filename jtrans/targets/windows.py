"""A Windows job's script, for the platforms whose own shell there is PowerShell or cmd."""

from __future__ import annotations

from jtrans.targets import rules
from jtrans.targets.dialect import Dialect

HELPERS, SCRIPT = "BASH_HELPERS", "BASH_SCRIPT"
SOURCE = f"source <(printenv {HELPERS} {SCRIPT})"
"""The script goes through the environment, where neither PowerShell nor cmd reads it."""


def report_git_bash(dialect: Dialect, advice: str = "install Git for Windows in its default folder") -> None:
    message = "Windows jobs run their flow in Git for Windows' Bash, which hands each script to cmd or PowerShell"
    dialect.report(rules.GIT_BASH.at(dialect.start, message, advice))
