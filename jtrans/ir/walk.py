"""Generic traversal and rewriting of the IR."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any, TypeVar, get_args

from jtrans.ir import build
from jtrans.ir.expr import Atom, Concat, Expr, Lit, Op, Var
from jtrans.ir.steps import Assign, Block, ForEach, Input, ReadFile, Run, Statement, TestReport, Try

T = TypeVar("T")
S = TypeVar("S", bound=Statement)
ATOM_TYPES: frozenset[type] = frozenset(get_args(Atom))
EXPR_TYPES: frozenset[type] = ATOM_TYPES | {Lit, Concat, Op}
_BLOCK_TYPES = ("Block", "Block | None", "tuple[Stage, ...]")
_HOLDS_VALUES = ("Expr", "Variables", "Scope", "Agent", "Container", "Registry", "Cache")


@cache
def _fields(kind: type) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of a node's fields that hold statements, and of those that hold expressions."""
    fields = [(f.name, str(f.type)) for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return (
        tuple(name for name, annotation in fields if annotation in _BLOCK_TYPES),
        tuple(name for name, annotation in fields if any(word in annotation for word in _HOLDS_VALUES)),
    )


def blocks(statement: Statement) -> list[Block]:
    return [block for name in _fields(type(statement))[0] if (block := getattr(statement, name)) is not None]


def walk(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement, outermost first, in the order of the source."""
    stack = list(block)[::-1]
    while stack:
        yield (statement := stack.pop())
        for name in reversed(_fields(type(statement))[0]):
            stack += (getattr(statement, name) or ())[::-1]


def contains(block: Iterable[Statement], *kinds: type) -> bool:
    return any(isinstance(statement, kinds) for statement in walk(block))


def map_blocks(statement: S, change: Callable[[Block], Block]) -> S:
    changes: dict[str, Any] = {}
    for name in _fields(type(statement))[0]:
        if (old := getattr(statement, name)) is not None and not _same(new := change(old), old):
            changes[name] = new
    return dataclasses.replace(statement, **changes) if changes else statement


def _same(new: tuple[object, ...], old: tuple[object, ...]) -> bool:
    return len(new) == len(old) and all(a is b for a, b in zip(new, old, strict=True))


def rewrite(block: Block, change: Callable[[Statement], Statement | Iterable[Statement]]) -> Block:
    """Replaces each statement, innermost first, by the one or several that `change` gives."""
    result: list[Statement] = []
    for statement in block:
        new = change(map_blocks(statement, lambda inner: rewrite(inner, change)))
        result += [new] if isinstance(new, Statement) else new
    return tuple(result)


def subexpressions(holder: object) -> Iterator[Expr]:
    """Every expression in an expression, a scope, a tuple or a statement; not in the statements under that one."""
    stack = [holder]
    while stack:
        item: Any = stack.pop()
        kind = type(item)
        if kind in EXPR_TYPES:
            yield item
            stack += item.args[::-1] if kind is Op else item.parts[::-1] if kind is Concat else ()
        elif kind is tuple:
            stack += item[::-1]
        elif kind is not str:
            stack += [getattr(item, name) for name in reversed(_fields(kind)[1])]


def find(holder: object, kind: type[T]) -> list[T]:
    return [value for value in subexpressions(holder) if isinstance(value, kind)]


def find_all(block: Iterable[Statement], kind: type[T]) -> list[T]:
    """The distinct expressions of one kind anywhere in a block, in order of appearance."""
    return list(dict.fromkeys(value for statement in walk(block) for value in find(statement, kind)))


def map_values(holder: T, change: Callable[[Expr], Expr]) -> T:
    """Rebuilds, and folds, each expression that `subexpressions` would find, innermost first."""
    item: Any = holder
    kind = type(item)
    new: Any
    if kind is tuple:
        new = tuple([map_values(element, change) for element in item])
        new = item if _same(new, item) else new
    elif kind is Concat:
        parts = map_values(item.parts, change)
        new = change(item if parts is item.parts else build.concat(*parts))
    elif kind is Op:
        args = map_values(item.args, change)
        new = change(item if args is item.args else build.op(item.name, *args))
    elif kind in EXPR_TYPES:
        new = change(item)
    else:
        pairs = ((name, getattr(item, name)) for name in _fields(kind)[1])
        changes = {name: value for name, old in pairs if (value := map_values(old, change)) is not old}
        new = dataclasses.replace(item, **changes) if changes else item
    return new  # type: ignore[no-any-return]


def substitute(holder: T, values: Mapping[Expr, Expr]) -> T:
    """Replaces atoms."""
    return map_values(holder, lambda value: values.get(value, value) if type(value) in ATOM_TYPES else value)


def substitute_all(block: Block, values: Mapping[Expr, Expr]) -> Block:
    return rewrite(block, lambda statement: substitute(statement, values)) if values else block


def writes(statement: Statement) -> list[str]:
    """The variables that a statement itself assigns."""
    match statement:
        case Assign(variable=name) | ReadFile(variable=name) | ForEach(variable=name) | Try(failed=name):
            return [name] if name else []
        case Run():
            return [name for name in (statement.stdout, statement.status) if name]
        case TestReport():
            return [name for _, name in statement.counts]
        case Input():
            return [name for name, _ in statement.answers]
    return []


def written(block: Iterable[Statement]) -> list[str]:
    return list(dict.fromkeys(name for statement in walk(block) for name in writes(statement)))


def read(block: Iterable[Statement]) -> list[str]:
    return [variable.name for variable in find_all(block, Var)]


def has(holder: object, *kinds: type) -> bool:
    return any(isinstance(value, kinds) for value in subexpressions(holder))
