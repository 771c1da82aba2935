"""Translates Jenkinsfiles into GitHub Actions, GitLab CI or Buildkite pipelines that behave the same.

The names are those of `jtrans.api`. It is imported on first use, since the command line also starts in this package.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jtrans.api import *  # noqa: F403
    from jtrans.version import __version__ as __version__
else:

    def __getattr__(name: str) -> object:
        if find_spec(f"jtrans.{name}"):
            return import_module(f"jtrans.{name}")
        return getattr(import_module("jtrans.api"), name)

    def __dir__() -> list[str]:
        return import_module("jtrans.api").__all__
