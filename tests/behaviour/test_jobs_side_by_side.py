"""Locks, `failFast`, fallbacks and wide joins: kept where the platform can, and failing closed where it cannot."""

import pytest

from tests.behaviour.harness import every_target, run
from tests.targets.test_structure import codes, converted

ONE_JOB = "node('a') { lock('rig') { sh 'work flash' } }"
TWO_JOBS = "lock('rig') { node('a') { sh 'work flash' }; node('b') { sh 'work probe' } }"


def test_a_job_that_waits_for_others_does_not_keep_a_lock_on_buildkite():
    assert converted(ONE_JOB, "buildkite")[1]["steps"][0]["concurrency_method"] == "eager"
    queued = "properties([disableConcurrentBuilds()]); node('a') { sh 'make' }"
    assert "concurrency_method" not in converted(queued, "buildkite")[1]["steps"][0]


@every_target
def test_a_lock_that_ends_at_the_repository_is_reported(target):
    result = converted(ONE_JOB, target)[0]
    assert (result.status, "lock-reach" in codes(result)) == ("complete", target != "buildkite")


@every_target
@pytest.mark.parametrize(
    "source",
    [
        "node('a') { def n = sh(script: 'say 1', returnStdout: true); lock(\"rig-$n\") { sh 'work flash' } }",
        "node('a') { lock('rig') { lock('probe') { sh 'work flash' } } }",
        TWO_JOBS + "\nnode('c') { sh 'work report' }",
        "lock('rig') { parallel x: { node('a') { sh 'work x' } }, y: { node('a') { sh 'work y' } } }"
        "\nnode { sh 'work z' }",
    ],
)
def test_work_whose_lock_cannot_be_held_does_not_start(source, target):
    outcome = run(source, target, status="partial")
    assert (outcome.result, outcome.commands) == ("failed", [])


def test_a_lock_around_all_the_jobs_is_the_workflows():
    result, workflow = converted(TWO_JOBS, "github")
    assert (result.status, workflow["concurrency"]["group"]) == ("complete", "rig")
    assert not any("concurrency" in job for job in workflow["jobs"].values())


@every_target
def test_a_lock_is_held_where_only_one_job_takes_it(target):
    either = "lock('rig') { if (env.BRANCH_NAME == 'main') { node('a') { sh 'x' } } else { node('b') { sh 'y' } } }"
    assert converted(either, target)[0].status == "complete"
    stages = "node('a') { lock('rig') { stage('Flash') { sh 'flash' }; stage('Probe') { sh 'probe' } } }"
    assert converted(stages, target, jobs="per-stage")[0].status == "complete"


def racing(other):
    scan = "scan: { node('a') { sh 'scan' } }"
    return f"parallel {scan}, other: {{ node('b') {{ dir('x') {{ {other} }} }} }}, failFast: true"


@every_target
def test_a_sibling_that_acts_on_the_outside_is_stopped_or_reported(target):
    result = converted(racing("sh 'docker push app'"), target)[0]
    assert ("fail-fast-acts" in codes(result), result.status) == (
        (False, "complete") if target == "buildkite" else (True, "partial")
    )


@every_target
def test_a_sibling_that_only_builds_or_cleans_up_may_go_on(target):
    assert converted(racing("try { sh 'make' } finally { sh 'docker push cache' }"), target)[0].status == "complete"


@pytest.mark.parametrize(("text", "acts"), [("tar -cf app.tar out", False), ("twine upload dist/*", True)])
def test_a_committed_script_is_judged_by_its_text(text, acts, tmp_path):
    (tmp_path / "release.sh").write_text(text)
    other = "node('b') { checkout scm; sh 'bash release.sh' }"
    source = f"parallel a: {{ node('a') {{ sh 'scan' }} }}, b: {{ {other} }}, failFast: true"
    assert ("fail-fast-acts" in codes(converted(source, "gitlab", root=tmp_path)[0])) == acts


@every_target
def test_branches_of_one_job_cannot_be_stopped(target):
    source = "node('a') { parallel scan: { sh 'scan' }, ship: { sh 'git push' }, failFast: true }"
    assert "fail-fast-acts" in codes(converted(source, target)[0])


def shards(name):
    return f'parallel((1..60).collectEntries {{ n -> ["{name} $n", {{ node(\'a\') {{ sh "./{name} $n" }} }}] }})'


def test_a_job_behind_too_many_cells_waits_through_stages():
    tests = shards("test") + "; node('r') { stage('Merge') { sh 'merge' } }"
    source = f"parallel tests: {{ {tests} }}, docs: {{ node('d') {{ sh 'docs' }} }}"
    result, pipeline = converted(source, "gitlab")
    first, second = pipeline["stages"]
    assert result.status == "complete"
    assert (pipeline["merge"]["stage"], "needs" in pipeline["merge"]) == (second, False)
    assert (pipeline["docs"]["stage"], pipeline["docs"]["needs"]) == (second, [])
    assert pipeline[first]["stage"] == first


def test_two_such_jobs_side_by_side_are_reported():
    sides = (f"{name}: {{ {shards(name)}; node('r') {{ sh 'merge-{name}' }} }}" for name in ("unit", "e2e"))
    assert "platform-limit" in codes(converted("parallel " + ", ".join(sides), "gitlab")[0])


FALLBACK = """
try { node('spot') { stage('Spot') { sh '%s' } } }
catch (e) { echo 'once more'; if (env.BRANCH_NAME == 'main') { node('steady') { sh 'work steady' } } else { throw e } }
node('a') { sh 'work ship' }"""


@every_target
@pytest.mark.parametrize(
    ("script", "branch", "expected"),
    [
        ("true", "main", ("passed", ["work ship"])),
        ("false", "main", ("passed", ["work steady", "work ship"])),
        ("false", "topic", ("failed", [])),
    ],
)
def test_a_fallback_follows_an_error(script, branch, expected, target):
    outcome = run(FALLBACK % script, target, branch=branch)
    assert (outcome.result, outcome.commands) == expected
    assert ("once more" in outcome.log) == (script == "false")


def test_a_fallback_follows_a_lost_runner_but_not_a_cancelled_run():
    assert run(FALLBACK % "true", "github", cancelled=("spot",)).commands == ["work steady", "work ship"]
    assert not {"work steady", "work ship"} & set(run(FALLBACK % "stall", "github", cancels=True).commands)
