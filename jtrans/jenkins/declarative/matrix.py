"""The `matrix` directive."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from math import prod

from jtrans.ir.build import concat
from jtrans.ir.expr import Axis, Expr, Lit, Unknown
from jtrans.ir.steps import Block, Matrix, Untranslated
from jtrans.ir.walk import contains, find_all
from jtrans.jenkins.declarative.directive import Directive
from jtrans.jenkins.evaluator.concurrent import Branch
from jtrans.jenkins.evaluator.rules import GROOVY_LIMIT
from jtrans.jenkins.evaluator.store import Abandoned
from jtrans.jenkins.evaluator.values import Action, Value, text_value
from jtrans.jenkins.steps.catalogue import translate
from jtrans.jenkins.steps.flow import in_stage
from jtrans.jenkins.steps.text import joined
from jtrans.jenkins.steps.use import Use, invocation

_MAX_CELLS = 4096
_SHELL_SYNTAX = re.compile(r"""[\n"'`$\\|&;<>(){}]|(?:^|\s)[~#]""")


def _if_exact(use: Use, body: Action) -> Block | None:
    """The body for all cells at once; or None, with no trace, if it needs manual work that known values may spare."""
    reported = use.host.findings.reported

    def attempt() -> Block:
        before = len(reported)
        block = use.host.concurrent.replicated(body, use.span)
        needs_work = any(finding.level == "manual" for finding in list(reported.values())[before:])
        if needs_work or contains(block, Untranslated) or find_all(block, Unknown):
            raise Abandoned
        return block

    return use.host.store.trial(attempt)


def run_matrix(matrix: Directive, cell_body: Callable[[], Value], fail_fast: bool) -> Value:
    call = invocation("matrix", matrix.span)
    return translate(matrix.build, call, lambda use: _run(use, matrix, cell_body, fail_fast))


def _run(use: Use, matrix: Directive, cell_body: Callable[[], Value], fail_fast: bool) -> None:
    build, host = use.build, use.host
    axes = {_name(use, axis): _values(use, axis, "values") for axis in matrix.inside("axes")}
    if prod(map(len, axes.values())) > _MAX_CELLS:
        use.refuse(GROOVY_LIMIT, f"this matrix has more than {_MAX_CELLS} cells", "split it")
    cells = [cell for cell in product(*axes.values()) if not _excluded(use, matrix, dict(zip(axes, cell, strict=True)))]

    def name(values: list[Expr]) -> Expr:
        return concat("Matrix - ", joined(", ", (concat(a, " = '", v, "'") for a, v in zip(axes, values, strict=True))))

    def run_cell(values: list[Expr]) -> Value:
        variables = tuple(zip(axes, values, strict=True))
        return in_stage(build, name(values), lambda: build.with_variables(variables, cell_body))

    # Jenkins pastes a value into a script as code, which an axis cannot be.
    if cells and not any(_SHELL_SYNTAX.search(value) for cell in cells for value in cell):
        for at, axis in enumerate(axes):
            host.path.declare_options(Axis(axis), list(dict.fromkeys(cell[at] for cell in cells)))
        if (body := _if_exact(use, lambda: run_cell([Axis(axis) for axis in axes]))) is not None:
            host.out.emit(Matrix(tuple(axes), tuple(cells), body, fail_fast, span=use.span))
            return
    known: list[list[Expr]] = [[Lit(value) for value in cell] for cell in cells]
    branches = [Branch(text_value(name(cell)), partial(run_cell, cell), use.span) for cell in known]
    host.concurrent.parallel(branches, fail_fast, use.span)


def _name(use: Use, axis: Directive) -> str:
    return next(iter(_values(use, axis, "name")), "")


def _values(use: Use, axis: Directive, key: str) -> list[str]:
    given = axis.child(key)
    return [use.settle(value, key) for value in given.call().args] if given else []


def _excluded(use: Use, matrix: Directive, cell: dict[str, str]) -> bool:
    def covers(axis: Directive) -> bool:
        value = cell.get(_name(use, axis))
        return (
            value in _values(use, axis, "values")
            if axis.child("values")
            else value not in _values(use, axis, "notValues")
        )

    return any(all(map(covers, exclude.children)) for exclude in matrix.inside("excludes"))
