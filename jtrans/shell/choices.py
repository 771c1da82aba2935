"""A value that depends on a condition, in the shortest form that reads well."""

from __future__ import annotations

import re
from typing import NamedTuple

from jtrans.ir.build import parts_of
from jtrans.ir.expr import Concat, Expr, Lit, Op
from jtrans.ir.walk import subexpressions
from jtrans.shell import conditions
from jtrans.shell.code import indent
from jtrans.shell.quoting import WIDTH, Compound, Lines, lines_of, quote
from jtrans.shell.spelling import Spelling


class _Arm(NamedTuple):
    condition: Expr
    test: str
    body: Lines


def alternative(value: Op) -> tuple[Expr, str, Expr] | None:
    """The value as `${subject:+text}` or `${subject:-text}`. Shells disagree about quotes and braces in the text."""
    form: tuple[Expr, str, Expr]
    match value.name, value.args:
        case "if", (Op("not", (condition,)), then, otherwise):
            return alternative(Op("if", (condition, otherwise, then)))
        case "if", (Op("nonempty", (subject,)), text, Lit("")):
            form = subject, ":+", text
        case "if", (Op("nonempty", (subject,)), same, text) if same == subject:
            form = subject, ":-", text
        case "default", (subject, text):
            form = subject, ":-", text
        case _:
            return None
    return form if all(map(_fits_expansion, parts_of(text))) else None


def _fits_expansion(part: Expr) -> bool:
    if isinstance(part, Op):
        return (inner := alternative(part)) is not None and _is_inert(inner[0])
    return not (isinstance(part, Lit) and re.search(r"""['"{}\\`$\n]|^~""", part.text))


def choose(words: Spelling, name: str, condition: Expr, then: Expr, otherwise: Expr, loose: bool = False) -> None:
    """Assigns one of two values."""
    arms = [_Arm(condition, conditions.test(words, condition, bare=True), _branch(words, name, then, loose))]
    while isinstance(otherwise, Op) and otherwise.name == "if" and not words.expands(otherwise):
        condition, then, rest = otherwise.args
        inner = words.apart()
        test = conditions.test(inner, condition, bare=True)
        if inner.setup:
            break
        arms.append(_Arm(condition, test, _branch(words, name, then, loose)))
        otherwise = rest
    last = _branch(words, name, otherwise, loose)
    if all(len(body) == 1 and "\n" not in body[0] for body in (last, *(arm.body for arm in arms))):
        words.setup += _compact(words, name, arms, last[0], _is_inert(otherwise)) or [_if_lines(arms, last)]
    else:
        words.setup.append(_if_lines(arms, last))


def _branch(words: Spelling, name: str, value: Expr, loose: bool) -> Lines:
    inner = words.apart()
    inner.assign(name, value, loose)
    words.may_fail |= inner.may_fail
    commands = [list(lines_of(command)) for command in inner.setup]
    if inner.may_fail and len(commands) > 1:
        # `set -e` may be off here; and where it is on, it would let a failure before the last `&&` pass.
        for lines in commands:
            lines[-1] += " || false" if lines is commands[-1] else " &&"
    return [line for lines in commands for line in lines]


def _compact(words: Spelling, name: str, arms: list[_Arm], last: str, last_is_inert: bool) -> Lines | None:
    chain = "el".join(f"if {arm.test}; then {arm.body[0]}; " for arm in arms)
    if len(line := f"{chain}else {last}; fi") <= WIDTH:
        return [line]
    if len(arms) == 1 and len(chain) < WIDTH and last_is_inert and name not in re.findall(r"\b\w+\b(?!=)", chain):
        return [last, f"{chain}fi"]
    pairs = [arm.condition.args for arm in arms if isinstance(arm.condition, Op) and arm.condition.name == "equals"]
    labels = [quote(label.text) for left, label in pairs if left == pairs[0][0] and isinstance(label, Lit)]
    if len(labels) < max(len(arms), 2) or isinstance(pairs[0][0], Op | Concat):
        return None
    cases = [f"  {label}) {arm.body[0]} ;;" for label, arm in zip(labels, arms, strict=True)]
    return [Compound.of([f"case {words.word(pairs[0][0])} in", *cases, f"  *) {last} ;;", "esac"])]


def _if_lines(arms: list[_Arm], last: Lines) -> str:
    lines = [line for arm in arms for line in (f"elif {arm.test}; then", *indent(arm.body))]
    return Compound.of([lines[0].removeprefix("el"), *lines[1:], "else", *indent(last), "fi"])


def _is_inert(value: Expr) -> bool:
    """Working it out runs nothing, so it may be done in vain."""
    return not any(isinstance(part, Op) for part in subexpressions(value))
