"""What holds a deployment back on Jenkins holds it back on each platform."""

import pytest
import yaml

import jtrans
from tests.behaviour.cases import declarative
from tests.behaviour.harness import run


def stage(name, when=""):
    return f"stage('{name}') {{ agent {{ label '{name}' }}; {when}; steps {{ sh 'work {name}' }} }}\n"


OPTIONAL = "when { branch 'other' }"
CHAINS = {
    "one skipped": stage("test") + stage("docs", OPTIONAL),
    "the first is skipped": stage("docs", OPTIONAL) + stage("test"),
    "two skipped": stage("test") + stage("docs", OPTIONAL) + stage("site", "when { tag 'v*' }"),
    "a sure job in between": stage("test") + stage("docs", OPTIONAL) + stage("pack"),
    "sure jobs first": stage("test") + stage("pack") + stage("sign") + stage("docs", OPTIONAL),
    "a branch": f"stage('all') {{ parallel {{\n{stage('test')}{stage('docs', OPTIONAL)} }} }}\n",
    "a conditional test": stage("test", "when { branch 'main' }") + stage("docs", OPTIONAL),
}


@pytest.mark.parametrize("before", CHAINS.values(), ids=CHAINS)
def test_a_cancelled_job_holds_back_the_deployment_on_github(before):
    source = declarative(before + stage("deploy"), "post { success { node('x') { sh 'work promote' } } }", "none")
    assert run(source, "github").commands[-2:] == ["work deploy", "work promote"]
    outcome = run(source, "github", cancelled=("test",))
    assert (outcome.commands, outcome.result) == ([], "failed")


def gated(submitter):
    return f"input message: 'Ship?', submitter: {submitter}\nnode {{ checkout scm; sh 'work deploy' }}"


@pytest.mark.parametrize(
    ("submitter", "teams"),
    [("'Release Managers, ops'", ["release-managers", "ops"]), ("env.BRANCH_NAME", ["approvers"]), ("' '", None)],
)
def test_only_the_submitters_can_unblock_on_buildkite(submitter, teams):
    result = jtrans.convert(gated(submitter), "buildkite")
    assert result.status == "complete"
    assert yaml.safe_load(result.files[result.outputs[0]])["steps"][0].get("allowed_teams") == teams


def test_a_gate_with_submitters_stays_shut_on_gitlab_until_it_is_protected(tmp_path):
    outcome = run(gated("'ops'"), "gitlab", status="partial")
    assert (outcome.commands, outcome.result) == ([], "failed")
    (settings := tmp_path / "jtrans.yml").write_text("accepted:\n  - code: gate-submitter\n")
    result = jtrans.convert(gated("'ops'"), "gitlab", config=settings)
    (gate,) = (job for job in yaml.safe_load(result.files[".gitlab-ci.yml"]).values() if "environment" in job)
    assert (result.status, gate["when"], gate["script"]) == ("complete", "manual", ["echo Approved"])


def test_setting_up_java_keeps_the_runners_maven_settings():
    source = "node('java') { withEnv([\"JAVA_HOME=${tool 'jdk17'}\"]) { sh 'mvn deploy' } }"
    (job,) = yaml.safe_load(jtrans.convert(source, "github").files[".github/workflows/ci.yml"])["jobs"].values()
    (set_up,) = (step for step in job["steps"] if "setup-java" in step.get("uses", ""))
    assert set_up["with"]["overwrite-settings"] is False


def test_a_deployment_after_a_caught_failure_can_be_cancelled_on_github():
    source = """try { parallel a: { node('a') { sh 'work a' } }, b: { node('b') { sh 'work b' } } }
      catch (e) { currentBuild.result = 'FAILURE' }
      if (currentBuild.result == null) { node('c') { sh 'work deploy' } }"""
    assert "always()" not in "".join(jtrans.convert(source, "github").files.values())
    assert run(source, "github").commands[-1] == "work deploy"
    assert "work deploy" not in run(source.replace("work b", "fail"), "github").commands


@pytest.mark.parametrize(("folder", "empties"), [("'/data/work'", False), ("'work'", True)])
def test_a_job_says_when_it_empties_its_folder_and_leaves_a_lasting_one(folder, empties):
    result = jtrans.convert(f"node('big') {{ ws({folder}) {{ sh 'make'; archiveArtifacts 'out' }} }}", "github")
    assert ("rm -rf" in result.files[result.outputs[0]]) == empties
    assert ("workspace-emptied" in {finding.code for finding in result.findings}) == empties


@pytest.mark.parametrize(("node", "minutes"), [("node('gpu')", 7200), ("node", None)])
def test_a_job_on_an_own_runner_may_outlast_githubs_six_hours(node, minutes):
    (text,) = jtrans.convert(f"{node} {{ checkout scm; sh 'make train' }}", "github").files.values()
    (job,) = yaml.safe_load(text)["jobs"].values()
    assert job.get("timeout-minutes") == minutes
