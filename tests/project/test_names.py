import pytest

from jtrans.project import header
from jtrans.project.discover import is_jenkinsfile_name
from jtrans.project.naming import pipeline_name


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("Jenkinsfile", "ci"),
        ("Jenkinsfile.nightly", "nightly"),
        ("Jenkinsfile_GPU", "gpu"),
        ("release.jenkinsfile", "release"),
        ("services/my api/Jenkinsfile", "services-my-api"),
        ("ci/déploy.groovy", "ci-deploy"),
        ("jobs/backup/config.xml", "jobs-backup"),
    ],
)
def test_pipeline_names(source, name):
    assert pipeline_name(source) == name


def test_usual_names():
    usual = ["Jenkinsfile", "jenkinsfile", "Jenkinsfile.gpu", "Jenkinsfile-x.groovy", "a.Jenkinsfile", "a.jenkins"]
    others = ["Jenkinsfile.md", "Jenkinsfile~", "Jenkinsfile.orig", "JenkinsfileTest.java", "build.groovy", ".jenkins"]
    assert list(filter(is_jenkinsfile_name, usual + others)) == usual


def test_any_file_name_stays_inside_the_header():
    stamp = header.Stamp(source="a\nb: ${{ x }}\u2028\x1b", target="github")
    text = header.stamped(stamp, "jobs: {}\n")
    assert [line for line in text.splitlines() if line[:1] != "#"] == ["", "jobs: {}"] and "$" not in text
    file = header.parse("ci.yml", text)
    assert file.untouched and file.stamp.source == stamp.source


@pytest.mark.parametrize("record", ["{", "[]", '{"source":1}', '{"source":"a","target":"github","parts":[1]}'])
def test_a_damaged_header_is_no_header(record):
    assert header.parse("ci.yml", f"# jtrans:1 {record}\n") is None
