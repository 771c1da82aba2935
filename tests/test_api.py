import pytest

import jtrans
from jtrans.ir.steps import Run

SOURCE = "node { stage('Build') { sh 'make'; deploy env: 'prod' } }"


def test_every_exported_name_resolves():
    assert all(getattr(jtrans, name) for name in jtrans.__all__)
    assert not hasattr(jtrans, "absent")


def test_convert_prints_writes_and_remembers_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    plain = jtrans.convert(SOURCE, target="github")
    config = jtrans.Config(steps={"deploy": lambda env: jtrans.StepMapping(run=f"./deploy --{env}")})
    mapped = jtrans.convert(SOURCE, target="github", config=config)
    assert (plain.status, mapped.status) == ("partial", "complete")
    assert "./deploy --prod" in mapped.files[".github/workflows/ci.yml"]
    assert jtrans.convert(SOURCE, target="github") == plain
    assert capsys.readouterr() == ("", "") and not list(tmp_path.iterdir())


def test_the_ir_can_be_walked():
    assert [step.script.text for step in jtrans.walk(jtrans.parse(SOURCE).body) if isinstance(step, Run)] == ["make"]


def test_bad_input_raises_with_its_place():
    with pytest.raises(jtrans.ParseError) as raised:
        jtrans.convert("node {\n  sh 'open\n}", "gitlab", file="ci/Jenkinsfile")
    assert (raised.value.file, raised.value.line, raised.value.column) == ("ci/Jenkinsfile", 2, 6)


@pytest.mark.parametrize(
    "call",
    [
        lambda: jtrans.convert(SOURCE, "travis"),
        lambda: jtrans.convert(SOURCE, "github", jobs="many"),
        lambda: jtrans.convert(SOURCE, "github", libraries={"lib": "no such folder"}),
        lambda: jtrans.convert("", "github"),
        lambda: jtrans.convert_file("no such file", "github"),
        lambda: jtrans.write(jtrans.convert(SOURCE, "github")),
    ],
)
def test_bad_arguments_raise_jtrans_errors(call):
    with pytest.raises(jtrans.JtransError):
        call()
