"""No file of settings is passed over in silence."""

import pytest


def test_the_other_ending_is_read_by_every_command(repo):
    repo.write("jtrans.yaml", "targets: github\nrunners:\n  linux: ubuntu-24.04\n")
    repo.write("Jenkinsfile", "node('linux') { sh 'make' }; node('arm') { sh 'make' }")
    for command in ("init", "convert", "check", "convert", "audit"):
        repo.run(command)
    assert "ubuntu-24.04" in repo.read(".github/workflows/ci.yml")
    assert "arm:" in repo.read("jtrans.yaml") and "jtrans.yml" not in repo.files()


def test_both_endings_are_refused_unless_one_extends_the_other(repo):
    repo.write("jtrans.yaml", "trial: true")
    repo.write("jtrans.yml", "targets: github")
    assert "jtrans.yaml looks like settings" in repo.run("convert", 2).err
    repo.write("jtrans.yml", "extends: jtrans.yaml\ntargets: github")
    repo.run("convert")


@pytest.mark.parametrize("name", [".jtrans.yml", "JTrans.yml", "jtrans.yml.txt", "ci/jtrans.yml"])
def test_a_file_that_would_be_missed(repo, name):
    repo.job("ci/Jenkinsfile", "make")
    repo.write(name, "trial: true")
    assert f"{name} looks like settings" in repo.run("convert ci/Jenkinsfile --to github", 2).err
    repo.run(f"convert ci/Jenkinsfile --to github --config {name}")
