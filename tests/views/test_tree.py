import textwrap
from dataclasses import dataclass

import pytest

from jtrans.ir.expr import Axis, Env, Lit, Op, Param, Var
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Echo, Statement
from jtrans.span import Span
from jtrans.views.infix import infix
from jtrans.views.tree import render

HERE = Span.point("Jenkinsfile")
A, B, C = Var("a"), Var("b"), Var("c")


def render_block(block):
    return textwrap.dedent(render(Pipeline("J", tuple(block))).partition("\n")[2])


def test_a_pipeline_with_its_settings_scopes_and_findings(pipeline):
    assert render(pipeline).splitlines() == [
        "Pipeline Jenkinsfile",
        "  Parameter GOAL string default=all",
        '  Schedule "0 3 * * *"',
        "  downstream=[docs]",
        "  keep_days=7",
        '  Node Agent(label="linux")',
        '    Stage "Build"',
        "      # Both at once",
        '      @ env.KEY=file(secret("deploy", key)) folder="app" container=Container("gcc")',
        "      Run |",
        "        | make ${params.GOAL}",
        "        | make docs",
        '      Run "cat VERSION" stdout=version',
        "      Try",
        "        @ -env.KEY -folder -container",
        '        Run "make check"',
        "      handler:",
        "      cleanup:",
        "        Echo $version",
        "  Parallel",
        '    Stage "CPU"',
        "      Node Agent()",
        '        Run "pytest"',
        '    Stage "GPU"',
        '      Node Agent(label="a100", gpu=Gpu(nvidia, count=2))',
        '        Run "pytest"',
        '  Input "Go?"',
        '  If BRANCH_NAME == "main"',
        '    Stage "Ship"',
        '      Untranslated "ship()" <unknown-step>',
        '      Echo unknown(unknown-step, "x")',
        "  ! manual unknown-step Jenkinsfile:3:5: `ship` is unknown",
    ]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Op("and", (Op("or", (A, B)), C)), "($a || $b) && $c"),
        (Op("or", (Op("and", (A, B)), C)), "$a && $b || $c"),
        (Op("subtract", (A, Op("subtract", (B, C)))), "$a - ($b - $c)"),
        (Op("not", (Op("equals", (Param("X"), Axis("OS"))),)), "params.X != axis.OS"),
        (Op("not", (Op("less", (A, B)),)), "!($a < $b)"),
        (Op("if", (A, Op("default", (B, C)), Op("trim", (Env("HOME"),)))), "$a ? ($b ?: $c) : trim(machine.HOME)"),
        (Lit('say "${x}"'), r'"say \"\${x}\""'),
    ],
)
def test_expressions(value, text):
    assert infix(value) == text


def test_a_new_kind_of_statement_needs_no_code_here():
    @dataclass(frozen=True)
    class Ping(Statement):
        host: str
        times: int = 1
        loud: bool = False

    assert render_block([Ping("db", loud=True, span=HERE)]) == "Ping db loud=true\n"


def test_control_characters_are_shown_as_escapes():
    text = render_block([Echo(Lit("\x1b[2J\r\n\u202e\x9b"), span=HERE, comments=("\x07",))])
    assert text.replace("\n", "").isprintable()
    assert r"\x1b[2J\r" in text
