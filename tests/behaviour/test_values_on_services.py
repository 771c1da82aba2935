"""Values reach their commands although a platform treats some names and texts specially."""

import base64

import pytest
import yaml

import jtrans
from tests.behaviour.cases import declarative
from tests.behaviour.harness import every_target, run

LOGIN = "withCredentials([usernamePassword(credentialsId: 'hub', usernameVariable: 'U', passwordVariable: 'P')])"
HUB = {"hub": "acme"}


def document(source, target):
    return yaml.safe_load(next(iter(jtrans.convert(source, target).files.values())))


@every_target
@pytest.mark.parametrize("text", ["acme/app:1", "é acme ~~\\n\\nacme~\\n"])
def test_a_value_with_a_user_name_in_it_reaches_the_next_job(target, text):
    source = f"""def made
      node('a') {{ made = sh(script: "printf '{text}'", returnStdout: true); {LOGIN} {{ sh 'true' }} }}
      input "Deploy ${{made}}?"
      if (made.contains('acme')) {{ node('b') {{ withEnv(["X=${{made}}"]) {{ sh 'work' }} }} }}"""
    outcome = run(source, target, secrets=HUB)
    assert [call.x for call in outcome.calls] == [text.replace("\\n", "\n")], outcome.log


def test_a_label_with_a_user_name_in_it_comes_from_a_job_without_secrets():
    source = f"""def pool
      node('a') {{ pool = sh(script: 'say acme-pool', returnStdout: true).trim(); {LOGIN} {{ sh 'true' }} }}
      node(pool) {{ sh 'work' }}"""
    outcome = run(source, "github", secrets=HUB)
    assert b"acme-pool" in outcome.stored.values() and outcome.commands[-1] == "work"


@every_target
def test_node_options_reach_the_commands_and_no_action(target):
    source = declarative(
        "stage('A') { steps { sh 'work \"$NODE_OPTIONS\"' } }\nstage('B') { steps { sh 'work \"$NODE_OPTIONS\"' } }",
        'environment { NODE_OPTIONS = "--require ${BRANCH_NAME.toUpperCase()}.js" }',
    )
    assert run(source, target).commands == ["work '--require MAIN.js'"] * 2


@pytest.mark.parametrize(("given", "wanted"), [(None, "open sesame"), ({"API_TOKEN": "given"}, "given")])
def test_buildkite_uploads_no_variable_that_looks_secret(given, wanted):
    source = declarative(
        """stage('A') { matrix { agent any; axes { axis { name 'PULL_SECRET'; values 'first' } }
             stages { stage('B') { steps { sh 'work "$DB_PASSWORD" "$API_TOKEN" "$COPY" "$PULL_SECRET"' } } } } }""",
        """parameters { string(name: 'API_TOKEN', defaultValue: 'open sesame') }
           environment { DB_PASSWORD = 'postgres'; COPY = "${params.API_TOKEN}" }""",
        agent="none",
    )
    (call,) = run(source, "buildkite", parameters=given).calls
    assert call.words[1:] == ["postgres", wanted, wanted, "first"]


@every_target
def test_a_binary_secret_file_has_its_exact_bytes(target):
    source = "node { withCredentials([file(credentialsId: 'jks', variable: 'F')]) { sh 'work $(od -An -tx1 \"$F\")' } }"
    stored = "base64:" + base64.b64encode(b"\xfe\x00\n\x01").decode()
    assert run(source, target, secrets={"jks": stored}).commands == ["work fe 00 0a 01"]
    assert "binary-secret" in {finding.code for finding in jtrans.convert(source, target).findings}


@every_target
def test_what_powershell_printed_is_still_there_when_it_is_trimmed(target):
    source = """node { def v = pwsh(script: 'Get-Version', returnStdout: true).trim()
      pwsh 'Get-Version'; echo "version=[${v}]" }"""
    assert "version=[1.2]" in run(source, target, programs={"pwsh": "echo ' 1.2 '"}).log


@pytest.mark.parametrize(("label", "names"), [("windows", {"PARAM_HOST"}), ("linux", {"HOST", "PID"})])
def test_gitlab_gives_powershell_none_of_its_read_only_names(label, names):
    source = declarative(
        "stage('A') { steps { sh 'work $HOST $PID' } }",
        "parameters { string(name: 'HOST', defaultValue: 'staging') }\nenvironment { PID = '7' }",
        agent=f"{{ label '{label}' }}",
    )
    written = document(source, "gitlab")
    variables = written["variables"] | written["a"].get("variables", {})
    assert variables.keys() & {"HOST", "PID", "PARAM_HOST"} == names


def test_gitlab_says_what_a_push_to_origin_needs():
    source = "node { checkout scm; sshagent(['key']) { sh 'git push origin stable' } }"
    assert "git-push" in {finding.code for finding in jtrans.convert(source, "gitlab").findings}


@every_target
def test_a_stash_is_named_from_a_changed_matrix_value(target):
    source = declarative(
        """stage('Build') { matrix { agent any; axes { axis { name 'OS'; values 'Linux', 'Mac' } }
             stages { stage('Make') { steps { sh 'touch $OS'; stash "bin-${OS.toLowerCase()}" } } } } }
           stage('Ship') { agent any; steps { unstash 'bin-linux'; unstash 'bin-mac'; sh 'work *' } }""",
        agent="none",
    )
    assert run(source, target).commands == ["work Linux Mac"]
