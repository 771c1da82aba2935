"""On GitHub, a scheduled run's parameters follow from the text of its schedule."""

import pytest

from tests.targets.test_structure import codes, converted


def scheduled(*lines):
    table = "\\n".join(lines)
    source = f"""properties([parameters([string(name: 'P', defaultValue: 'usual')]),
        pipelineTriggers([parameterizedCron('{table}')])])
      node {{ sh 'work $P' }}"""
    return converted(source, "github")


@pytest.mark.parametrize(
    ("lines", "part"),
    [
        (
            ["0 1 * * * %P=same", "0 2 * * * %P=same", "0 3 * * * %P=other"],
            """contains(fromJSON('["0 1 * * *", "0 2 * * *"]'), github.event.schedule) && 'same' || """,
        ),
        (["* 1 * * * %P=often"], "github.event.schedule == '*/5 1 * * *' && 'often' || "),
        (["0 1 * * * %P="], " && !(github.event.schedule == '0 1 * * *') && 'usual' || "),
    ],
)
def test_a_parameter_has_the_value_of_its_schedule(lines, part):
    result, workflow = scheduled(*lines)
    assert result.status == "complete" and part in workflow["env"]["P"]


def test_two_runs_at_one_time_are_reported():
    result, _ = scheduled("0 1 * * * %P=a", "0 1 * * * %P=b")
    assert result.status == "partial" and "platform-limit" in codes(result)
