"""Translates Jenkinsfiles into GitHub Actions, GitLab CI or Buildkite pipelines that behave the same.

Names are imported on first use, so that the command line starts quickly.
"""

from jtrans.version import __version__

TYPE_CHECKING = False  # Importing `typing` would be a tenth of the time of `jtrans --version`.
if TYPE_CHECKING:
    from jtrans.api import check, convert, convert_all, convert_file, parse, parse_file, write
    from jtrans.config.loader import load_config
    from jtrans.config.model import Acceptance, Config, Runner, StepMapping
    from jtrans.discover import find_jenkinsfiles
    from jtrans.errors import (
        ConfigError,
        DeclarativeError,
        InputError,
        JtransError,
        LimitError,
        OutputError,
        ParseError,
    )
    from jtrans.findings import Finding
    from jtrans.fleet import audit
    from jtrans.ir.pipeline import Pipeline
    from jtrans.ir.walk import walk
    from jtrans.project.drift import CheckResult, Drift
    from jtrans.project.result import Result

_HOMES = {
    "jtrans.api": "check convert convert_all convert_file parse parse_file write",
    "jtrans.config.loader": "load_config",
    "jtrans.config.model": "Acceptance Config Runner StepMapping",
    "jtrans.discover": "find_jenkinsfiles",
    "jtrans.errors": "ConfigError DeclarativeError InputError JtransError LimitError OutputError ParseError",
    "jtrans.findings": "Finding",
    "jtrans.fleet": "audit",
    "jtrans.ir.pipeline": "Pipeline",
    "jtrans.ir.walk": "walk",
    "jtrans.project.drift": "CheckResult Drift",
    "jtrans.project.result": "Result",
}

__all__ = [
    "Acceptance",
    "CheckResult",
    "Config",
    "ConfigError",
    "DeclarativeError",
    "Drift",
    "Finding",
    "InputError",
    "JtransError",
    "LimitError",
    "OutputError",
    "ParseError",
    "Pipeline",
    "Result",
    "Runner",
    "StepMapping",
    "__version__",
    "audit",
    "check",
    "convert",
    "convert_all",
    "convert_file",
    "find_jenkinsfiles",
    "load_config",
    "parse",
    "parse_file",
    "walk",
    "write",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'jtrans' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
