"""No command costs a user a file, or leaves two pipelines for one Jenkinsfile."""

import io
import os
import sys

import pytest

import jtrans

CI = ".github/workflows/ci.yml"
SHIP, LAUNCH = ".github/workflows/ship.yml", ".github/workflows/launch.yml"
REPORTING = ["convert --to github", "convert --to github --force", "convert --to github --stdout", "check", "audit"]


def codes(results):
    return [finding["code"] for result in results for finding in result["findings"]]


@pytest.mark.parametrize("command", REPORTING)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("NOTES.md", "# Move from Jenkins to GitHub Actions\n\nOur plan."),
        ("package.json", '{"version": 1, "results": [1]}'),
        ("index.html", "<!doctype html>\n<title>Home</title>"),
        ("requirements.txt", "rich"),
    ],
)
def test_a_report_replaces_no_other_file(repo, command, name, text):
    repo.write(name, text)
    os.symlink(name, f"link-{name}")
    before = repo.files()
    for path in (name, f"link-{name}"):
        assert "not a report" in repo.run(f"{command} --report {path}", 2).err
    assert repo.files() == before


@pytest.mark.parametrize("name", ["jtrans.yml", "JTRANS.yaml", CI, ".github/workflows/CI.yml", "Jenkinsfile"])
@pytest.mark.parametrize("command", ["convert --to github", "convert --to github --stdout", "check --to github"])
def test_a_report_takes_no_place_that_jtrans_uses(repo, command, name):
    repo.run(f"{command} --report {name}", 2)
    assert list(repo.files()) == ["Jenkinsfile"]


@pytest.mark.parametrize(
    "line",
    [
        *(f"convert --to gitlab --report r{ending}" for ending in ("", ".md")),
        *(f"audit --report r.{ending}" for ending in ("json", "md", "html", "txt")),
    ],
)
def test_a_report_replaces_an_empty_file_or_an_earlier_report(repo, line):
    name = line.split()[-1]
    repo.write(name, "")
    repo.run(line)
    repo.write("Jenkinsfile", "node { mystery() }")
    repo.run(line)
    assert "mystery" in repo.read(name)


def test_an_output_cannot_be_the_settings(repo):
    repo.write("jtrans.yml", "output: {gitlab: jtrans.yml}")
    assert "also an input" in repo.run("convert --to gitlab --force", 2).err
    assert repo.read("jtrans.yml") == "output: {gitlab: jtrans.yml}"


@pytest.fixture
def handed_over(repo):
    repo.run("convert --to github")
    repo.run("hand-over Jenkinsfile")
    repo.edit(CI, "make all", "make mine")
    return repo


@pytest.mark.parametrize("paths", ["", ".", "--to github", "--root ."])
def test_force_leaves_a_handed_over_file_that_it_only_found(handed_over, paths):
    assert "handed-over" in codes(handed_over.report(f"convert {paths} --force"))
    assert "make mine" in handed_over.read(CI)


@pytest.mark.parametrize("paths", ["Jenkinsfile", CI, ". Jenkinsfile"])
def test_force_takes_back_what_is_named_and_says_so(handed_over, paths):
    assert "taken-back" in codes(handed_over.report(f"convert {paths} --force"))
    assert "make all" in handed_over.read(CI)


def test_the_library_takes_back_only_what_is_named(handed_over):
    jtrans.write(*jtrans.convert_all(".", ["github"]), force=True)
    assert "make mine" in handed_over.read(CI)
    jtrans.write(jtrans.convert_file("Jenkinsfile", "github"), force=True)
    assert "make all" in handed_over.read(CI)


def test_a_handed_over_pipeline_gets_no_twin_when_its_jenkinsfile_moves(handed_over):
    os.rename("Jenkinsfile", "Jenkinsfile.main")
    handed_over.job("Jenkinsfile.docs", "make docs")
    handed_over.run("convert . --to github --force")
    assert sorted(os.listdir(".github/workflows")) == ["ci.yml", "docs.yml"]
    assert "make mine" in handed_over.read(CI)


def test_force_deletes_no_edited_copy(repo):
    repo.run("convert --to github")
    repo.write(SHIP, repo.read(CI).replace("make all", "make mine"))
    os.symlink("ci.yml", LAUNCH)
    assert "left-over" in codes(repo.report("convert --force"))
    assert "make mine" in repo.read(SHIP) and os.path.islink(LAUNCH)


@pytest.mark.parametrize("target", ["github", "gitlab", "buildkite"])
def test_a_second_repository_does_not_replace_the_output_of_the_first(repo, target):
    repo.job("../other/Jenkinsfile", "make other")
    [result] = repo.report(f"convert --to {target} --out-dir ../out")
    assert "from the repository" in repo.run(f"convert ../other --to {target} --out-dir ../out", 2).err
    repo.job("Jenkinsfile", "make new")
    repo.run(f"convert --to {target} --out-dir ../out")
    assert repo.read(f"../out/{result['outputs'][0]}") == repo.run(f"convert --to {target} --stdout").out


def test_a_shared_folder_keeps_the_pipelines_of_other_repositories(repo):
    repo.job("../other/Jenkinsfile.ship", "make other")
    repo.run("convert ../other --to github --out-dir ../out")
    assert "left-over" not in codes(repo.report("convert --to github --out-dir ../out"))
    os.remove("../out/.jtrans-origins")
    repo.job("Jenkinsfile.launch", "make")
    assert "left-over" in codes(repo.report("convert Jenkinsfile.launch --to github --out-dir ../out"))
    assert "make other" in repo.read(f"../out/{SHIP}")


def test_a_repository_as_output_folder_keeps_its_own_pipeline(repo):
    repo.job("../other/Jenkinsfile", "make other")
    repo.run("convert --to github")
    repo.run("convert ../other --to github --out-dir .", 2)
    assert "make all" in repo.read(CI)


@pytest.mark.parametrize("second", ["../b/Jenkinsfile", "Jenkinsfile"])
def test_files_from_outside_the_root_are_told_apart(repo, second):
    repo.job("../a/Jenkinsfile", "make a")
    repo.job("../b/Jenkinsfile", "make b")
    repo.run("convert ../a/Jenkinsfile --root . --to github")
    assert "another Jenkinsfile" in repo.run(f"convert {second} --root . --to github", 2).err
    repo.job("../a/Jenkinsfile", "make again")
    repo.run("convert ../a/Jenkinsfile --root . --to github")
    assert "make again" in repo.read(CI)


def test_texts_on_standard_input_are_told_apart(repo, monkeypatch):
    for command, status in (("first", 0), ("first", 0), ("second", 2)):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"node {{ sh '{command}' }}".encode())))
        repo.run("convert - --to gitlab", status)
    assert "first" in repo.read(".gitlab-ci.yml")


def test_a_text_that_is_no_file_leaves_no_orphan(repo):
    for name in ("ship", "launch", "ship"):
        jtrans.write(jtrans.convert(f"node {{ sh '{name}' }}", "github", file=f"Jenkinsfile.{name}", root="."))
    assert sorted(os.listdir(".github/workflows")) == ["launch.yml", "ship.yml"]


@pytest.mark.parametrize("options", ["", "--out-dir ../out"])
@pytest.mark.parametrize("command", ["./ship", "./ship --fast"])
@pytest.mark.parametrize("target", ["github", "gitlab", "buildkite"])
def test_a_renamed_jenkinsfile_has_one_pipeline(repo, target, command, options):
    repo.job("Jenkinsfile.ship", "./ship")
    _, old = repo.report(f"convert . --to {target} {options}")
    os.remove("Jenkinsfile.ship")
    repo.job("Jenkinsfile.launch", command)
    results = repo.report(f"convert . --to {target} {options}")
    folder = repo.root / options.removeprefix("--out-dir ")
    assert not (folder / old["outputs"][0]).exists() and (folder / results[1]["outputs"][0]).exists()
    assert "left-over" not in codes(results)
    repo.run(f"check {options}")


def test_two_renamed_jenkinsfiles_keep_what_the_other_has_just_written(repo):
    repo.job("Jenkinsfile.b", "make b")
    repo.run("convert . --to gitlab")
    for old, new in (("Jenkinsfile", "x"), ("Jenkinsfile.b", "y")):
        os.remove(old)
        repo.job(f"Jenkinsfile.{new}", f"make {new}")
    repo.run("convert . --to gitlab")
    assert sorted(name for name in repo.files() if name.endswith(".yml")) == [".gitlab-ci.yml", ".gitlab/ci/y.yml"]


@pytest.mark.parametrize("force", ["", "--force"])
def test_an_edited_pipeline_is_neither_lost_nor_doubled_by_a_rename(repo, force):
    repo.job("Jenkinsfile.ship", "./ship")
    repo.run("convert . --to github")
    repo.edit(SHIP, "./ship", "./mine")
    os.rename("Jenkinsfile.ship", "Jenkinsfile.launch")
    assert "left over" in repo.run(f"convert . --to github {force}", 2).err
    assert "./mine" in repo.read(SHIP) and not os.path.exists(LAUNCH)


def test_the_pipeline_of_a_deleted_jenkinsfile_is_reported_once(repo):
    repo.job("Jenkinsfile.ship", "./ship")
    repo.job("Jenkinsfile.docs", "./docs")
    repo.run("convert . --to github")
    os.remove("Jenkinsfile.ship")
    assert codes(repo.report("convert")).count("left-over") == 1


@pytest.mark.parametrize("name", ["Jenkinsfile.launch", "Jenkinsfile.Ship"])
def test_a_renamed_jenkinsfile_does_not_lose_its_settings(repo, name):
    repo.job("Jenkinsfile.ship", "./ship")
    repo.write("jtrans.yml", "pipelines: {Jenkinsfile.ship: {triggers: [manual]}}")
    repo.run("convert --to github")
    os.rename("Jenkinsfile.ship", name)
    assert "has settings for Jenkinsfile.ship" in repo.run(f"convert {name} --to github", 2).err


def test_a_copy_that_was_set_aside_gets_no_pipeline(repo):
    for name in ("Jenkinsfile_old", "Jenkinsfile.disabled", "Jenkinsfile.ship copy", "Jenkinsfile.ship - Copy (2)"):
        repo.job(name, "./ship")
    repo.job("Jenkinsfile.backup", "./back-up-the-database")
    assert [result["source"] for result in repo.report("convert . --to github")] == [
        "Jenkinsfile",
        "Jenkinsfile.backup",
    ]
