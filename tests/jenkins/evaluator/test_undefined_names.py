"""A bare name that nothing defines throws while it has no value."""

import subprocess

import pytest

import jtrans
from jtrans.config.model import ParameterSetting
from jtrans.ir import steps
from jtrans.ir.walk import contains, walk
from tests.jenkins.evaluator.runner import Run, commands, manual, pipeline_of


@pytest.mark.parametrize(
    "use",
    [
        'sh "wipe ${tagret}"',
        "if (tagret == 'x') { sh 'wipe x' } else { sh 'wipe all' }",
        "def copy = tagret; sh 'wipe x'",
        'def wipe = { sh "wipe ${this.tagret}" }; wipe()',
        'sh "wipe ${tagret.trim()}"',
        "node(tagret) { sh 'wipe x' }",
        "sh 'wipe ' + (tagret ?: 'all')",
    ],
)
def test_the_build_stops_where_the_name_is_read(use):
    assert commands(f"sh 'first'; {use}") == ["first", "FAILED"]
    assert commands(f"sh 'first'; {use}", params={"tagret": "x"}) == ["first", "wipe x"]


def test_a_name_that_is_not_reached_does_not_throw():
    source = "if (params.GO == 'y' && WHERE == 'x') { sh 'go' }; sh 'end'"
    assert commands(source) == ["end"]
    assert commands(source, params={"GO": "y"}) == ["FAILED"]


def test_the_error_can_be_caught_by_its_class():
    source = "try { sh 'a'; sh \"b $WHERE\" } catch (MissingPropertyException e) { sh 'other' }"
    assert commands(source) == ["a", "other"]
    assert commands(source, failing=["a"]) == ["a", "FAILED"]


def test_a_default_from_a_handler_is_known_when_the_pipeline_starts():
    pipeline = pipeline_of("def to\ntry { to = WHERE } catch (e) { to = 'test' }\nnode { sh \"go $to\" }")
    assert not contains(pipeline.body, steps.Try, steps.Fail)
    assert Run().of(pipeline) == ["go test"]
    assert Run({"WHERE": "live"}).of(pipeline) == ["go live"]


def test_through_env_it_is_null():
    assert commands('sh "go ${env.WHERE}"') == ["go null"]


def test_a_variable_that_is_only_sometimes_set():
    source = "if (params.A == 'y') { env.WHERE = 'x' }; sh \"go $WHERE\""
    assert commands(source) == ["FAILED"]
    assert commands(source, params={"A": "y"}) == ["go x"]


def test_in_an_environment_block_it_is_null_but_not_in_a_helper_called_from_there():
    def run(value):
        stages = "stages { stage('A') { steps { sh \"go $OUT\" } } }"
        block = f"pipeline {{ agent any\n environment {{ OUT = {value} }}\n {stages} }}"
        return Run().of(pipeline_of(f'def helper() {{ "$WHERE/out" }}\n{block}'))

    assert run('"$WHERE/out"') == ["go null/out"]
    assert run("helper()") == ["FAILED"]


def test_a_declared_parameter_may_be_empty():
    early = "def to = WHERE ?: 'test'\nproperties([parameters([string(name: 'WHERE')])])\nnode { sh \"go $to\" }"
    assert Run().of(pipeline_of(early)) == ["go test"]
    configured = pipeline_of('node { sh "go $WHERE" }', parameters={"WHERE": ParameterSetting()})
    assert Run().of(configured) == ["go "]


@pytest.mark.parametrize("name", ["TAG_NAME", "CHANGE_TARGET", "JAVA_HOME"])
def test_variables_that_not_every_build_has(name):
    assert contains(pipeline_of(f'node {{ sh "go ${name}" }}').body, steps.Fail)
    assert not contains(pipeline_of(f'node {{ if (env.{name}) {{ sh "go" }} }}').body, steps.Fail)


def test_the_workspace_outside_an_agent_is_reported():
    found = manual(pipeline_of('def out = "$WORKSPACE/out"\nnode { sh "rm -r $out" }'))
    assert {finding.code for finding in found} == {"groovy-exception"}


def test_it_is_tested_once():
    pipeline = pipeline_of('node { sh "a $WHERE"; if (params.B) { sh "b $WHERE" }; sh "c $WHERE" }')
    assert sum(isinstance(statement, steps.Fail) for statement in walk(pipeline.body)) == 1


@pytest.mark.parametrize("target", ["github", "gitlab", "buildkite"])
def test_the_test_is_one_line_of_shell(target):
    (text,) = jtrans.convert('node { sh "wipe $WHERE/a"; sh "wipe $WHERE/b" }', target).files.values()
    (line,) = [line for line in text.splitlines() if ":?" in line]
    command = line[line.index(': "$') :].rstrip("'").replace("$$", "$")
    for value, status in (("", False), ("x", True)):
        done = subprocess.run(["sh", "-c", command], env={"WHERE": value}, capture_output=True)
        assert (done.returncode == 0) == status
