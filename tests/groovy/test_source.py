import pytest

from jtrans.errors import InputError
from jtrans.groovy import parse
from jtrans.groovy.source import decode

TEXT = "// Größe\nstage('é') {\n}\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_people_save_them(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "Jenkinsfile") == TEXT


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
