import shutil

import pytest
from hypothesis import given

from jtrans.ir.build import concat, op
from jtrans.ir.expr import Context, Lit, Var
from jtrans.shell.facts import Facts, Shape
from jtrans.shell.scripts import script
from tests.shell.real_shells import SHOW, every_shell, new_values, run, seeded, shown, texts

V = Var("v")


def with_holes(text, value=V):
    first, *rest = text.split("§")
    return concat(first, *(part for piece in rest for part in (value, piece)))


def translated(text, value=V, facts=None):
    return script(with_holes(text, value), new_values(facts))


def outputs(shell, text, env, value=V, facts=None):
    """What the script shows when it is pasted, which must also be what it shows in its own process."""
    values = new_values(facts)
    pasted = script(with_holes(text, value), values)
    apart = script(with_holes(f"{SHOW}\n{text}", value), values)
    assert pasted.problem == ""
    export = [f"export {name}" for name in apart.variables]
    lines = [*pasted.setup, "(", *pasted.lines, ")", *apart.setup, *export, *apart.process()]
    words = shown(shell, values, [f"    {line}" for line in lines], env)
    assert words[: len(words) // 2] == words[len(words) // 2 :]
    return words[: len(words) // 2]


PLACES = {
    "show '<§>'": "<§>",
    "show '$a\"§\\'": '$a"§\\',
    'show "§x§"': "§x§",
    'show "\\§"': "\\§",
    'show "$(printf %s "§" \'§.\')"': "§§.",
    "show \"`printf %s '§.'`\"": "§.",
    'show "${unset:-§}"': "§",
    'x=§; show "$x"': "§",
    "v=other; show '§'": "§",
    "show a # it's §": "a",
    "cat <<EOF\n '§' \\$\nEOF\nshow ''": " '§' $\n",
    "cat <<-'EOF'\n\t$a `§` \\\\ \n\tEOF\nshow ''": "$a `§` \\\\ \n",
    "case a in a) show '§';; esac": "§",
}


@every_shell
@seeded
@given(texts)
def test_any_text_is_data_wherever_it_lands(shell, text):
    assert outputs(shell, "\n".join(PLACES), {"v": text}) == [shown.replace("§", text) for shown in PLACES.values()]
    assert outputs(shell, "show § a§", {"v": text}, op("quote", V)) == [text, f"a{text}"]


@every_shell
def test_a_bare_value_is_split_and_not_evaluated(shell):
    assert outputs(shell, "show §x", {"v": "a;  $(b) '"}) == ["a;", "$(b)", "'x"]
    assert outputs(shell, "set -u; show a §", {}) == ["a"]
    assert outputs(shell, "show $((§ + 1))", {"v": "09"}) == ["10"]


@every_shell
def test_the_authors_alternatives_are_code(shell):
    choice = op("if", op("nonempty", V), "-m 'a b' && show c", "")
    assert outputs(shell, "show 1 §", {"v": "yes"}, choice) == ["1", "-m", "a b", "c"]
    assert outputs(shell, "show 1 §", {}, choice) == ["1"]
    assert outputs(shell, "§", {"v": "b c"}, op("trim", concat("\n show a; show '", V, "'\n"))) == ["a", "b c"]
    facts = Facts(assigned={"v": [Lit('"a b"'), Lit("plain")]})
    assert outputs(shell, "show §", {"v": '"a b"'}, facts=facts) == ["a b"]
    assert outputs(shell, "show §", {"v": '"c d"'}, facts=facts) == ['"c', 'd"']


@every_shell
def test_the_newline_of_untrimmed_output_ends_the_command(shell):
    facts = Facts(outputs={"v"})
    assert outputs(shell, "show § show b", {"v": "a\n"}, facts=facts) == ["a", "b"]
    assert outputs(shell, "show § show b", {"v": "a"}, facts=facts) == ["a", "show", "b"]
    assert translated("show §", facts=facts).lines == ["show $v"]


@pytest.mark.parametrize(
    "text",
    ["echo $§", "echo ${§}", "echo $A_§", "echo 'open §", "#!/usr/bin/perl\nprint '§'", "#!§\nx", "cat <<§\nx"],
)
def test_what_cannot_be_data_is_a_problem(text):
    assert translated(text).problem


def test_code_that_is_put_together_at_run_time_is_a_problem():
    assert translated("make §", facts=Facts(assigned={"v": [concat("NAME='", Var("w"), "'")]})).problem


def test_values_read_as_if_written_by_hand():
    assert translated("tag 'v§' app:§ §", Context("BUILD_NUMBER")).lines == [
        'tag "v$BUILD_NUMBER" app:"$BUILD_NUMBER" "$BUILD_NUMBER"'
    ]


ISOLATION = {
    "none": [
        "make", "a | b", "a && b\nc", "a && b || c", "X=1 make", "(cd x && make)", "echo $(cd x; pwd)", "",
        "if a; then b; fi", "awk '{print $1}'", "cat <<EOF\ncd x\nEOF", "echo cd # exit", "find . -exec rm {} \\;",
    ],
    "subshell": [
        "cd x", "a && b", "! a", "x=1", "export X", "a &", "f() { echo $1; }", ". ./env", "for x in a; do b; done",
        "if a; then b && c; fi", "echo ${x:=1}", "exit 0", "set +e", "{ cd x; }", "'cd' x", "command cd x", "eval a",
    ],
    "process": [
        "#!/bin/sh\na", "echo $0", "echo $1", "echo $$", "echo 'a\\nb'", "echo -e a", "if a", "a 'b", "a )", "return",
        "cat <<EOF\n  a\n  EOF", "a &> log", "cp a.{b,c} d", "echo $?", "break", "a &&", "echo ${a.b}", "; a", "a\\",
    ],
}  # fmt: skip


@pytest.mark.parametrize(("text", "wanted"), [(text, name) for name, texts in ISOLATION.items() for text in texts])
def test_isolation(text, wanted):
    assert translated(text).isolation == wanted


@pytest.mark.parametrize(
    "text",
    [
        "source x",
        "[[ a =~ ^(b|c)$ ]]",
        "a=(1 2)",
        "cat <(a)",
        "a <<< b",
        "echo ${a/b/c}",
        "set -o pipefail",
        "[ a == b ]",
    ],
)
def test_what_only_bash_runs_gets_bash(text):
    assert (translated(text).interpreter, translated(text).isolation) == ("bash -e", "process")
    assert script(Lit(text), new_values(), in_bash=True).isolation != "process"


@pytest.mark.parametrize(
    ("text", "traits"),
    [
        ("make -j4 'a b'", "single simple"),
        ("make $X", "single simple expands"),
        ("make > log", "single"),
        ("X=1 make", "single"),
        ("a | b && c", "single pipes"),
        ("a; b", ""),
        ("a # b", ""),
        ("a $(b; c)", "expands"),
        ("while a; do b; done", ""),
    ],
)
def test_traits(text, traits):
    result = translated(text)
    assert [name for name in ("single", "simple", "expands", "pipes") if getattr(result, name)] == traits.split()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("\n    if a; then\n      b   c  \n\n    fi\n  ", ["if a; then", "  b c", "", "fi"]),
        ("a\\\n          b \\\n          'c   d'", ["a \\", "  b \\", "  'c   d'"]),
        ("a\\\nb", ["a\\\nb"]),
        ("a \\\n   ", ["a"]),
        ("a\\  ", ["a\\ "]),
        ("\n  a 'b\n  c'\n  cat <<E\n  x  y\nE\n  d", ["a 'b\n  c'", "cat <<E\n  x  y\nE", "d"]),
        ("\n  # nothing\n", ["# nothing", ":"]),
    ],
)
def test_layout_changes_only_where_the_shell_ignores_it(text, lines):
    assert translated(text).lines == lines


@every_shell
def test_a_process_has_the_flags_of_its_shebang_and_the_standard_input(shell):
    lines = translated("#!/usr/bin/env bash\nfalse\ncat\necho 'b'").process("env ")
    lines[0], lines[-1] = f"echo a | {lines[0]}", f"{lines[-1]} && echo c"
    assert run(shell, new_values(), lines).stdout == b"a\nb\nc\n"
    assert run(shell, new_values(), translated("#!/bin/sh -e\nfalse\ntrue").process()).returncode == 1


@every_shell
@pytest.mark.skipif(not shutil.which("python3"), reason="needs python3")
def test_python_reads_values_from_the_environment(shell):
    result = translated(
        "#!/usr/bin/env python3\nif True:\n    print('<§>'.upper(), § + 1)  # §\n", facts=Facts({"v": Shape.NUMBER})
    )
    assert result.problem == ""
    assert run(shell, new_values(), [f"  {line}" for line in result.process()], {"v": "4"}).stdout == b"<4> 5\n"


@every_shell
def test_an_optional_argument_is_expanded_in_place(shell):
    option = op("if", op("nonempty", V), concat("--tag ", V), "")
    assert translated("show 1 §", option).lines == ["show 1 ${v:+--tag $v}"]
    assert outputs(shell, 'show 1 § "§"', {"v": "a b"}, option) == ["1", "--tag", "a", "b", "--tag a b"]
    assert outputs(shell, 'show 1 § "§"', {}, option) == ["1", ""]
    assert outputs(shell, "v=; show §", {"v": "a"}, option) == ["--tag", "a"]


def test_a_process_takes_its_script_in_plain_quotes():
    assert translated("make -j$(nproc)").process("timeout 1h ") == ["timeout 1h sh -ec 'make -j$(nproc)'"]
