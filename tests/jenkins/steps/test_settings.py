"""What a team can say in `jtrans.yml` to finish a conversion."""

import pytest

import jtrans
from jtrans.config.model import TARGETS
from jtrans.ir.build import concat, op
from jtrans.ir.expr import Context, Lit, Var
from jtrans.ir.steps import If, Run
from jtrans.ir.walk import walk


@pytest.fixture
def parse(tmp_path):
    def parse(source, settings):
        (tmp_path / "jtrans.yml").write_text(settings)
        pipeline = jtrans.parse(source, root=tmp_path, config=tmp_path / "jtrans.yml")
        assert [finding.message for finding in pipeline.findings if finding.level == "manual"] == []
        return pipeline

    return parse


def every(pipeline, kind=Run):
    return [statement for statement in walk(pipeline.body) if isinstance(statement, kind)]


@pytest.mark.parametrize("target", TARGETS)
def test_a_library_step_a_label_and_a_tool_need_only_settings(target, tmp_path):
    source = """node('builder-7') { checkout scm; sh "${tool 'sdk'}/bin/compile"; deployChart env: 'test' }"""
    before = jtrans.convert(source, target=target, root=tmp_path)
    assert before.status == "partial"
    assert {finding.code for finding in before.findings if finding.level == "manual"} == {
        "unknown-step",
        "unknown-tool",
    }
    (tmp_path / "jtrans.yml").write_text(
        "runners: {builder-7: large}\ntools: {sdk: {home: /opt/sdk}}\nsteps:\n  deployChart: ./deploy.sh {{env}}\n"
    )
    after = jtrans.convert(source, target=target, root=tmp_path, config=tmp_path / "jtrans.yml")
    text = "".join(after.files.values())
    assert after.status == "complete"
    assert all(part in text for part in ("large", "/opt/sdk/bin/compile", "./deploy.sh test"))
    assert "builder-7" not in text


def test_parameters_of_the_jobs_page(parse):
    pipeline = parse("node { if (params.FAST) { sh 'go' } }", "parameters: {FAST: true, SITE: east, TIER: [a, b]}")
    assert [(p.name, p.kind, p.default, p.choices) for p in pipeline.parameters] == [
        ("FAST", "boolean", "true", ()),
        ("SITE", "string", "east", ()),
        ("TIER", "choice", "a", ("a", "b")),
    ]


def test_choices_settle_an_argument_and_keep_the_authors_default(parse):
    source = "properties([parameters([string(name: 'KEY', defaultValue: 'b')])])\nnode { sshagent([params.KEY]) {} }"
    pipeline = parse(source, "parameters: {KEY: [a, b]}")
    assert pipeline.parameters[0].choices == ("b", "a")
    assert {credential.id for credential in pipeline.credentials} == {"a", "b"}


def test_one_choice_settles_an_argument(parse):
    pipeline = parse("def id = env.KEY ?: 'b'\nnode { sshagent([id]) {} }", "parameters: {KEY: [a]}")
    assert [credential.id for credential in pipeline.credentials] == ["a"]


def test_a_mapping_sets_variables_for_later_steps(parse):
    reads, uses = every(parse("node { readVersion(); sh 'tag' }", "steps: {readVersion: {sets: {V: cat VERSION}}}"))
    assert reads.script == Lit("cat VERSION")
    assert uses.scope.env == (("V", op("trim", Var(reads.stdout))),)


def test_a_mapping_gives_a_condition(parse):
    pipeline = parse("node { if (isFresh()) { sh 'x' } }", "steps: {isFresh: {run: test -f new, returns: success}}")
    assert every(pipeline, If)[0].condition == op("equals", Var(every(pipeline)[0].status), "0")


@pytest.mark.parametrize(
    ("returns", "field", "read"),
    [("trimmed", "", lambda output: op("trim", output)), ("json", ".id", lambda output: op("json_text", output, "id"))],
)
def test_a_mapping_gives_its_output(parse, returns, field, read):
    asks, uses = every(parse(f'node {{ sh "x ${{ask(){field}}}" }}', f"steps: {{ask: {{run: q, returns: {returns}}}}}"))
    assert uses.script == concat("x ", read(Var(asks.stdout)))


def test_a_mapping_gives_its_arguments_back(parse):
    (run,) = every(parse('node { sh "x ${tagOf(env.BRANCH_NAME)}" }', "steps: {tagOf: {value: 'v-{{0}}'}}"))
    assert run.script == concat("x v-", Context("BRANCH_NAME"))


def test_a_mapping_gives_a_committed_file(parse, tmp_path):
    (tmp_path / "pod.yml").write_text("spec: {containers: [{name: go, image: golang}]}")
    source = "podTemplate(yaml: pods.read('pod.yml')) { node(POD_LABEL) { container('go') { sh 'x' } } }"
    (run,) = every(parse(source, "steps: {pods.read: {file: '{{0}}'}}"))
    assert run.scope.container.image == Lit("golang")


def test_a_pod_template_by_its_images(parse):
    (run,) = every(parse("node('big') { container('go') { sh 'x' } }", "pod_templates: {big: {go: golang}}"))
    assert run.scope.container.image == Lit("golang")


def test_schedules_of_the_jobs_page(parse):
    source = "properties([pipelineTriggers([cron('0 1 * * *')])])"
    pipeline = parse(source, "timezone: Europe/Oslo\nschedules: ['0 1 * * *', 'H(5-5) 2 * * 1-5']")
    assert [(s.cron, s.timezone) for s in pipeline.schedules] == [
        ("0 1 * * *", "Europe/Oslo"),
        ("5 2 * * 1-5", "Europe/Oslo"),
    ]
    own = parse("echo 'a'", "schedules: '@daily'\npipelines: {Jenkinsfile: {schedules: 0 3 * * *}}")
    assert [schedule.cron for schedule in own.schedules] == ["0 3 * * *"]
    with pytest.raises(jtrans.JtransError, match=r"`schedules` in jtrans\.yml: `61` is out of range"):
        parse("echo 'a'", "schedules: 61 * * * *")


@pytest.mark.parametrize(
    ("test", "settings", "noted"),
    [
        ("currentBuild.getBuildCauses('hudson.triggers.TimerTrigger$TimerTriggerCause')", "", True),
        ("currentBuild.buildCauses.toString().contains('TimerTrigger')", "", True),
        ("currentBuild.buildCauses.toString().contains('TimerTrigger')", "schedules: '@daily'", False),
        ("currentBuild.getBuildCauses('hudson.model.Cause$UserIdCause')", "", False),
    ],
)
def test_a_test_for_a_timer_needs_a_schedule(parse, test, settings, noted):
    pipeline = parse(f"node {{ if ({test}) {{ sh 'nightly' }} }}", settings)
    assert ("no-schedule" in [finding.code for finding in pipeline.findings]) == noted
