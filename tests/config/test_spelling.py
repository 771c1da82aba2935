"""Settings as people type them are read rightly, or refused with the cause."""

import pytest
import yaml

import jtrans
from jtrans import Config, ConfigError


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "jtrans.yml").write_text(text)
        return jtrans.load_config(tmp_path / "jtrans.yml").updated(files=())

    return load


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("trial: yes", "trial: true"),
        ("trial: 'True'", "trial: true"),
        ("%YAML 1.1\n---\ntrial: on", "trial: true"),
        ("infer_caches: Off", "infer_caches: false"),
        ("allow_dynamic_commands: no", "allow_dynamic_commands: false"),
        ("enterprise_server: 1", "enterprise_server: true"),
        ("branches: trunk, release/*", "branches: [trunk, release/*]"),
        ("branches: trunk,next;\xa0last", "branches: [trunk, next, last]"),
        ("branches:\n  - trunk, next", "branches: [trunk, next]"),
        ("branches:\n  trunk\n  next", "branches: [trunk, next]"),
        ("branches:\n  # - trunk", ""),
        ("targets: github, gitlab", "targets: [github, gitlab]"),
        ("triggers: manual", "triggers: [manual]"),
        ("triggers: push, tag", "triggers: [push, tag]"),
        ("implicit_libraries: a, b", "implicit_libraries: [a, b]"),
        ("accepted: hook-in, left-over", "accepted: [hook-in, left-over]"),
        ("build_number_offset: '70'", "build_number_offset: 70"),
        ("default_runner: self-hosted, x64", "default_runner: [self-hosted, x64]"),
        ("gpu_runner:\n  buildkite: queue=a, os=b", "gpu_runner: {buildkite: [queue=a, os=b]}"),
        ("stage_runners:\n  Lint:\n    - a,b", "stage_runners: {Lint: [a, b]}"),
        ("runners: {a: {gpu: no}, b: {gpu: yes}}", "runners: {a: {gpu: false}, b: {gpu: true}}"),
        ("runners: {a: {gpu: AMD}, b: {gpu: None}}", "runners: {a: {gpu: amd}, b: {gpu: false}}"),
        ("caches:\n- path: x\n  key_files: a, *.{b,c}", "caches: [{path: x, key_files: [a, '*.{b,c}']}]"),
        ("caches:\n- path: x\n  stages: A, B", "caches: [{path: x, stages: ['A, B', A, B]}]"),
        ("pipelines:\n  ci\\J:\n    trial: yes", "pipelines: {ci/J: {trial: true}}"),
        ("pipelines: {a, b}", "pipelines: {a: , b: }"),
    ],
)
def test_other_spellings(load, typed, meant):
    assert load(typed) == load(meant)


def test_a_name_keeps_its_comma_or_space(load):
    config = load("branches: ['a,b']\ndefault_runner: big linux")
    assert config == Config(branches=("a,b",), default_runner=jtrans.Runner(("big linux",)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("timezone: Tokyo", "`Asia/Tokyo`"),
        ("timezone: america/new york", "`America/New_York`"),
        ("pipelines: {J: {timezone: UTC+2}}", "no time zone"),
        ("branches: origin/trunk", "no branch"),
        ("branches: '*/master'", "no branch"),
        ("branches: trunk|next", "no branch"),
        ("branches: release/.*", "no branch"),
        ("branches: \u201ctrunk\u201d", "no branch"),
        ("branches: '!wip'", "no branch"),
        ("default_runner: linux && big", "not a label"),
        ("default_runner: self-hosted big", "not a label"),
        ("runners: {linux: self-hosted, big}", "`big` is read as a key"),
        ("variables: {MODE:fast}", "space after each colon"),
        ("trial: maybe", "true or false"),
        ("targets: GitHub", "`github`"),
        ("runners:\n\ta: b", "tab"),
        ("shell:\xa0bash\ntrial: true", "no-break space"),
        ("```yaml\nshell: bash\n```", "fence"),
    ],
)
def test_refusals(load, text, words):
    with pytest.raises(ConfigError) as raised:
        load(text)
    assert words in f"{raised.value.finding.message} {raised.value.finding.help}"


def test_the_default_of_a_boolean_parameter(load):
    text = "properties([parameters([booleanParam(name: 'DRY', defaultValue: false)])]); node { sh 'make' }"
    assert jtrans.parse(text, config=load("parameters: {DRY: yes}")).parameters[0].default == "true"
    with pytest.raises(ConfigError, match="boolean"):
        jtrans.parse(text, config=load("parameters: {DRY: always}"))


def test_a_branch_is_left_out_only_where_that_works(load):
    config = load("branches: ['**', '!wip']")
    [text] = jtrans.convert("node { sh 'make' }", "github", config=config).files.values()
    assert yaml.safe_load(text)[True]["push"]["branches"] == ["**", "!wip"]
    with pytest.raises(ConfigError, match="only GitHub"):
        jtrans.convert("node { sh 'make' }", "gitlab", config=config)
