"""Keeps the pipeline's variables apart from those of its scripts."""

from __future__ import annotations

from collections.abc import Callable, Collection

from jtrans.ir.expr import Env, Var
from jtrans.ir.steps import Assign, Block, ForEach, Input, Parameter, ReadFile, Run, Statement, Step, TestReport, Try
from jtrans.ir.walk import find_all, rewrite, substituter, updated, walk, written
from jtrans.plan.names import Names
from jtrans.plan.planning import Planning
from jtrans.plan.results import FLAGS, TESTS_FAILED
from jtrans.shell.summary import summaries

_SHELL_NAMES = frozenset({"attempt", "deadline", "error", "path", "ci", "home", "ifs", "pwd", "user"})


def environment_names(block: Block, parameters: Collection[Parameter]) -> set[str]:
    """Every name that the author's scripts can see or set."""
    names = {parameter.name for parameter in parameters} | {value.name for value in find_all(block, Env)}
    steps = [statement for statement in walk(block) if isinstance(statement, Step)]
    names.update(name for scope in {step.scope for step in steps} for name, _ in scope.env)
    return names.union(*(found.reads | found.assigns for found in summaries(block)))


def reserve_names(block: Block, planning: Planning) -> Block:
    planning.names = Names([*environment_names(block, planning.pipeline.parameters), *written(block)], "_")
    return block


def keep_variables_apart(block: Block, planning: Planning) -> Block:
    """A Groovy variable is invisible to scripts on Jenkins, so it must not take a name that they use."""
    names = Names(
        {*environment_names(block, planning.pipeline.parameters), *_SHELL_NAMES, *FLAGS.values(), TESTS_FAILED}, "_"
    )
    renamed = {}
    for name in written(block):
        # Tools read variables that are in capitals.
        plain = name.lower() if name[:2].isupper() else name
        new = names.claim(f"{plain}_value" if plain in names else plain)
        if new != name:
            renamed[name] = new
    if not renamed:
        return block
    with_new_names: Callable[[Statement], Statement] = substituter({Var(old): Var(new) for old, new in renamed.items()})

    def rename(statement: Statement) -> Statement:
        def new(name: str) -> str:
            return renamed.get(name, name)

        match statement := with_new_names(statement):
            case Assign() | ReadFile() | ForEach():
                return updated(statement, variable=new(statement.variable))
            case Run():
                return updated(statement, stdout=new(statement.stdout), status=new(statement.status))
            case Try():
                return updated(statement, failed=new(statement.failed))
            case TestReport():
                return updated(statement, counts=tuple((kind, new(name)) for kind, name in statement.counts))
            case Input():
                return updated(statement, answers=tuple((new(name), asked) for name, asked in statement.answers))
        return statement

    return rewrite(block, rename)
