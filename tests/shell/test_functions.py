"""Helpers as shell functions: which expansions share one, and that its calls do what they did."""

import subprocess

import pytest

from jtrans.shell.code import Code, in_sequence
from jtrans.shell.functions import Program, share_functions
from jtrans.shell.templates import template

SHOW = "show() { printf '<%s>' \"$@\"; echo; }\nA='one two' B='*'\n"


def printed(lines):
    return subprocess.run(["sh", "-ec", SHOW + "\n".join(lines)], capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    "pieces",
    [
        ["show lib-cpu.tar", 'show "lib-$A.tar"', "show 'lib-a b.tar'", "show lib-.tar"],
        ["show x a b end", "show x $A end", "show x '' \"$B\" c end"],
        ["show cpu clean\nshow cpu make a b", 'show "$A" clean\nshow "$A" make c'],
        ["echo \"it's $A\" >/dev/null\nshow 'a\"b' x", "echo \"it's $A\" >/dev/null\nshow 'a\\b' x"],
        ["show a \\\n  b", "show a \\\n  c"],
    ],
)
def test_a_call_does_what_its_piece_did(pieces):
    shared = template([piece.split("\n") for piece in pieces])
    for piece, arguments in zip(pieces, shared.arguments, strict=True):
        assert printed(["f() {", *shared.body, "}", f"f {arguments}"]) == printed([piece])


@pytest.mark.parametrize(
    "pieces",
    [
        ["make a", "ninja a"],
        ["X=1 make", "X=2 make"],
        ["make a # b", "make a # c"],
        ["sh -c 'make a b \"$X\"'", "sh -c 'make c b \"$X\"'"],
        ["make $A", "make $B"],
        ["set -e x; make a", "set -e x; make b"],
        ["for f; do make a; done", "for f; do make b; done"],
        [". ./env; make a", ". ./env; make b"],
        ["test a && make", "test b && make"],
        ['make a "$1"', 'make b "$1"'],
        ["g() { make a; }; g", "g() { make b; }; g"],
        ['A=2; make "$A"', "A=2; make b"],
        ['cd x; make "$PWD"', "cd x; make b"],
        ["make a b; test c d", "make a; test c"],
    ],
)
def test_what_an_argument_cannot_stand_for_is_not_shared(pieces):
    assert template([[piece] for piece in pieces]) is None


def programs(helper, *words):
    def expansion(word):
        return [Code([f"step {number} {word}"], calls=((helper, 1),)) for number in range(6)]

    return [Program(expansion(word), {}) for word in words]


@pytest.mark.parametrize(("helper", "name"), [("unpack_lib", "unpack_lib"), ("make", "run_make")])
def test_a_function_has_its_helpers_name_unless_that_may_be_a_programs(helper, name):
    share_functions(found := programs(helper, "a", "b"))
    assert [in_sequence(program.commands) for program in found] == [[f"{name} a"], [f"{name} b"]]
    assert list(found[0].helpers) == [name] and found[0].helpers == found[1].helpers


def test_a_name_that_a_script_uses_is_not_taken():
    found = [*programs("run_tests", "a", "b"), Program([Code(["run_tests --all"])], {})]
    share_functions(found)
    assert list(found[0].helpers) == ["run_run_tests"]


@pytest.mark.parametrize("has_anchors", [True, False])
def test_exact_repeats_are_left_to_anchors(has_anchors):
    share_functions(found := programs("set_up", "a", "a"), has_anchors)
    assert bool(found[0].helpers) != has_anchors
