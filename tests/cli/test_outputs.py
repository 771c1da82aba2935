"""Which file a Jenkinsfile gets, and which files are kept."""

import errno
import os

import pytest
import yaml

from jtrans.targets.translation import Document
from jtrans.targets.validation import validate

CI = ".github/workflows/ci.yml"


def test_a_foreign_file_is_kept_unless_forced(repo):
    repo.write(CI, "name: mine\n")
    [result] = repo.report("convert --to github", 2)
    assert (result["status"], result["outputs"], result["findings"][-1]["code"]) == ("failed", [], "file-kept")
    assert repo.read(CI) == "name: mine\n"
    repo.run("convert --to github --force")
    assert "make all" in repo.read(CI)


@pytest.mark.parametrize("edit", ["make mine", "make all # why", "'unclosed"])
def test_an_edit_is_kept_unless_forced(repo, edit):
    repo.run("convert --to github")
    repo.edit(CI, "make all", edit)
    repo.job("Jenkinsfile", "make new")
    assert "edited" in repo.run("convert --to github", 2).err
    assert edit in repo.read(CI)
    repo.run("convert --to github --force")
    assert "make new" in repo.read(CI)


def test_layout_is_no_edit_and_stays_while_the_pipeline_does(repo):
    repo.run("convert --to github")
    repo.edit(CI, "make all", '"make all"')
    repo.run("convert --to github")
    assert '"make all"' in repo.read(CI)
    repo.job("Jenkinsfile", "make new")
    repo.run("convert --to github")
    assert "make new" in repo.read(CI)


def test_a_lone_jenkinsfile_of_any_name_gets_the_default_and_keeps_it(repo):
    repo.job("ci/build.groovy", "make other")
    first = repo.report("convert ci/build.groovy --to gitlab --to buildkite")
    assert [result["outputs"][0] for result in first] == [".gitlab-ci.yml", ".buildkite/pipeline.yml"]
    second = repo.report("convert --to gitlab --to buildkite --force")
    assert [result["outputs"][0] for result in second] == [".gitlab/ci/ci.yml", ".buildkite/ci.yml"]
    assert "make other" in repo.read(".gitlab-ci.yml")
    repo.run("check --strict")


def test_the_note_has_a_valid_job_that_starts_a_second_pipeline(repo):
    repo.job("Jenkinsfile.nightly", "make night")
    _, second = repo.report("convert Jenkinsfile.nightly Jenkinsfile --to gitlab")
    [note] = [finding for finding in second["findings"] if finding["code"] == "hook-in"]
    snippet = yaml.safe_load(note["help"].partition("\n")[2])
    assert snippet["nightly-pipeline"]["trigger"]["include"] == [{"local": ".gitlab/ci/nightly.yml"}]
    validate(Document(".gitlab-ci.yml", snippet, "gitlab"))


@pytest.mark.parametrize("target", ["github", "buildkite"])
@pytest.mark.parametrize("together", [True, False])
def test_similar_names_never_share_a_file(repo, target, together):
    names = ["ci/Jenkinsfile", "Jenkinsfile", "a/b/Jenkinsfile", "a-b/Jenkinsfile", "A_b/Jenkinsfile", "日/Jenkinsfile"]
    names.append("pipeline/Jenkinsfile")
    for number, name in enumerate(names):
        repo.job(name, f"make n{number}")
    lines = [" ".join(names)] if together else names
    outputs = {r["source"]: r["outputs"][0] for line in lines for r in repo.report(f"convert {line} --to {target}")}
    assert all(f"make n{number}" in repo.read(outputs[name]) for number, name in enumerate(names))
    assert target != "github" or outputs["Jenkinsfile"] == CI
    repo.run("check --strict")


def test_a_configured_output_lives_beside_hand_written_ci_and_replaces_the_old_one(repo):
    repo.run("convert --to gitlab")
    repo.write("jtrans.yml", "output: {gitlab: build/jenkins.yml}")
    assert "left over" in repo.run("check", 1).out
    assert "removed .gitlab-ci.yml" in repo.run("convert").out
    repo.write(".gitlab-ci.yml", "mine: {script: x}")
    repo.run("convert")
    assert "make all" in repo.read("build/jenkins.yml") and "mine" in repo.read(".gitlab-ci.yml")
    repo.run("check")


def test_two_jenkinsfiles_cannot_be_given_one_output(repo):
    repo.job("Jenkinsfile.b", "make b")
    repo.write("jtrans.yml", "output: {gitlab: one.yml}")
    assert "already the output of Jenkinsfile" in repo.run("convert . --to gitlab", 2).err


def test_a_renamed_jenkinsfile_takes_over_its_file(repo):
    repo.run("convert --to gitlab")
    os.rename("Jenkinsfile", "Jenkinsfile.main")
    assert repo.report("convert Jenkinsfile.main --to gitlab")[0]["outputs"] == [".gitlab-ci.yml"]


def test_repositories_that_share_an_output_folder_get_a_folder_each(repo):
    repo.job("../other/Jenkinsfile", "make other")
    results = repo.report("convert .. --to gitlab --out-dir ../out")
    assert [result["outputs"] for result in results] == [["other/.gitlab-ci.yml"], ["repo/.gitlab-ci.yml"]]
    assert "make other" in repo.read("../out/other/.gitlab-ci.yml")
    assert "2 pipelines" in repo.run("check .. --out-dir ../out").out


def test_nothing_is_written_through_a_link(repo, tmp_path):
    repo.write("../outside/file", "precious")
    os.symlink(tmp_path / "outside", ".github")
    os.symlink(tmp_path / "outside/file", ".gitlab-ci.yml")
    assert "outside the output folder" in repo.run("convert --to github --force", 2).err
    repo.run("convert --to gitlab", 2)
    repo.run("convert --to gitlab --force")
    assert os.listdir("../outside") == ["file"] and repo.read("../outside/file") == "precious"


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), 2, "no space left"),
        (OSError(errno.EROFS, "Read-only file system"), 2, "read-only"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_failed_write_leaves_every_file_whole(repo, monkeypatch, fault, status, message):
    repo.run("convert --to github")
    repo.job("Jenkinsfile", "make new")
    before = repo.files()

    def fail(_):
        raise fault

    monkeypatch.setattr(os, "fsync", fail)
    assert message in repo.run("convert --to github --to buildkite", status).err
    assert repo.files() == before and not os.path.exists(".buildkite")
