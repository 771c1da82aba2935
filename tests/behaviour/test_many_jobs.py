"""Values that many jobs or conditions build on. They must stay right, and shallow enough to be worked on."""

import pytest

import jtrans
from jtrans.errors import LimitError
from jtrans.plan import loose
from tests.behaviour.cases import fails, passes
from tests.behaviour.harness import PLATFORMS


def repeated(template, count):
    return "".join(template.replace("#", str(number)) + "\n" for number in range(count))


SHOW = 'node("z") { sh "work got $v" }'
CHAINS = {
    "caught jobs": repeated("catchError { node('a') { sh 'make t#' } }", 350),
    "test reports": repeated("node('a') { junit 't#.xml' }", 350),
    "conditions outside any agent": "def v = ''\n" + repeated("if (env.BRANCH_NAME == 'b#') { v = 'x#' }", 400) + SHOW,
}


@pytest.mark.parametrize(("name", "target"), list(zip(CHAINS, PLATFORMS, strict=True)))
def test_a_long_chain_converts(name, target):
    assert jtrans.convert(CHAINS[name], target).status == "complete"


def test_a_row_of_conditional_jobs_has_a_limit():
    source = repeated("if (env.BRANCH_NAME != 'b#') { node('a') { sh 'make t#' } }", 510)
    with pytest.raises(LimitError, match="125,000"):
        jtrans.convert(source, "github")


def branches(body):
    return "parallel(" + repeated(f"b#: {{ {body} }},", 5) + "failFast: false)\n"


THIRD_FAILS = "sh 'test # != 2'"
SHORTENED = {
    "a flag in jobs that follow each other": fails(
        repeated(f"catchError {{ node('a') {{ {THIRD_FAILS} }} }}", 7)
        + 'node("z") { sh "work ${currentBuild.currentResult}" }',
        "work FAILURE",
    ),
    "a flag in branches": fails(
        branches(f"catchError {{ node('a#') {{ {THIRD_FAILS} }} }}")
        + 'node("z") { sh "work ${currentBuild.currentResult}" }',
        "work FAILURE",
    ),
    "a text in branches": passes(
        "def v = 'none'\n" + branches(f"node('a#') {{ try {{ {THIRD_FAILS} }} catch (e) {{ v = 'x#' }} }}") + SHOW,
        "work got x2",
    ),
    "a text at a failure": fails(
        "def v = ''\ntry {\n"
        + repeated(f"node('a') {{ {THIRD_FAILS}; v = readFile('/dev/null') + 'x#' }}", 6)
        + f"}} finally {{ {SHOW} }}",
        "work got x1",
    ),
}


@pytest.mark.parametrize("target", PLATFORMS)
@pytest.mark.parametrize("name", SHORTENED)
def test_a_shortened_chain_keeps_its_value(name, target, monkeypatch):
    monkeypatch.setattr(loose, "_LONGEST_CHAIN", 2)
    monkeypatch.setattr(loose, "_DEEPEST", 3)
    SHORTENED[name].check(target)


def test_a_stage_takes_only_the_latest_workspace():
    source = "node {\n" + repeated("stage('s#') { sh 'make t#' }", 4) + "}"
    (text,) = jtrans.convert(source, "buildkite", jobs="per-stage").files.values()
    assert [text.count(f"--step s{number}") for number in range(4)] == [1, 1, 1, 0]


def test_a_script_can_ask_about_hundreds_of_jobs_on_github():
    source = """def ok = true
    def branches = [:]
    for (int i = 0; i < 250; i++) {
      def n = i
      branches["a rather long name for the branch $n"] = { if (params.ONLY != "x$n") { node("l$n") { sh "t$n" } } }
    }
    try { parallel branches } catch (e) { ok = false; throw e } finally { node { sh "report $ok" } }"""
    result = jtrans.convert(source, "github")
    assert "internal-error" not in {finding.code for finding in result.findings}
    assert "EARLIER_JOBS_PASSED_2" in "".join(result.files.values())
