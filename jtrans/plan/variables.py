"""Keeps the pipeline's variables apart from those of its scripts."""

from __future__ import annotations

from collections.abc import Collection

from jtrans.ir.expr import Env
from jtrans.ir.functions import renamed
from jtrans.ir.steps import Block, Parameter, Step
from jtrans.ir.walk import find_all, walk, written
from jtrans.plan.names import Names
from jtrans.plan.planning import Planning
from jtrans.plan.results import FLAGS, TESTS_FAILED
from jtrans.shell.summary import summaries

_SHELL_NAMES = frozenset({"attempt", "deadline", "error", "path", "ci", "home", "ifs", "node_options", "pwd", "user"})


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
    changes = {}
    for name in written(block):
        # Tools read variables that are in capitals.
        plain = name.lower() if name[:2].isupper() else name
        new = names.claim(f"{plain}_value" if plain in names else plain)
        if new != name:
            changes[name] = new
    return renamed(block, changes)
