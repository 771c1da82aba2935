"""Chooses the backend, and loads only that one."""

from __future__ import annotations

from dataclasses import replace

from jtrans.config.model import Config
from jtrans.ir.pipeline import MULTIBRANCH, Pipeline
from jtrans.targets.translation import Options, Translation


def translate(pipeline: Pipeline, options: Options) -> Translation:
    options = replace(options, config=_with_own_triggers(options.config, pipeline))
    if options.target == "github":
        from jtrans.targets.github.workflow import GitHub

        return GitHub(pipeline, options).translate()
    if options.target == "gitlab":
        from jtrans.targets.gitlab.pipeline import GitLab

        return GitLab(pipeline, options).translate()
    from jtrans.targets.buildkite.pipeline import Buildkite

    return Buildkite(pipeline, options).translate()


def _with_own_triggers(config: Config, pipeline: Pipeline) -> Config:
    if config.triggers is not None or pipeline.triggers in ((), MULTIBRANCH):
        return config
    return replace(config, triggers=pipeline.triggers, branches=config.branches or pipeline.branches)
