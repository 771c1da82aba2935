"""A script finds Jenkins' variables, also where jtrans cannot see that it reads them."""

import pytest

import jtrans
from tests.behaviour.harness import every_target, run

# No search for names finds these.
SHOW = 'for name in WORK"SPACE" BUILD_"TAG" JOB_"NAME" BUILD_"NUMBER"; do work "$(printenv "$name")"; done'
FILES = {
    "all.sh": 'for part in parts/*; do sh "$part"; done',
    "parts/show": SHOW,
    "Makefile": "include $(wildcard *.rules)\nall:\n\ttrue\n",
    "known.sh": "mkdir -p out && echo $BUILD_NUMBER > out/number",
    "stage.sh": 'work "$STAGE_NAME"',
    "home.sh": 'work remove "$JENKINS_HOME/cache"',
    "detect.sh": 'if [ -n "$JENKINS_HOME" ]; then work jenkins; else work other; fi',
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


@every_target
@pytest.mark.parametrize(
    "command", ["sh all.sh", "make all", "python3 -m tasks.tidy", "site-tool", "sh $WORLD/bin/site-tool"]
)
def test_what_cannot_be_read_gets_the_common_variables(target, root, command):
    programs = dict.fromkeys(("make", "python3", "site-tool"), SHOW)
    outcome = run(f"node {{ checkout scm; sh '{command}' }}", target, root=root, files=FILES, programs=programs)
    workspace, tag, job, number = (call.words[1] for call in outcome.calls)
    assert workspace.endswith("/workspace")
    assert number.isdigit() and tag.startswith("jenkins-") and tag.endswith(f"-{number}")
    assert job.endswith("/main")


@every_target
def test_all_jobs_agree_on_the_tag(target):
    source = """node('a') { sh 'site-tool' }; node('b') { sh "work ${env.BUILD_TAG}" }"""
    outcome = run(source, target, branch="fix/it", programs={"site-tool": SHOW})
    assert outcome.calls[1].words == outcome.calls[-1].words
    assert "fix%2Fit" in outcome.calls[1].words[1]


@every_target
@pytest.mark.parametrize(
    "source",
    [
        "node('windows') { bat 'ci\\\\clean.bat' }",
        "node('windows') { powershell '.\\\\clean.ps1' }",
        "node { docker.image('ci').inside { sh './clean' } }",
    ],
)
def test_containers_and_windows_get_them_too(target, source):
    (text,) = jtrans.convert(source, target).files.values()
    assert "BUILD_TAG" in text and "WORKSPACE" in text


@every_target
def test_a_container_that_the_job_starts_is_handed_them(target):
    (text,) = jtrans.convert("node { sh 'ls'; docker.image('ci').inside { sh './clean' } }", target).files.values()
    assert "-e BUILD_TAG " in text and "-e WORKSPACE " in text


@every_target
def test_a_script_that_is_read_in_full_gets_only_what_it_names(target, root):
    (text,) = jtrans.convert("node { checkout scm; sh 'sh known.sh' }", target, root=root).files.values()
    assert "BUILD_NUMBER" in text and "WORKSPACE" not in text and "JOB_NAME" not in text


@every_target
def test_a_build_tool_gets_the_workspace(target):
    outcome = run("node { sh 'mvn verify' }", target, programs={"mvn": SHOW})
    assert [bool(call.words[1]) for call in outcome.calls] == [True, False, False, False]


@every_target
def test_a_file_gets_the_name_of_its_stage(target, root):
    source = "node { checkout scm; stage('One') { sh 'sh stage.sh' }; stage('Two') { sh 'sh stage.sh' } }"
    assert run(source, target, root=root, files=FILES).commands == ["work One", "work Two"]


@every_target
@pytest.mark.parametrize("step", ["sh 'work $JENKINS_HOME/x'", 'sh "work ${env.JENKINS_HOME}/x"', "sh 'sh home.sh'"])
def test_the_home_of_jenkins_never_expands_to_nothing(target, root, step):
    source = f"node {{ checkout scm; {step} }}"
    outcome = run(source, target, root=root, files=FILES, status="partial")
    assert (outcome.result, outcome.commands) == ("failed", [])
    given = jtrans.convert(source, target, root=root, config=jtrans.Config(variables={"JENKINS_HOME": "/srv/ci"}))
    assert given.status == "complete" and "/srv/ci" in "".join(given.files.values())


@every_target
def test_a_test_for_jenkins_is_only_reported(target, root):
    source = "node { checkout scm; sh 'sh detect.sh' }"
    assert run(source, target, root=root, files=FILES).commands == ["work other"]
    assert "unset-variable" in [finding.code for finding in jtrans.convert(source, target, root=root).findings]
