"""How variables get from one step to the next."""

from __future__ import annotations

from collections import Counter

from jtrans.ir.build import op
from jtrans.ir.expr import Expr, Op, Var
from jtrans.ir.steps import Assign, Echo, If, ReadFile, Run, Statement
from jtrans.ir.walk import map_values, read, variables, walk, writes, written
from jtrans.targets.github.steps import Draft

_PARSERS = (
    "json",
    "json_text",
    "property_text",
    "json_items",
    "json_keys",
    "json_size",
    "yaml_to_json",
    "property",
    "pom",
    "regex_group",
)
_SEARCHES = ("contains", "finds")


def crossing_steps(drafts: list[Draft], outputs: tuple[str, ...]) -> set[str]:
    """The variables that one step assigns and another reads."""
    crossing = set(outputs)
    assigned: set[str] = set()
    for draft in drafts:
        crossing |= assigned.intersection([*read(draft.body), *_in_keys(draft)])
        assigned.update(written(draft.body))
    return crossing


def kept_in_files(drafts: list[Draft], crossing: set[str]) -> set[str]:
    """Contents and outputs that are only parsed, searched or shown.

    They may be large, and Linux starts no process while a variable is above 128 KB.
    """
    statements = [statement for draft in drafts for statement in walk(draft.body) if not _trims_itself(statement)]
    assignments = Counter(name for statement in statements for name in writes(statement))
    names = {name for name in map(_captured, statements) if name in crossing and assignments[name] == 1}
    for statement in statements:
        if not names.isdisjoint(variables(statement)):
            names -= _used_whole(statement)
    return names.difference(*map(_in_keys, drafts))


def _in_keys(draft: Draft) -> frozenset[str]:
    return variables((draft.guard, draft.name, *(member.guard for member in draft.members)))


def _captured(statement: Statement) -> str:
    if isinstance(statement, Run):
        return statement.stdout if statement.role == "user" else ""
    return statement.variable if isinstance(statement, ReadFile) else ""


def _trims_itself(statement: Statement) -> bool:
    return isinstance(statement, Assign) and statement.value == op("trim", Var(statement.variable))


def _used_whole(statement: Statement) -> frozenset[str]:
    if isinstance(statement, Echo):
        return frozenset()
    # In a step's own settings, GitHub may do the search, in its variables.
    readers = _PARSERS + _SEARCHES if isinstance(statement, If | Assign) else _PARSERS

    def without_reading(value: Expr) -> Expr:
        is_read = isinstance(value, Op) and value.name in readers and isinstance(value.args[0], Var)
        return Op("list", value.args[1:]) if is_read and isinstance(value, Op) else value

    return variables(map_values(statement, without_reading, Var))
