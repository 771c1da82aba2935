"""A secret reaches no artifact, output or log in which Jenkins would not have put it."""

import shutil

import pytest

import jtrans
from jtrans.config.model import JobSetting
from tests.behaviour.cases import declarative
from tests.behaviour.harness import every_target, run

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")

FETCHED = "fetched-Zq81-password"
PROGRAMS = {"fetch": f"echo {FETCHED}", "git": "echo 0123abc"}
SAFE = "withCredentials([string(credentialsId: 'safe', variable: 'PIN')])"
FETCH = "sh(script: 'fetch', returnStdout: true).trim()"
FETCHING = f"def found\nnode('a') {{ {SAFE} {{ found = {FETCH} }} }}\n"


def codes(source, target, **options):
    return {finding.code for finding in jtrans.convert(source, target, **options).findings}


CROSSINGS = {
    "variable": FETCHING + "node('b') { sh \"work ${found}\" }",
    "environment": f"node('a') {{ {SAFE} {{ env.FOUND = {FETCH} }} }}\nnode('b') {{ sh 'work $FOUND' }}",
    "third job": FETCHING + "node('b') { found = sh(script: \"echo ${found}\", returnStdout: true).trim() }\n"
    "node('c') { sh \"work ${found}\" }",
    "file that is read": f"def found\nnode('a') {{ {SAFE} {{ sh 'fetch > f' }}; found = readFile('f').trim() }}\n"
    "node('b') { sh \"work ${found}\" }",
    "stash": f"node('a') {{ {SAFE} {{ sh 'fetch > f' }}; stash 'all' }}\n"
    "node('b') { unstash 'all'; sh 'work $(cat f)' }",
    "stash of a stash": f"node('a') {{ {SAFE} {{ sh 'fetch > f' }}; stash 'one' }}\n"
    "node('b') { unstash 'one'; sh 'mv f g'; stash 'two' }\nnode('c') { unstash 'two'; sh 'work $(cat g)' }",
    "workspace": f"node {{ {SAFE} {{ sh 'fetch > f' }}; input 'Go on?'; sh 'work $(cat f)' }}",
    "written value": FETCHING + "node('b') { writeFile file: 'f', text: found; input 'Go on?'; sh 'work $(cat f)' }",
    "later in a loop": f"def found = ''\nnode('a') {{ sh 'touch f'; retry(2) {{ found = readFile('f').trim()\n"
    f"{SAFE} {{ sh 'fetch > f' }}; if (!found) {{ error 'again' }} }} }}\nnode('b') {{ sh \"work ${{found}}\" }}",
    "masked": f"def found\nnode('a') {{ found = {FETCH} }}\n"
    "node('b') { maskPasswords(varPasswordPairs: [[password: found]]) { sh \"work ${found}\" } }",
    "matrix": f"node('a') {{ {SAFE} {{ sh 'fetch > f' }}; stash 'all' }}\n"
    "parallel(['x', 'y'].collectEntries { n -> [n, {"
    " node('b') { unstash 'all'; sh \"[ $n = x ] || work \\$(cat f)\" } }] })",
}


@every_target
@pytest.mark.parametrize("name", CROSSINGS)
def test_a_fetched_secret_arrives_and_is_stored_nowhere(target, name):
    outcome = run(CROSSINGS[name], target, programs=PROGRAMS)
    assert (outcome.commands, outcome.result) == ([f"work {FETCHED}"], "passed"), outcome.log
    assert outcome.places_of(FETCHED) == []
    assert "secret-crosses-jobs" in codes(CROSSINGS[name], target)


@every_target
def test_stages_hand_a_copied_keystore_on_encrypted(target):
    source = declarative("""
      stage('Fetch') { steps { sh 'echo plain > notes' } }
      stage('Sign') { when { branch 'main' }; steps {
        withCredentials([file(credentialsId: 'store', variable: 'FILE')]) { sh 'cp "$FILE" copy' } } }
      stage('Ship') { steps { sh 'work $(cat notes) $(cat copy || true)' } }""")
    outcome = run(source, target, jobs="per-stage")
    assert outcome.commands == ["work plain secret-store-file"]
    assert outcome.places_of("secret-store-file") == []
    assert run(source, target, jobs="per-stage", branch="other").commands == ["work plain"]


@every_target
def test_a_value_keeps_its_lines_and_reaches_a_handler_after_a_failure(target):
    source = f"""def found
      try {{ node('a') {{ {SAFE} {{ found = sh(script: 'fetch; seq 2000', returnStdout: true) }}; sh 'fail' }} }}
      finally {{ node('b') {{ withEnv(["X=${{found}}"]) {{ sh 'work' }} }} }}"""
    outcome = run(source, target, programs=PROGRAMS)
    assert outcome.calls[-1].x == "".join(f"{line}\n" for line in [FETCHED, *range(1, 2001)])
    assert (outcome.result, outcome.places_of(FETCHED)) == ("failed", [])


@every_target
@pytest.mark.parametrize(("start", "wanted"), [("fetched", "work yes"), ("other", "work no")])
def test_a_secret_decides_which_jobs_run(target, start, wanted):
    source = FETCHING + (
        f"if (found.startsWith('{start}')) {{ input 'Go on?'; node('b') {{ sh 'work yes' }} }}"
        " else { node('c') { sh 'work no' } }\nnode('d') { sh 'work last' }"
    )
    outcome = run(source, target, programs=PROGRAMS)
    assert (outcome.commands, outcome.places_of(FETCHED)) == ([wanted, "work last"], [])


@every_target
@pytest.mark.parametrize(("sign", "wanted"), [("==", ["work same"]), ("!=", [])])
def test_secrets_of_two_jobs_are_compared(target, sign, wanted):
    source = FETCHING + (
        f"def other\nnode('b') {{ {SAFE} {{ other = {FETCH} }} }}\n"
        f"if (found {sign} other) {{ input 'Go on?'; node('c') {{ sh 'work same' }} }}\nnode('d') {{ sh 'work last' }}"
    )
    outcome = run(source, target, programs=PROGRAMS)
    assert (outcome.commands, outcome.places_of(FETCHED)) == ([*wanted, "work last"], [])


@every_target
def test_a_tool_that_is_given_a_secret_gets_no_cache_unasked(target):
    def has_cache(steps):
        return "_cacache" in "".join(jtrans.convert(f"node {{ checkout scm; {steps} }}", target).files.values())

    assert has_cache(f"sh 'npm ci'; {SAFE} {{ sh 'work' }}")
    assert not has_cache(f"{SAFE} {{ sh 'npm ci' }}")


@every_target
def test_a_secret_header_is_no_argument(target):
    source = f"""node {{ {SAFE} {{
      httpRequest url: 'https://example.com', customHeaders: [[name: 'Token', value: env.PIN]] }} }}"""
    outcome = run(source, target, programs={"curl": 'work "$(cat)" "$*"; echo 200'})
    _, header, arguments = outcome.calls[0].words
    assert header == "Token: secret-safe-text" and "secret-safe" not in arguments


@every_target
@pytest.mark.parametrize("name", ["variable", "workspace"])
def test_nothing_crosses_without_the_key(target, name):
    outcome = run(CROSSINGS[name], target, programs=PROGRAMS, secrets={"safe": ""})
    assert (outcome.commands, outcome.result, outcome.places_of(FETCHED)) == ([], "failed", [])


@every_target
def test_the_key_is_not_given_to_the_later_jobs_commands(target):
    source = FETCHING + "node('b') { sh \"work ${found} \\$(env | grep -c secret-safe || true)\" }"
    assert run(source, target, programs=PROGRAMS).commands == [f"work {FETCHED} 0"]


@every_target
@pytest.mark.parametrize(
    "making",
    [
        f"{SAFE} {{ found = sh(script: 'git rev-parse --short HEAD', returnStdout: true).trim() }}",
        f"{SAFE} {{ found = sh(script: 'fetch', returnStatus: true) }}",
        f"{SAFE} {{ found = {FETCH} == 'open' }}",
        f"found = {FETCH}; {SAFE} {{ sh 'work' }}",
        f"git url: 'https://example.com/a.git', credentialsId: 'reader'; found = {FETCH}",
    ],
    ids=["commit", "status", "test", "before the credential", "after a clone"],
)
def test_what_holds_no_secret_crosses_as_it_is(target, making):
    source = f"def found\nnode('a') {{ {making} }}\nnode('b') {{ sh \"work ${{found}}\" }}"
    assert "secret-crosses-jobs" not in codes(source, target)


def test_a_masked_value_is_never_a_jobs_setting():
    source = f"""def found
      node('a') {{ found = {FETCH}; maskPasswords(varPasswordPairs: [[password: found]]) {{ sh 'work' }} }}
      lock(found) {{ node('b') {{ sh 'work' }} }}"""
    assert "secret-shown" in codes(source, "github")


MASKS = {
    "step": "maskPasswords(varPasswordPairs: [[password: found, var: 'P']], varMaskRegexes: [])",
    "wrapper": "wrap([$class: 'MaskPasswordsBuildWrapper', varPasswordPairs: [[password: \"${found}\"]]])",
}


@every_target
@pytest.mark.parametrize("last", ["work", "fail"])
@pytest.mark.parametrize("form", MASKS)
def test_a_masked_value_is_hidden_in_every_job_of_its_block(target, form, last):
    source = f"""node('a') {{
      def found = {FETCH}
      {MASKS[form]} {{
        echo "one ${{found}}"
        sh "echo two ${{found}} >&2"
        node('b') {{ sh "printf 'three %s' ${{found}}; {last}" }}
      }} }}"""
    outcome = run(source, target, programs=PROGRAMS)
    assert outcome.places_of(FETCHED) == []
    assert all(f"{word} *" in outcome.shown.replace("[MASKED]", "*") for word in ("one", "two", "three"))
    assert outcome.result == ("passed" if last == "work" else "failed")


@every_target
def test_a_pattern_that_cannot_be_masked_stops_the_block(target):
    source = "node { maskPasswords(varMaskRegexes: [[regex: 'tok-.*']]) { sh 'work' } }"
    outcome = run(source, target, status="partial")
    assert (outcome.commands, outcome.result) == ([], "failed")


@every_target
@pytest.mark.parametrize("step", ["sh 'echo is $PIN'", "sh 'set -x; work $PIN'", "sh 'env'", 'echo "is ${PIN}"'])
def test_a_credential_of_any_form_is_masked_where_it_is_printed(target, step):
    outcome = run(f"node {{ {SAFE} {{ {step} }} }}", target, secrets={"safe": "a b-c9"})
    assert (outcome.result, outcome.places_of("a b-c9")) == ("passed", [])


@every_target
def test_the_header_that_curl_shows_is_masked(target):
    source = """node { withCredentials([usernameColonPassword(credentialsId: 'web', variable: 'LOGIN')]) {
      sh 'curl -v -u "$LOGIN"' } }"""
    outcome = run(source, target, programs={"curl": 'echo "Basic $(printf %s "$3" | base64 -w0)"'})
    assert "Basic" in outcome.shown
    assert outcome.places_of("secret-web-password") == []


@every_target
def test_a_credential_that_was_changed_is_not_printed_by_the_platform(target):
    source = (
        f'node {{ {SAFE} {{ withEnv(["X=${{PIN.toUpperCase()}}"]) {{ sh "work"; stage("B") {{ sh "work" }} }} }} }}'
    )
    outcome = run(source, target)
    assert outcome.commands == ["X=SECRET-SAFE-TEXT work"] * 2
    assert outcome.places_of("SECRET-SAFE-TEXT") == []


@every_target
def test_a_command_sees_only_its_own_credentials(target):
    counting = "sh 'work $(env | grep -c secret- || true)'"
    source = f"node('a') {{ {counting} }}\nnode('b') {{ {SAFE} {{ sh 'work' }}; {counting} }}"
    assert run(source, target).commands == ["work 0", "work", "work 0"]


@every_target
def test_a_password_that_a_gate_asks_for_is_a_stored_secret(target):
    source = "def p = input message: 'Go?', parameters: [password(name: 'PASS')]\nnode { sh \"work ${p}\" }"
    outcome = run(source, target, status="partial")
    assert (outcome.commands, outcome.places_of("secret-PASS-text")) == (["work secret-PASS-text"], [])


@every_target
def test_a_password_is_not_sent_to_another_pipeline(target):
    source = "build job: 'other', parameters: [password(name: 'PASS', value: 'hunter2'), string(name: 'A', value: 'b')]"
    result = jtrans.convert(source, target, config=jtrans.Config(jobs={"other": JobSetting()}))
    assert "hunter2" not in "".join(result.files.values())
    assert "password-parameter" in {finding.code for finding in result.findings}


STORES = dict.fromkeys(("vault", "aws", "kubectl", "sops", "fetch"), f"echo {FETCHED}")
WITHOUT_CREDENTIAL = {
    "vault": "env.FOUND = sh(script: 'vault kv get -field=x db', returnStdout: true).trim()",
    "cloud": "env.FOUND = sh(script: 'aws --region r ssm get-parameter --with-decryption', returnStdout: true).trim()",
    "cluster": "env.FOUND = sh(script: 'kubectl -n a get secret/db | cat', returnStdout: true).trim()",
    "file": "sh 'sops -d db.yml > f'; env.FOUND = readFile('f').trim()",
    "named variable": f"def apiToken = {FETCH}; env.FOUND = apiToken",
    "named environment": f"env.DB_PASSWORD = {FETCH}; env.FOUND = env.DB_PASSWORD",
    "named file": "sh 'fetch > f'; def secret = readFile('f').trim(); env.FOUND = secret",
}


@every_target
@pytest.mark.parametrize("name", WITHOUT_CREDENTIAL)
def test_a_secret_that_the_machine_itself_may_fetch_is_stored_nowhere(target, name):
    source = f"node('a') {{ {WITHOUT_CREDENTIAL[name]}; stage('next') {{ sh 'true' }} }}\n"
    outcome = run(source + "node('b') { sh 'work $FOUND' }", target, programs=STORES)
    assert (outcome.commands, outcome.result) == ([f"work {FETCHED}"], "passed"), outcome.log
    assert outcome.places_of(FETCHED) == []


def test_a_sign_in_with_the_machines_identity_needs_no_key():
    source = "node('a') { sh 'aws ecr get-login-password | docker login --password-stdin r'; stash 'all' }\n"
    assert jtrans.convert(source + "node('b') { unstash 'all'; sh 'work' }", "gitlab").secrets == ()


@every_target
def test_a_command_in_an_environment_block_has_the_blocks_credentials(target):
    source = f"""pipeline {{ agent any
      environment {{ FOUND = {FETCH}
        PIN = credentials('safe') }}
      stages {{ stage('a') {{ steps {{ sh 'true' }} }}
        stage('b') {{ steps {{ sh 'work $FOUND' }} }} }} }}"""
    outcome = run(source, target, programs={"fetch": f'[ -n "$PIN" ] && echo {FETCHED}'}, jobs="per-stage")
    assert (outcome.commands, outcome.places_of(FETCHED)) == ([f"work {FETCHED}"], [])
