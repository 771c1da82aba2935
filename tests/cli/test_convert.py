import io
import json
import os
import subprocess
import sys

import jsonschema
import pytest
import yaml

import jtrans
from jtrans.project import conversion
from jtrans.resources import data_file

CI = ".github/workflows/ci.yml"
ALL = "--to github --to gitlab --to buildkite"
DEPLOY = """\
node('linux') {
  withCredentials([usernamePassword(credentialsId: 'hub', usernameVariable: 'U', passwordVariable: 'P')]) {
    stage('a|<b>') { sh './login' }
  }
  deployChart env: 'staging'
}
"""


def test_each_target_gets_its_default_file(repo):
    results = repo.report(f"convert {ALL}")
    assert [result["outputs"] for result in results] == [[CI], [".gitlab-ci.yml"], [".buildkite/pipeline.yml"]]
    assert all(result["status"] == "complete" and "make all" in repo.read(result["outputs"][0]) for result in results)
    assert "unchanged .gitlab-ci.yml" in repo.run(f"convert {ALL}").out


def test_stdout_prints_the_file_and_writes_nothing(repo):
    before = repo.files()
    printed = repo.run("convert --to github --stdout").out
    assert repo.files() == before
    assert len(list(yaml.safe_load_all(repo.run(f"convert {ALL} --stdout").out))) == 3
    repo.run("convert --to github")
    assert repo.read(CI) == printed


def test_standard_input(repo, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"node { sh 'from-stdin' }")))
    assert "from-stdin" in repo.run("convert - --to gitlab --stdout").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_bytes_depend_on_neither_the_place_nor_the_saved_form(repo, tmp_path, encoding):
    other = tmp_path / "else where" / "Jenkinsfile"
    other.parent.mkdir()
    other.write_bytes(repo.read("Jenkinsfile").replace("\n", "\r\n").rstrip().encode(encoding))
    assert jtrans.convert_file(other, "github").files == jtrans.convert_file("Jenkinsfile", "github").files


def test_a_partial_pipeline_shows_its_finding_and_fails_only_when_strict(repo):
    repo.write("Jenkinsfile", DEPLOY)
    run = repo.run("convert --to github")
    assert "manual[unknown-step]" in run.err and "5 |   deployChart env: 'staging'" in run.err
    assert "partial" in run.out and "gh secret set HUB_USR" in run.out
    repo.run("convert --to github --strict", 1)


def test_an_accepted_finding_becomes_a_note(repo):
    repo.write("Jenkinsfile", DEPLOY)
    repo.write("jtrans.yml", "accepted: [{code: unknown-step, subject: 'deploy*', reason: Argo does it}]")
    [result] = repo.report("convert --to gitlab --strict")
    [finding] = [finding for finding in result["findings"] if finding["code"] == "unknown-step"]
    assert finding["level"] == "note" and "Argo does it" in finding["help"]


def test_reports(repo):
    repo.write("Jenkinsfile", DEPLOY)
    repo.write("Jenkinsfile.bad", "node {")
    report = {"version": 1, "results": repo.report(f"convert . {ALL}", 2)}
    jsonschema.validate(report, json.loads(data_file("schemas", "report.schema.json").read_text()))
    repo.run("convert --to gitlab --report pr.md")
    text = repo.read("pr.md")
    assert "- [ ] Secret `HUB_PSW`" in text and "- [ ] `Jenkinsfile:5`" in text and "| `a\\|<b>` |" in text


def test_a_report_does_not_replace_an_input(repo):
    repo.run("convert --to github --report Jenkinsfile", 2)
    assert "make all" in repo.read("Jenkinsfile")


def test_one_bad_file_does_not_stop_the_others(repo):
    repo.write("a/Jenkinsfile", "node {")
    repo.job("b/Jenkinsfile", "make b")
    repo.write("Jenkinsfile_utils.groovy", "def build() { sh 'make' }\nreturn this\n")
    repo.job("node_modules/c/Jenkinsfile", "make c")
    results = repo.report("convert . absent --to github", 2)
    assert [(result["source"], result["status"]) for result in results] == [
        ("Jenkinsfile", "complete"),
        ("a/Jenkinsfile", "failed"),
        ("b/Jenkinsfile", "complete"),
        ("absent", "failed"),
    ]
    assert sorted(os.listdir(".github/workflows")) == ["b.yml", "ci.yml"]


def test_an_unexpected_exception_is_one_files_error(repo, monkeypatch):
    repo.job("Jenkinsfile.ok", "make")
    evaluate = conversion.evaluate
    monkeypatch.setattr(conversion, "evaluate", lambda r, s: evaluate(r, s) if s.name != "Jenkinsfile" else {}[1])
    broken, fine = repo.report("convert . --to github", 2)
    assert broken["findings"][0]["code"] == "internal-error" and fine["status"] == "complete"


@pytest.mark.parametrize(
    "options",
    ["", "--to jenkins", "--to github --library x", "--to github --root absent", "--to github --config absent.yml"],
)
def test_bad_usage(repo, options):
    assert repo.run(f"convert {options}", 2).err
    assert list(repo.files()) == ["Jenkinsfile"]


def test_control_characters_do_not_reach_the_terminal(repo):
    repo.write("Jenkinsfile", "node('a\x1b[2J') { mystery '\x1b]0;x\x07\x9b' }")
    run = repo.run("convert --to github --stdout")
    assert "\\x1b]0;x" in run.err and not set(run.out + run.err) & set("\x1b\x07\x9b")


def test_colour_can_be_forced_and_no_color_wins(repo, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in repo.run("convert --to github").out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in repo.run("convert --to github").out


def test_without_a_target_the_earlier_conversions_are_repeated(repo):
    repo.job("Jenkinsfile.nightly", "make all")
    repo.run("convert . --to github --trial")
    repo.job("Jenkinsfile.nightly", "make more")
    repo.run("convert")
    assert "make more" in repo.read(".github/workflows/nightly.yml")
    assert "push" not in yaml.safe_load(repo.read(CI))[True]
    repo.run("convert --no-trial")
    assert "push" in yaml.safe_load(repo.read(CI))[True]


def test_overrides_survive_regeneration(repo):
    repo.run("convert --to github")
    [job] = yaml.safe_load(repo.read(CI))["jobs"]
    change = {"timeout-minutes": 7, "steps": {"Build": {"continue-on-error": True}}}
    repo.write("jtrans.yml", json.dumps({"overrides": {"github": {"jobs": {job: change}}}}))
    repo.run("convert")
    data = yaml.safe_load(repo.read(CI))["jobs"][job]
    assert data["timeout-minutes"] == 7 and data["steps"][-1]["continue-on-error"] and data["steps"][-1]["run"]
    repo.edit("jtrans.yml", "Build", "Built")
    assert "names `Built`" in repo.run("convert", 2).err
    repo.write("jtrans.yml", "overrides: {github: {job: {}}}")
    assert "invalid-output" in repo.run("convert", 2).err


@pytest.mark.parametrize("command", ["convert", "check", "init", "hand-over"])
def test_help_has_examples(repo, command):
    assert f"  jtrans {command} " in repo.run(f"{command} --help").out.partition("Examples:")[2]


def test_completion(repo):
    env = os.environ | {"_JTRANS_COMPLETE": "complete_bash", "COMP_WORDS": "jtrans convert --to gi", "COMP_CWORD": "3"}
    done = subprocess.run([sys.executable, "-m", "jtrans"], env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["github", "gitlab"]
