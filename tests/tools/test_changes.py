import subprocess

import pytest

from tools import changes, corpus, revisions

# A stand-in for the product, with the part of its library that the tool calls.
PRODUCT = """
import os
from pathlib import Path
from types import SimpleNamespace as Record

def convert_all(path, targets, root, libraries):
    text = Path(path).read_text()
    status, findings, checkout = "complete", [], "checkout@v4"
    CHANGE
    output = f"# jtrans:1 {checkout}\\nname: {text}\\n- uses: {checkout}\\n- run: {sorted(libraries)}\\n"
    return [Record(target=t, status=status, findings=findings, files={"ci.yml": output}, secrets=[]) for t in targets]
"""


@pytest.fixture
def run(tmp_path, capsys):
    project = tmp_path / "project"
    (project / "jtrans").mkdir(parents=True)
    (project / "jtrans/__init__.py").write_text(PRODUCT.replace("CHANGE", "pass"))
    for command in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m first"):
        subprocess.run(["git", *command.split()], cwd=project, check=True, capture_output=True)
    for name in ("api", "docs", "web"):
        (tmp_path / "cases" / name).mkdir(parents=True)
        (tmp_path / "cases" / name / "Jenkinsfile").write_text(name)

    def run(change, *options):
        revisions.state_of.cache_clear()
        (project / "jtrans/__init__.py").write_text(PRODUCT.replace("CHANGE", change))
        places = [f"--cases={tmp_path}/cases", f"--project={project}", f"--cache={tmp_path}/cache"]
        status = changes.main([*places, "--to=github", "-j1", *options])
        return status, *capsys.readouterr()

    return run


def test_equal_code_is_converted_once_until_an_input_changes(run, tmp_path):
    status, out, err = run("pass")
    assert (status, err) == (
        0,
        "HEAD: 3 converted, 0 from the cache\nthe working tree: 0 converted, 3 from the cache\n",
    )
    assert "0 of 3 conversions differ" in out
    (tmp_path / "cases/api/jtrans.yml").write_text("")
    assert "HEAD: 1 converted, 2 from the cache" in run("pass")[2]


def test_a_change_in_every_file_is_shown_once(run):
    status, out, _ = run("checkout = 'checkout@v5'")
    assert status == 1
    assert "Kind 1: 3 files on github" in out
    assert (out.count("-- uses: checkout@v4"), out.count("+- uses: checkout@v5"), out.count("jtrans:1")) == (1, 1, 0)


def test_statuses_and_findings(run):
    finding = "Record(level='manual', code='odd', file='Jenkinsfile', line=1, column=2, message='Odd', help='')"
    _, out, _ = run(f"if text == 'web': status, findings = 'partial', [{finding}]")
    assert "Status complete -> partial: 1 file on github\n  cases/web/Jenkinsfile\n" in out
    assert "Finding new manual[odd]: 1 file on github\n  cases/web/Jenkinsfile Jenkinsfile:1:2: Odd\n" in out
    assert "complete on github: 3 -> 2" in out


@pytest.mark.parametrize("fault", ["1 / 0", "os.abort()"])
def test_a_crash_does_not_stop_the_other_files(run, fault):
    _, out, _ = run(f"if text == 'api': {fault}")
    assert "Status complete -> crashed: 1 file" in out
    assert "1 of 3 conversions differ" in out


def test_two_commits_leave_the_working_tree_out(run):
    assert run("checkout = 'other'", "--new=HEAD", "--only=web")[:2] == (
        0,
        "0 of 1 conversions differ, with 0 kinds of edit\ncomplete on github: 1 -> 1\n",
    )


def test_edits_that_differ_only_in_a_name_are_one_kind():
    added = [f"rm -rf --one-file-system {name}" for name in ("api", "web")] + ["git clean -fdx"]
    edits = [edit for line in added for edit in changes.edits_of(changes.Case(line, "gitlab"), "ci.yml", [], [line])]
    assert [len(kind) for kind in changes.kinds_of(edits)] == [2, 1]


def test_a_finding_at_the_same_place_is_reworded_and_one_at_another_level_is_not():
    old = [["note", "a", "f:1:1", "Old", ""], ["manual", "b", "f:2:1", "Same", ""]]
    new = [["note", "a", "f:1:1", "New", ""], ["review", "b", "f:2:1", "Same", ""]]
    assert dict(changes.changed_findings(old, new)) == {
        "reworded note[a]": "f:1:1: Old => New",
        "new review[b]": "f:2:1: Same",
        "gone manual[b]": "f:2:1: Same",
    }


def test_a_case_brings_its_libraries_and_may_name_its_file(tmp_path):
    (tmp_path / "job/libraries/shared").mkdir(parents=True)
    (tmp_path / "job/libraries/shared/Jenkinsfile").write_text("")
    (tmp_path / "job/case.toml").write_text('job = "config.xml"')
    [entry] = corpus.cases(tmp_path)
    assert (entry.path, entry.root) == (tmp_path / "job/config.xml", tmp_path / "job")
    assert entry.libraries == {"shared": tmp_path / "job/libraries/shared"}
