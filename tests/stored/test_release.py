"""What users stored with release 0.1.0 still opens, and what they wrote from its manual still runs.

That release made the files in `0.1.0/`, so they are never edited or regenerated.
"""

import json
import shutil
from collections import Counter
from pathlib import Path

import jsonschema
import pytest
import yaml

import jtrans
from jtrans.cli import main
from jtrans.resources import data_file
from jtrans.views import stored

RELEASE = Path(__file__).parent / "0.1.0"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    root = shutil.copytree(RELEASE / "repository", tmp_path / "repository")
    (root / ".git").mkdir()
    monkeypatch.chdir(root)
    return root


def values(data):
    if isinstance(data, dict):
        return [value for key, item in data.items() if key != "type" for value in values(item)]
    return [value for item in data for value in values(item)] if isinstance(data, list) else [data]


def test_ir_opens_whole():
    """Give a new field a default. A class, field or value that is renamed or removed needs a migration in `stored`."""
    text = (RELEASE / "ir.json").read_text()
    again = json.loads(stored.dumps(stored.loads(text)))
    assert not Counter(values(json.loads(text)["pipeline"])) - Counter(values(again["pipeline"]))


@pytest.mark.parametrize("form", ["tree", "mermaid"])
def test_ir_can_be_shown(form, capsys):
    assert main(["inspect", str(RELEASE / "ir.json"), "--format", form]) == 0
    assert "a100" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["report", "audit"])
def test_json_keeps_its_schema(name):
    schema = json.loads(data_file("schemas", f"{name}.schema.json").read_text())
    jsonschema.validate(json.loads((RELEASE / f"{name}.json").read_text()), schema)


def test_settings_keep_their_meaning():
    config = jtrans.load_config(RELEASE / "settings.yml")
    assert config.variables == {"REGION": "no", "DEBUG": "true", "MODE": "0755", "HOSTS": "a, b"}
    assert (config.parameters["ZONES"].default, config.parameters["ANSWER"].default) == ("a, b", "yes")
    assert (config.schedules, config.timezone) == (("H 2,14 * * 1-5",), "America/New_York")
    assert (config.branches, config.targets, config.trial) == (("release/*",), ("github",), False)
    assert config.caches[1].stages == ("Build, test",)
    assert config.runners["a100"].targets == {"github": ("self-hosted", "a100"), "buildkite": ("queue=gpu",)}
    assert config.for_source("Jenkinsfile.nightly").shell == "sh"


def test_a_repository_is_converted_again_without_force(repository):
    before = sorted(repository.rglob("*.yml"))
    assert main(["convert", "--strict"]) == 0
    assert main(["check"]) == 0
    assert set(before) <= set(repository.rglob("*.yml"))
    nightly = yaml.safe_load((repository / ".github/workflows/ci-nightly.yml").read_text())
    assert "schedule" not in nightly.get("on", nightly.get(True)), "it was a trial"


@pytest.mark.parametrize(("command", "name"), [("convert", "report.json"), ("audit", "audit.json")])
def test_a_report_is_replaced_by_a_newer_one(repository, command, name):
    shutil.copy(RELEASE / name, name)
    assert main([command, "--report", name]) == 0


@pytest.mark.parametrize("code", (RELEASE / "library-examples.txt").read_text().split("# ---\n"), ids=lambda _: "")
def test_the_examples_of_the_library_run_unchanged(code, tmp_path, monkeypatch):
    checkouts = {
        "platform/vars/buildApp.groovy": "def call() { sh 'make' }",
        "platform/jtrans.yml": "runners: {linux: ubuntu-latest}",
        "api/Jenkinsfile": "@Library('platform') _\nnode('linux') { checkout scm; buildApp() }",
    }
    for name, text in checkouts.items():
        path = tmp_path / "checkouts" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    (tmp_path / "checkouts/api/.git").mkdir()
    monkeypatch.chdir(tmp_path)
    exec(code, {})
