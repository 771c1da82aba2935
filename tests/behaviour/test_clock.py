"""Limits in minutes and cancelled runs, in pretended time."""

from tests.behaviour.cases import each_case, fails, is_cancelled, passes
from tests.behaviour.harness import every_target, run

CASES = {
    "a limit that is not reached does nothing": passes(
        "node { timeout(5) { sh 'work a' }; sh 'work b' }", "work a", "work b"
    ),
    "a limit inside a job leaves its finally to run": fails(
        "node { sh 'work a'; try { timeout(5) { sh 'stall'; sh 'work never' } } finally { sh 'work end' } }",
        "work a",
        "stall",
        "work end",
    ),
    "a job that ran out of time holds back the next": fails(
        "node('a') { timeout(5) { sh 'stall' } }; node('b') { sh 'work never' }", "stall"
    ),
    "a cancelled run starts nothing more": is_cancelled(
        "node('a') { timeout(5) { sh 'stall' }; sh 'work never' }; node('b') { sh 'work never' }", "stall"
    ),
}


@each_case(CASES)
def test_runs_as_on_jenkins(case, target):
    case.check(target)


@every_target
def test_the_earlier_of_two_limits_stops_a_command(target):
    outcome = run("node { timeout(90) { sh 'work a'; timeout(7) { sh 'stall' }; sh 'work never' } }", target)
    assert (outcome.commands, outcome.result) == (["work a", "stall"], "failed")
    assert 7 <= outcome.minutes <= 12


@every_target
def test_a_scripts_own_timers_and_date_follow_the_clock(target):
    script = "from=$(date +%s); stall & (sleep 600; kill $!) & wait; work $((($(date +%s) - from) / 60))"
    outcome = run(f"node {{ sh '{script}' }}", target)
    assert (outcome.commands, outcome.minutes) == (["stall", "work 10"], 10)
