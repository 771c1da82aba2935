"""Each folder of `fixtures/` with its IR, plan, three outputs and findings, one file for each in its `expected/`.

After a change, run `pytest tests/test_golden.py --snapshot-update` and read the diff.
"""

import io
from functools import cache
from pathlib import Path

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

import jtrans
from jtrans.cli.terminal import Terminal
from jtrans.config.model import TARGETS
from jtrans.project import header
from jtrans.views import tree
from tools.show_plan import plans

pytestmark = pytest.mark.filterwarnings("ignore:\\s*Can not relate snapshot name")
FIXTURES = Path(__file__).parent / "fixtures"
every_fixture = pytest.mark.parametrize("name", sorted(path.parent.name for path in FIXTURES.glob("*/Jenkinsfile")))


class TextFile(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT

    @classmethod
    def dirname(cls, *, test_location):
        return str(FIXTURES / test_location.item.callspec.params["name"] / "expected")

    @classmethod
    def get_snapshot_name(cls, *, test_location, index=0):
        return test_location.item.callspec.params.get("target") or test_location.methodname.removeprefix("test_")

    @classmethod
    def matches_test_location(cls, *, test_location, snapshot_location):
        return snapshot_location == cls.get_location(test_location=test_location, index=0)


class YamlFile(TextFile):
    file_extension = "yml"


@cache
def results(name):
    root = FIXTURES / name
    libraries = {folder.name: folder for folder in sorted(root.glob("libraries/*"))}
    converted = jtrans.convert_all(root / "Jenkinsfile", TARGETS, root=root, libraries=libraries)
    found = {result.target: result for result in converted}
    assert [result.findings for result in found.values() if result.status == "failed"] == []
    return found


@every_fixture
def test_ir(name, snapshot):
    assert tree.render(results(name)["github"].pipeline) == snapshot(extension_class=TextFile)


@every_fixture
def test_plan(name, snapshot):
    *_, last = plans(FIXTURES / name / "Jenkinsfile", "gitlab").values()
    assert last == snapshot(extension_class=TextFile)


@pytest.mark.parametrize("target", TARGETS)
@every_fixture
def test_output(name, target, snapshot):
    files = results(name)[target].files
    bodies = (f"--- # {path}\n" + header.parse(path, text).body.lstrip("\n") for path, text in files.items())
    assert "".join(bodies) == snapshot(extension_class=YamlFile)


@every_fixture
def test_findings(name, snapshot):
    terminal = Terminal(text := io.StringIO())
    terminal.coloured = False
    for target, result in results(name).items():
        terminal.line(f"=== {target}: {result.status}\n")
        for finding in result.findings:
            terminal.finding(finding, result.source_lines.get((finding.file, finding.line), ""))
    assert text.getvalue() == snapshot(extension_class=TextFile)
