import pytest

from jtrans.errors import InputError
from jtrans.groovy import parse
from jtrans.groovy.source import decode

TEXT = "// Größe\nstage('é') {\n}\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_files_as_people_save_them(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "Jenkinsfile") == TEXT


def test_one_latin_1_comment_does_not_spoil_the_rest():
    assert decode("// é\n".encode("latin-1") + "echo '日本'".encode(), "Jenkinsfile") == "// é\necho '日本'"


def test_parse_normalizes_text_too():
    assert parse("\ufeff" + TEXT.replace("\n", "\r\n"), "Jenkinsfile") == parse(TEXT, "Jenkinsfile")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \r\n", "empty"),
        (b"PK\x03\x04\x14\x00\x00\x00", "binary"),
        (b"# CI\nname: build\non: push\njobs:\n  a:\n    runs-on: linux\n", "YAML"),
        (b"---\n- job:\n    name: a\n", "YAML"),
    ],
)
def test_other_files_are_named(data, cause):
    with pytest.raises(InputError, match=cause):
        decode(data, "Jenkinsfile")
    with pytest.raises(InputError, match=cause):
        parse(data.decode(), "Jenkinsfile")


def test_a_label_on_the_first_line_is_not_yaml():
    assert parse("outer: for (a in b) {\n  break outer\n}\n", "Jenkinsfile").body[0].label == "outer"
