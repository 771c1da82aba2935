"""Secrets stay secret, values stay data, and gates stay shut."""

import pytest

import jtrans
from tests.behaviour.cases import declarative
from tests.behaviour.harness import every_target, run

AWKWARD = [
    '"; work injected #',
    "'; work injected; '",
    "$(work injected)`work injected`",
    "${{ github.token }} $HOME %PATH% \\$X",
    "a\nX=set\nEOF\nwork injected",
]
GATED = "input 'Ship it?'\nnode { sh 'work deploy' }"


@every_target
@pytest.mark.parametrize("last", ["work", "fail"])
def test_a_secret_file_is_private_outside_the_workspace_and_removed(target, last):
    source = f"""node {{
      withCredentials([file(credentialsId: 'kube', variable: 'CONFIG')]) {{
        sh 'work "$CONFIG" "$PWD" "$(cat "$CONFIG")" "$(ls -l "$CONFIG")"'
        sh '{last}'
      }}
    }}"""
    outcome = run(source, target)
    _, path, workspace, content, listing = outcome.calls[0].words
    assert content == "secret-kube-file"
    assert listing.startswith("-rw-------")
    assert not path.startswith(f"{workspace}/")
    assert outcome.files_with_secrets == []
    assert outcome.result == ("passed" if last == "work" else "failed")


@every_target
def test_a_secret_is_bound_only_inside_its_block_and_never_logged(target):
    source = """node {
      sh 'work before'
      withCredentials([string(credentialsId: 'token', variable: 'X')]) { sh 'work inside' }
      sh 'work after'
    }"""
    outcome = run(source, target)
    assert outcome.commands == ["work before", "X=secret-token-text work inside", "work after"]
    assert "secret-token" not in outcome.log


@every_target
def test_credentials_with_similar_ids_keep_their_own_values(target):
    ids = ["api-key", "api_key", "API.KEY", "github-token", "buildkite", "ci-job-token", "1st", "path", "ключ"]
    bindings = ", ".join(f"string(credentialsId: '{name}', variable: 'V{at}')" for at, name in enumerate(ids))
    words = " ".join(f"$V{at}" for at in range(len(ids)))
    outcome = run(f"node {{ withCredentials([{bindings}]) {{ sh 'work {words}' }} }}", target)
    assert outcome.calls[0].words[1:] == [f"secret-{name}-text" for name in ids]


@every_target
@pytest.mark.parametrize("value", AWKWARD)
def test_a_parameter_stays_data(target, value):
    source = declarative(
        """stage('Use') { steps {
             sh "work '${params.NOTE}' \\"${params.NOTE}\\""
             sh "work ${params.NOTE}"
             echo "Note: ${params.NOTE}"
           } }""",
        "parameters { string(name: 'NOTE', defaultValue: '') }",
    )
    outcome = run(source, target, parameters={"NOTE": value})
    assert [(call.x, call.words) for call in outcome.calls] == [
        ("", ["work", value, value]),
        ("", ["work", *value.split()]),
    ]


@every_target
@pytest.mark.parametrize("branch", ['x";work;"', "x';work;'", "$(work)`work`", "a|work&work"])
def test_a_branch_name_stays_data_across_jobs(target, branch):
    source = """def name
      node('a') { name = sh(script: "say ${env.BRANCH_NAME}", returnStdout: true).trim() }
      node('b') { withEnv(["X=${name}"]) { sh "work '${name}'" } }"""
    outcome = run(source, target, branch=branch)
    assert [(call.x, call.words) for call in outcome.calls] == [("", ["say", branch]), (branch, ["work", branch])]


@pytest.mark.parametrize("reviewers", [0, None])
def test_an_unprotected_github_environment_deploys_nothing(reviewers):
    outcome = run(GATED, "github", approved=False, reviewers=reviewers)
    assert (outcome.result, outcome.commands) == ("failed", [])


@every_target
@pytest.mark.parametrize(
    "source",
    [
        "try { input 'Ship it?' } finally { echo 'asked' }\nnode { sh 'work deploy' }",
        "timeout(time: 1, unit: 'HOURS') { input 'Ship it?' }\nnode { sh 'work deploy' }",
        "node { if (sh(script: 'true', returnStatus: true) == 0) { input 'Ship it?' }; sh 'work deploy' }",
        declarative("stage('Ship') { input { message 'Ship it?' }\nsteps { sh 'work deploy' } }"),
    ],
    ids=["finally", "timeout", "run-time condition", "directive"],
)
def test_nothing_is_deployed_without_approval(target, source):
    assert run(source, target).commands == ["work deploy"]
    assert run(source, target, approved=False).commands == []
    assert run(source, target, approved=False, reviewers=0).commands == []


@every_target
def test_a_trial_starts_only_by_hand(target):
    source = declarative("stage('Ship') { steps { sh 'work build' } }", "triggers { cron('H 4 * * *') }")
    for event in ({}, {"tag": "v1"}, {"request": "12"}):
        assert run(source, target, trial=True, **event).result == "not started"
    assert run(source, target, trial=True, parameters={}).commands == ["work build"]


@every_target
def test_an_unknown_variable_has_one_placeholder_on_each_path(target):
    source = """node { env.ID = mystery.id
      try { if (env.BRANCH_NAME == 'other') { sh 'work a' }; stage('B') { sh 'work b' }; sh 'work c'; sh 'work d' }
      finally { sh 'work e'; sh 'work f' } }"""
    result = jtrans.convert(source, target)
    assert result.files[result.outputs[0]].count("Not translated") <= 4
    outcome = run(source, target, status="partial")
    assert (outcome.commands, outcome.result) == ([], "failed")
