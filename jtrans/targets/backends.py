"""Chooses the backend, and loads only that one."""

from __future__ import annotations

from jtrans.ir.pipeline import Pipeline
from jtrans.targets.translation import Options, Translation


def translate(pipeline: Pipeline, options: Options) -> Translation:
    if options.target == "github":
        from jtrans.targets.github.workflow import GitHub

        return GitHub(pipeline, options).translate()
    if options.target == "gitlab":
        from jtrans.targets.gitlab.pipeline import GitLab

        return GitLab(pipeline, options).translate()
    from jtrans.targets.buildkite.pipeline import Buildkite

    return Buildkite(pipeline, options).translate()
