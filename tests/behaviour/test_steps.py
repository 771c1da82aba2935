"""Steps have Jenkins' defaults, and fail where Jenkins' do."""

from tests.behaviour.cases import declarative, each_case, fails
from tests.behaviour.harness import every_target, run

CELLS = """stage('All') { matrix { axes { axis { name 'OS'; values 'a', 'b' } }
  stages { stage('Ask') { steps { script { if (env.OS == 'b') { error 'no' } } } }
    stage('Say') { agent any; options { skipDefaultCheckout() }; steps { echo 'yes' } } } } }"""

CASES = {
    "a matrix whose agent runs no command": fails(declarative(CELLS, agent="none")),
}


@each_case(CASES)
def test_as_on_jenkins(case, target):
    case.check(target)


@every_target
def test_a_failed_script_shows_the_output_that_was_to_be_captured(target):
    source = (
        """node { def plan = sh(script: 'say the "$((6 * 7))" reason; fail', returnStdout: true); sh "work $plan" }"""
    )
    outcome = run(source, target)
    assert (outcome.result, outcome.commands[-1]) == ("failed", "fail")
    assert "the 42 reason" in outcome.log
