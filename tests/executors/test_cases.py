"""The behaviour cases that rest most on how a platform joins its jobs."""

import pytest

from tests.behaviour.cases import passes
from tests.behaviour.test_several_jobs import CASES
from tests.executors import act

ON_BOTH = ["values cross jobs", "a stash keeps modes and hidden files"]
# gitlab-ci-local starts no job after one that was skipped, and checks out in spite of `GIT_STRATEGY: empty`.
ONLY_ON_ACT = [
    "nothing to catch",
    "a caught error is thrown again",
    "a failure reaches past a skipped job",
    "one failed cell fails the matrix",
    "a run-time list of branches",
    "a value made before a failure reaches the finally",
    "a job for each stage",
    "a workspace outlasts a nested node",
]


@pytest.mark.parametrize("name", ON_BOTH)
def test_runs_as_on_jenkins(name, target):
    CASES[name].check(target)


@act.installed
@pytest.mark.parametrize("name", ONLY_ON_ACT)
def test_runs_as_on_jenkins_on_act(name):
    CASES[name].check("github")


def test_a_job_that_was_handed_a_value_hands_one_on(target):
    source = """def first, second
        node('a') { first = sh(script: 'say 1', returnStdout: true).trim() }
        node('b') { second = sh(script: "say ${first} 2", returnStdout: true).trim() }
        node('c') { sh "work ${second}" }"""
    passes(source, "say 1", "say 1 2", "work 1 2").check(target)
