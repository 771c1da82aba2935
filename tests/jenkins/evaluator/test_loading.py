"""Libraries and loaded files, and that nothing else on the machine is touched."""

import pytest

from jtrans.config.model import Config, StepMapping
from jtrans.ir import steps
from jtrans.ir.walk import contains
from jtrans.jenkins import evaluate
from tests.jenkins.evaluator.runner import Run, manual, pipeline_of


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def libraries(tmp_path):
    files = {
        "vars/greet.groovy": "import org.x.Text\ndef call(who) { echo Text.loud(who) + libraryResource('end.txt') }",
        "vars/careless.groovy": "def call() { null.trim() }",
        "vars/broken.groovy": "def call( {",
        "src/org/x/Text.groovy": "package org.x\nclass Text { static loud(text) { text.toUpperCase() } }",
        "src/org/x/Steps.groovy": "package org.x\ndef say(text) { echo text }",
        "resources/end.txt": "!",
    }
    return {"tools": write(tmp_path / "tools", files)}


@pytest.mark.parametrize("header", ["@Library('tools@v1') _", "library 'tools'"])
def test_a_library_gives_steps_classes_and_resources(header, libraries):
    pipeline = pipeline_of(f"{header}\ngreet 'you'\nnew org.x.Steps().say('hi')", libraries=libraries)
    assert Run().of(pipeline) == ["YOU!", "hi"]
    assert pipeline.libraries == ("tools",)
    assert "tools:vars/greet.groovy" in [file.name for file in pipeline.inputs]
    assert not manual(pipeline)


def test_a_finding_in_a_library_shows_the_calls(libraries):
    (finding,) = manual(pipeline_of("\ncareless()", libraries=libraries, implicit_libraries=("tools",)))
    assert finding.file == "tools:vars/careless.groovy"
    assert [(span.file, span.line) for span in finding.calls] == [("Jenkinsfile", 2)]


def test_a_library_file_that_cannot_be_parsed_is_a_finding(libraries):
    pipeline = pipeline_of("@Library('tools') _\nbroken()\necho 'on'", libraries=libraries)
    assert [finding.code for finding in manual(pipeline)] == ["groovy-syntax"]


def test_without_its_library_the_rest_is_translated():
    pipeline = pipeline_of("@Library('gone') import a.Tool\nnode { new Tool().around { sh 'inside' } }")
    assert {finding.code for finding in manual(pipeline)} == {"missing-library"}
    assert "--library gone=DIR" in manual(pipeline)[0].help
    assert contains(pipeline.body, steps.Run)


def test_a_mapping_stands_in_for_an_absent_object():
    pipeline = pipeline_of("node { tools.deploy('a') }", steps={"tools.deploy": StepMapping(run="ship {{0}}")})
    assert Run().of(pipeline) == ["ship a"]


def test_a_loaded_file_shares_the_binding(tmp_path):
    root = write(tmp_path, {"ci/a.groovy": "LABEL = 'x'\ndef f() { echo OTHER }\nreturn this"})
    assert Run().of(pipeline_of("OTHER = 'y'\nnode { load('ci/a.groovy').f(); echo LABEL }", root)) == ["y", "x"]


@pytest.mark.parametrize("path", ["../outside.groovy", "link.groovy", "folder/outside.groovy", "ABSOLUTE"])
def test_load_stays_inside_the_root(tmp_path, path):
    write(tmp_path, {"outside.groovy": "echo 'private'", "root/Jenkinsfile": ""})
    (tmp_path / "root/link.groovy").symlink_to(tmp_path / "outside.groovy")
    (tmp_path / "root/folder").symlink_to(tmp_path)
    path = path.replace("ABSOLUTE", str(tmp_path / "outside.groovy"))
    pipeline = pipeline_of(f"node {{ load '{path}' }}", tmp_path / "root")
    assert manual(pipeline)
    assert not contains(pipeline.body, steps.Echo)


@pytest.mark.parametrize("path", ["inside.yml", "../outside.yml", "link.yml", "ABSOLUTE"])
@pytest.mark.parametrize(
    "use",
    [
        "pipeline { agent { kubernetes { yamlFile 'PATH' } }\n stages { stage('A') { steps { sh 'make' } } } }",
        "podTemplate(yaml: readTrusted('PATH')) { node(POD_LABEL) { container('main') { sh 'make' } } }",
        "node { checkout scm; sh \"use ${readFile('PATH')} ${readYaml(file: 'PATH').spec.containers[0].image}\" }",
    ],
)
def test_files_are_read_only_inside_the_root(tmp_path, use, path):
    pod = "spec: {containers: [{name: main, image: %s}]}"
    write(tmp_path, {"outside.yml": pod % "classified", "root/inside.yml": pod % "public"})
    (tmp_path / "root/link.yml").symlink_to(tmp_path / "outside.yml")
    source = use.replace("PATH", path.replace("ABSOLUTE", str(tmp_path / "outside.yml")))
    found = repr(pipeline_of(source, tmp_path / "root"))
    assert "classified" not in found
    assert ("public" in found) == (path == "inside.yml") or "readFile" in use


@pytest.mark.parametrize("use", ["echo libraryResource('../../outside')", "echo libraryResource('link')", "linked()"])
def test_a_library_stays_inside_its_checkout(tmp_path, libraries, use):
    write(tmp_path, {"outside": "def call() { echo 'classified' }"})
    (libraries["tools"] / "resources/link").symlink_to(tmp_path / "outside")
    (libraries["tools"] / "vars/linked.groovy").symlink_to(tmp_path / "outside")
    pipeline = pipeline_of(f"@Library('tools') _\n{use}", libraries=libraries)
    assert manual(pipeline)
    assert "classified" not in repr(pipeline)


@pytest.mark.parametrize(
    "code",
    [
        "'touch DIR/made'.execute()",
        "['touch', 'DIR/made'].execute()",
        "new File('DIR/made').write('x')",
        "new File('DIR/made') << 'x'",
        "sh \"use ${new File('DIR/kept').text}\"",
        "sh \"use ${new URL('file://DIR/kept').text}\"",
        "sh \"use ${System.getenv('KEPT')}\"",
    ],
)
def test_nothing_reaches_the_converting_machine(tmp_path, monkeypatch, code):
    write(tmp_path, {"kept": "classified"})
    monkeypatch.setenv("KEPT", "classified")
    pipeline = pipeline_of(f"@Grab('a:b:1') import a.B\nnode {{ {code.replace('DIR', str(tmp_path))} }}", tmp_path)
    assert {finding.code for finding in manual(pipeline)} == {"jenkins-internal"}
    assert "classified" not in repr(pipeline)
    assert not (tmp_path / "made").exists()


@pytest.fixture
def rivals(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name / "vars").mkdir(parents=True)
        (tmp_path / name / "vars/greet.groovy").write_text(f"def call() {{ echo '{name}' }}")
    return {name: tmp_path / name for name in ("first", "second")}


@pytest.mark.parametrize(("head", "winner"), [("", "first"), ("@Library('second') _", "second")])
def test_a_given_library_is_implicit_and_a_named_one_wins(rivals, head, winner):
    pipeline = pipeline_of(f"{head}\ngreet()", libraries=rivals)
    assert Run().of(pipeline) == [winner]
    assert pipeline.libraries == (winner,)


def test_a_library_of_the_settings_is_not_implicit(rivals):
    config = Config(libraries={name: str(path) for name, path in rivals.items()})
    pipeline = evaluate("greet()", "Jenkinsfile", root=None, config=config, libraries=rivals)
    assert [finding.code for finding in manual(pipeline)] == ["unknown-step"]
