import pytest

from jtrans.errors import LimitError, ParseError
from jtrans.groovy import parse


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("node {\n  dir('a') {\n    b()\n}\n", (2, 12), "`dir('a') {` (line 2) is still open"),
        ("node {\n  dir('a') {\n    }\n  }\n}", (5, 1), "(line 2) is closed too early"),
        ("node {\n  f(1\n}", (3, 1), "`f(` (line 2) is still open"),
        ("f(a b)", (1, 5), "a comma is missing"),
        ("sh 'one\ntwo'", (1, 4), "never closed"),
        ("/* a", (1, 1), "never closed"),
        ('sh "echo $(date)"', (1, 10), "write `\\$`"),
        (r"sh 'a\d'", (1, 6), "not an escape"),
        (r"// C:\users", (1, 6), "even in a comment"),
        ("sh \u201cmake -C a: b\u201d", (1, 14), "curly quotes"),
        ("a =\xa01", (1, 4), "U+00A0"),
        ("```groovy\nnode { }", (1, 1), "pasted"),
        ("a()\nJenkinsfile (Scripted Pipeline)", (2, 23), "pasted"),
        ("a()\n# note", (2, 1), "starts with `//`"),
        ("@Library('x')\nnode { }", (2, 6), "`@Library('name') _`"),
        ("if (a = 1) b", (1, 7), "`==`"),
        ("def in = 1", (1, 5), "reserved word"),
        ("f() = 1", (1, 1), "cannot be assigned"),
        ("f(a: 1, a: 2)", (1, 9), "given twice"),
        ("[1, a: 2]", (1, 5), "mix"),
        ("x = 09", (1, 5), "octal"),
        ("try { }", (1, 1), "no `catch`"),
        ("{ a() }", (1, 1), "belongs to nothing"),
        ("node {\n  def f() { }\n}", (2, 3), "top level"),
        ("def f()", (1, 1), "no body"),
        ("def f(a) { }\ndef f(b) { }", (2, 1), "already defined"),
        ("def x\nnode { def x }", (2, 12), "already declared on line 1"),
        ("for (i in a) { b { i -> } }", (1, 20), "already declared"),
        ("a.each { break }", (1, 10), "only allowed in a loop"),
        ("switch (a) { case 1: continue }", (1, 22), "only allowed in a loop"),
    ],
)
def test_errors_give_the_place_and_the_cause(text, place, words):
    with pytest.raises(ParseError) as caught:
        parse(text, "ci/Jenkinsfile")
    error = caught.value
    assert (error.file, error.line, error.column) == ("ci/Jenkinsfile", *place)
    assert words in f"{error.finding.message}; {error.finding.help}"
    assert error.source_line == text.split("\n")[place[0] - 1]


TOO_MUCH = {
    "braces": "a {" * 10_000,
    "strings": '"${' * 10_000,
    "operators": "1 + " * 2_000 + "1",
    "negations": "!" * 2_000 + "a",
    "properties": "a" + ".b" * 2_000,
    "else-ifs": "if (a) b else " * 2_000 + "c",
    "closures": "a" + " { }" * 300,
    "digits": "9" * 5_000,
    "tokens": ";" * 250_001,
    "characters": "a" * 1_000_001,
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_limits(name):
    with pytest.raises(LimitError):
        parse(TOO_MUCH[name], "Jenkinsfile")


def test_long_code_within_the_limits():
    assert len(parse("x = " + "'a' + " * 300 + "'b'\n" + "a {" * 90 + "}" * 90, "Jenkinsfile").body) == 2
