import pytest

from jtrans.errors import DeclarativeError
from jtrans.groovy import parse
from jtrans.jenkins.validate import validate

STEPS = "steps { echo 'hi' }"
STAGES = f"stages {{ stage('a') {{ {STEPS} }} }}"
AXES = "axes { axis { name 'OS'; values 'a', 'b' } }"


def top(section):
    return f"pipeline {{\n agent any\n {section}\n {STAGES}\n}}"


def stage(sections):
    return f"pipeline {{\n agent any\n stages {{ stage('s') {{\n {sections}\n }} }}\n}}"


def steps(code):
    return stage(f"steps {{ {code} }}")


def when(condition):
    return stage(f"when {{ {condition} }}; {STEPS}")


def agent(code):
    return stage(f"agent {code}; {STEPS}")


def refusal(text):
    with pytest.raises(DeclarativeError) as caught:
        validate(parse(text, "Jenkinsfile"))
    return caught.value


@pytest.mark.parametrize(
    "text",
    [
        "node { stage('a') { if (x) { y.z() } } }",
        "def call() { pipeline { ownSyntax 1 } }",
        top("options { somePlugin(a: 1); timeout(5); buildDiscarder(logRotator(numToKeepStr: '3')) }"),
        top("triggers { teamsPush() }; parameters { listGitBranches name: 'B' }; tools { terraform 'v1' }"),
        top('environment { A = "${b.c}" + 1; B = credentials("x"); C = sh(script: "d").trim() }'),
        agent("{ ecs { cpu 1 } }"),
        agent("{ docker { image 'x'; reuseNode true } }"),
        when("beforeAgent true; not { anyOf { branch 'a'; fromPlugin(); changelog '^\\\\[x]{2}[{(]' } }"),
        steps("libraryStep(1, 2) { sh 'a' }; script { if (a) { b.c() } }"),
        steps("parallel a: { echo '1' }, b: { echo '2' }, failFast: true"),
        stage(f"matrix {{ axes {{ axis {{ name 'N'; values 1, true }} }}; agent any; {STAGES} }}"),
        stage(f"parallel {{ stage('a') {{ {STAGES} }} }}"),
    ],
)
def test_accepts(text):
    assert validate(parse(text, "Jenkinsfile")) is None


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"pipeline {{ {STAGES} }}", "required section `agent`"),
        (f"node {{ {top('')} }}", "top level"),
        (f"def call() {{ if (a) {{ {top('post { }')} }} }}", "`post` cannot be empty"),
        (top("agent none"), "more than one `agent`"),
        (top("enviroment { A = 'b' }"), "did you mean `environment`?"),
        (top("def a = 1"), "not a valid section definition"),
        (top("post { sucess { echo 'a' } }"), "did you mean `success`?"),
        (top("post { echo 'a' }"), "only contain conditions"),
        (top("options { timestamp() }"), "did you mean `timestamps`?"),
        (top("options { cron('@daily') }"), "belongs in `triggers`"),
        (top("options { retry(1); retry(2) }"), "duplicate option"),
        (top("options { preserveStashes(buildCount: 0) }"), "from 1 to 50"),
        (top("triggers { pollScm('@daily') }"), "did you mean `pollSCM`?"),
        (top("triggers { cron() }"), "should have 1 argument"),
        (top("parameters { string(name: 'A', default: 'b') }"), "no parameter `default`"),
        (top("parameters { string('A', description: 'b') }"), "cannot be mixed"),
        (top("tools { mavne 'M3' }"), "did you mean `maven`?"),
        (top("libraries { library 'a' }"), "expected `lib(...)`"),
        (top("environment { A = env.B }"), "must be quoted"),
        (top("environment { A = 'a' + b }"), "must each be quoted"),
        (top("environment { A = 'a'; A = 'b' }"), "duplicate environment variable"),
        (top("environment { 2A = 'a' }"), "valid identifier"),
        (agent("'linux'"), "only `agent none`"),
        (agent("{ label 'a'; docker 'b' }"), "only one agent type"),
        (agent("{ docker { args '-t' } }"), "required `image`"),
        (agent("{ docker { imgae 'a' } }"), "did you mean `image`?"),
        (stage("sh 'a'"), "must be in a `steps { }` block"),
        (stage("agent any"), "expected one of `steps`"),
        (stage(f"{STEPS}; {STAGES}"), "only one of"),
        (stage(f"options {{ disableResume() }}; {STEPS}"), "whole pipeline"),
        (stage(f"input {{ ok 'Go' }}; {STEPS}"), "no message"),
        (stage(f"stages {{ stage('a') {{ {STEPS} }}; stage('a') {{ {STEPS} }} }}"), "duplicate stage name"),
        (stage(f'stages {{ stage("a$b") {{ {STEPS} }} }}'), "string literal"),
        (stage(f"agent any; matrix {{ {AXES}; {STAGES} }}"), "`agent` is not allowed"),
        (stage(f"parallel {{ stage('a') {{ matrix {{ {AXES}; {STAGES} }} }} }}"), "cannot be nested"),
        (stage(f"matrix {{ {STAGES} }}"), "required section `axes`"),
        (stage(f"matrix {{ axes {{ axis {{ name 'A'; values b }} }}; {STAGES} }}"), "cannot be computed"),
        (when("beforeAgent true"), "no condition"),
        (when("a == b"), "`expression { }`"),
        (when("brnach 'a'"), "did you mean `branch`?"),
        (when("not { branch 'a'; tag 'b' }"), "exactly one"),
        (when("environment name: 'A'"), "required parameter `value`"),
        (when("changelog '*fix'"), "regular expression"),
        (steps(""), "no steps"),
        (steps("if (a) { b() }"), "expected a step"),
        (steps("docker.build('a')"), "method calls on objects"),
        (steps("dir('a') { stage('b') { } }"), "`stage` is not allowed"),
        (steps("echo 'a'; parallel b: { echo 'b' }"), "only step"),
        (steps("timeout(time: '5') { echo 'a' }"), "must be an integer"),
        (steps("sh ${command}"), "double quotes"),
    ],
)
def test_refuses(text, words):
    finding = refusal(text).finding
    assert words in f"{finding.message}; {finding.help}"


def test_a_refusal_points_at_the_name():
    error = refusal(top("optoins { retry(2) }"))
    assert error.finding.span == ("Jenkinsfile", 3, 2, 3, 9)
    assert error.source_line == " optoins { retry(2) }"
