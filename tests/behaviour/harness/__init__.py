"""Runs generated pipelines in a real shell, with just enough of each platform around them.

Jobs run one after another, each in a fresh workspace. Containers and caches are left out. Time is pretended.
"""

import tempfile
from functools import cache
from pathlib import Path

import pytest

import jtrans
from tests.behaviour.harness import buildkite, github, gitlab
from tests.behaviour.harness.world import Build, Outcome, World

PLATFORMS = {"github": github.run, "gitlab": gitlab.run, "buildkite": buildkite.run}
every_target = pytest.mark.parametrize("target", PLATFORMS)


@cache
def _converted(source, target, jobs, trial, root, settings):
    return jtrans.convert(source, target, jobs=jobs, trial=trial, root=root, config=jtrans.Config(**dict(settings)))


def run(
    source,
    target,
    *,
    jobs=None,
    trial=None,
    unstable="fail-on-tests",
    status="complete",
    root=None,
    settings=(),
    **build,
):
    """Converts a Jenkinsfile and runs the result. `settings` has fields of `Config`, and `build` those of `Build`."""
    converted = _converted(source, target, jobs, trial, root, (("unstable", unstable), *dict(settings).items()))
    assert converted.status == status, [f"{finding.code}: {finding.message}" for finding in converted.findings]
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve(), converted, Build(**build))
        result = PLATFORMS[target](world)
        result = "cancelled" if world.clock.cancelled else result
        log, shown = "".join(world.log), "\n".join(world.shown)
        return Outcome(
            result,
            world.calls(),
            log,
            world.files_with_secrets(),
            shown,
            world.stored,
            world.archived,
            world.clock.now / 60,
        )
