"""Outputs use actions and plugins only as `actions.toml` records them."""

import tomllib
from functools import cache
from pathlib import Path

import pytest
import yaml

import jtrans
from jtrans.config.model import ToolSetting
from jtrans.targets.buildkite import docker_plugin
from jtrans.targets.github.tools import SET_UPS

RECORDS = tomllib.loads(Path(__file__).with_name("actions.toml").read_text(encoding="utf-8"))
FIXTURES = sorted((Path(__file__).parents[1] / "fixtures").glob("*/Jenkinsfile"))
FILES = """
node('a') {
  checkout([$class: 'GitSCM', branches: scm.branches, userRemoteConfigs: scm.userRemoteConfigs,
            extensions: [[$class: 'GitLFSPull'], [$class: 'SubmoduleOption', recursiveSubmodules: true]]])
  sh 'make'
  stash name: 'one', includes: 'out/**'
  if (params.BOTH) { stash name: 'two', includes: 'lib/**', allowEmpty: true }
  archiveArtifacts artifacts: '.logs/*.log', allowEmptyArchive: true
  junit 'reports/*.xml'
}
node('b') { unstash 'one'; if (params.BOTH) { unstash 'two' }; sh 'make check' }
"""


def uses_in(data):
    """Each action or plugin, with its inputs."""
    if isinstance(data, dict):
        if "uses" in data and not data["uses"].startswith("./"):
            yield data["uses"], data.get("with", {})
        for plugin in data.get("plugins", ()):
            yield from plugin.items()
    for child in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from uses_in(child)


@cache
def uses(target, enterprise_server):
    config = jtrans.Config(enterprise_server=enterprise_server)
    results = [jtrans.convert(FILES, target, config=config)]
    for kind in SET_UPS:
        settings = config.updated(tools={"it": ToolSetting(kind=kind, version="3.9.1")})
        results.append(jtrans.convert("node { sh \"${tool 'it'}/bin/run\" }", target, config=settings))
    for path in FIXTURES:
        libraries = {folder.name: folder for folder in path.parent.glob("libraries/*")}
        results.append(jtrans.convert_file(path, target, root=path.parent, config=config, libraries=libraries))
    texts = [text for result in results for path, text in result.files.items() if path.endswith(".yml")]
    return [use for text in texts for use in uses_in(yaml.safe_load(text))]


WAYS = [("github", False), ("github", True), ("buildkite", False)]


@pytest.mark.parametrize(("target", "enterprise_server"), WAYS)
def test_only_recorded_versions_and_inputs_are_used(target, enterprise_server):
    for name, inputs in uses(target, enterprise_server):
        record = RECORDS[name]
        assert set(inputs) <= set(record["inputs"].split()), name
        assert record.get("always", {}).items() <= inputs.items(), name


def test_every_record_is_used():
    assert {name for way in WAYS for name, _ in uses(*way)} == set(RECORDS)


def test_every_option_of_docker_becomes_an_input_of_the_plugin():
    [record] = [record for name, record in RECORDS.items() if name.startswith("docker#")]
    assert {*docker_plugin._SINGLE.values(), *docker_plugin._LISTS.values()} <= set(record["inputs"].split())
