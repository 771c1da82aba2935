"""A file is read rightly, or its encoding is named as the cause."""

import pytest

import jtrans
from jtrans import JtransError

LEGACY = [("cp1252", "Größe"), ("cp1251", "Тест"), ("gbk", "测试"), ("shift_jis", "表示ソ"), ("euc_kr", "시험")]
JOB = "<?xml version='1.1'?>\n<flow-definition><definition><script>%s</script></definition></flow-definition>"


@pytest.fixture
def convert(tmp_path):
    def convert(files, encoding):
        """Converts the first file. The last is in the encoding."""
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode(encoding if name == [*files][-1] else "utf-8"))
        libraries = {"lib": tmp_path / "lib"} if (tmp_path / "lib").exists() else {}
        return jtrans.convert_file(tmp_path / next(iter(files)), "gitlab", root=tmp_path, libraries=libraries)

    return convert


def inputs(word):
    return {
        "Jenkinsfile": {"Jenkinsfile": f"node {{\n  sh 'mkdir {word}'\n}}"},
        "name": {"Jenkinsfile": f"node {{\n  def {word} = '{word}'; sh {word}\n}}"},
        "config.xml": {"config.xml": JOB % f"node {{ sh 'mkdir {word}' }}"},
        "jtrans.yml": {"Jenkinsfile": "node { sh 'make' }", "jtrans.yml": f"variables:\n  DIR: {word}"},
    }


@pytest.mark.parametrize("kind", inputs(""))
@pytest.mark.parametrize(("encoding", "mark"), [("utf-8", "\ufeff"), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")])
def test_unicode_is_read(convert, kind, encoding, mark):
    files = inputs("Тест")[kind]
    files[[*files][-1]] = mark + files[[*files][-1]]
    assert "Тест" in convert(files, encoding).files[".gitlab-ci.yml"]


@pytest.mark.parametrize("kind", inputs(""))
@pytest.mark.parametrize(("encoding", "word"), LEGACY)
def test_a_legacy_encoding_is_refused_at_its_place(convert, kind, encoding, word):
    files = inputs(word)[kind]
    with pytest.raises(JtransError, match="is not UTF-8") as raised:
        convert(files, encoding)
    assert (raised.value.file, raised.value.line) == ([*files][-1], 2)


@pytest.mark.parametrize(("encoding", "word"), LEGACY)
def test_in_a_comment_it_costs_only_that_line(convert, encoding, word):
    result = convert({"Jenkinsfile": f"node {{\n  // {word}\n  // kept\n  sh 'make' /* {word} */\n}}"}, encoding)
    text = result.files[".gitlab-ci.yml"]
    assert result.status == "complete" and text.isascii() and "# kept" in text
    assert "unreadable-comment" in [finding.code for finding in result.findings]
    settings = {"Jenkinsfile": "node { sh 'make' }", "jtrans.yml": f"# {word}\nvariables: {{A: b}} # {word}"}
    assert "A: b" in convert(settings, encoding).files[".gitlab-ci.yml"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("load 'part.groovy'", "part.groovy"),
        ("part()", "lib/vars/part.groovy"),
        ("sh readTrusted('part.sh')", "part.sh"),
        ("sh libraryResource('part.sh')", "lib/resources/part.sh"),
    ],
)
def test_another_file_in_a_legacy_encoding_is_manual_work(convert, call, name):
    result = convert({"Jenkinsfile": f"node {{ checkout scm; {call} }}", name: "def call() { sh 'ls Тест' }"}, "cp1251")
    assert any(finding.level == "manual" and "not UTF-8" in finding.message for finding in result.findings)


@pytest.mark.parametrize("data", [b"\xff\xfen\x00o", "node {}".encode("utf-16-le"), "node {}".encode("utf-32")])
def test_other_forms_of_unicode_are_refused(tmp_path, data):
    (tmp_path / "Jenkinsfile").write_bytes(data)
    with pytest.raises(JtransError, match="not UTF-8"):
        jtrans.convert_file(tmp_path / "Jenkinsfile", "github")
