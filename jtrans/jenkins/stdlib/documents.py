"""JSON, properties and POM files that are read at run time, and the files that `findFiles` gives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jtrans.ir.build import EMPTY, choose, concat, negate, op
from jtrans.ir.expr import Expr, Lit, Op
from jtrans.jenkins.evaluator.values import MISSING, Dynamic, ListValue, Unsupported, Value, boolean_value
from jtrans.jenkins.stdlib.registry import METHODS, define, method

if TYPE_CHECKING:
    from jtrans.jenkins.evaluator.interpreter import Interpreter


def _path(document: Dynamic) -> tuple[Expr, ...]:
    expr = document.expr
    return expr.args if isinstance(expr, Op) and expr.name == document.kind else (expr,)


def items(document: Dynamic) -> Dynamic:
    return Dynamic(op("json_items", *_path(document)), "list", item="json")


def keys(document: Dynamic) -> Dynamic:
    return Dynamic(op("json_keys", *_path(document)), "list")


def member(m: Interpreter, value: Dynamic, name: Value) -> Value:
    key = m.text(name)
    if value.kind in ("json", "properties"):
        m.unchecked("key", "a missing key and an empty value both equal null, and both print as empty text")
    match value.kind, name:
        case "json", _:
            return Dynamic(m.bounded(op("json", *_path(value), key)), "json")
        case "properties", _:
            return Dynamic(op("property", value.expr, key), "field")
        case "pom", _:
            text, *rest = _path(value)
            return Dynamic(op("pom", text, concat(rest[0], ".", key) if rest and rest[0] != EMPTY else key), "pom")
        case "file", "path":
            return Dynamic(value.expr)
        case "file", "name":
            return Dynamic(op("regex_replace", value.expr, ".*/", ""))
        case "file", "directory":
            return False
    return MISSING


def _or_default(m: Interpreter, document: Dynamic, key: Value, default: Value = None) -> Value:
    value = member(m, document, key)
    return value if default is None else m.choice(m.equal(value, None), default, value)


@method("containsKey has", "document text")
def _has_key(m: Interpreter, document: Dynamic, key: Expr) -> Value:
    if document.kind == "json":
        return boolean_value(op("list_contains", keys(document).expr, key))
    return boolean_value(m.truth(member(m, document, Dynamic(key))))


def _is_container(document: Dynamic, opening: str = "[{") -> Expr:
    return op("or", *(op("starts_with", document.expr, bracket) for bracket in opening))


def _as_list(m: Interpreter, document: Dynamic) -> ListValue:
    return m.run_time_list(items(document).expr, "json")


def _size(m: Interpreter, document: Dynamic) -> Value:
    size = op("json_size", *_path(document))
    return Dynamic(choose(_is_container(document), size, op("length", document.expr)), "integer")


def _contains(m: Interpreter, document: Dynamic, part: Value) -> Value:
    text = m.text(part)
    in_list = op("list_contains", items(document).expr, text)
    return boolean_value(choose(_is_container(document, "["), in_list, op("contains", document.expr, text)))


def _getter(m: Interpreter, document: Dynamic, name: str) -> Value:
    if document.kind != "pom":
        raise Unsupported
    return member(m, document, name)


def _before_text(names: str, signature: str, run: object) -> None:
    """JSON is also taken as text, so what it does otherwise has to be tried first."""
    define(names, signature, run)  # type: ignore[arg-type]
    for name in names.split():
        METHODS[name].insert(0, METHODS[name].pop())


_before_text("get getAt getProperty getOrDefault getString opt", "document any any?", _or_default)
_before_text("size", "json", _size)
_before_text("isEmpty", "json", lambda m, document: boolean_value(negate(m.truth(document))))
_before_text("contains", "json any", _contains)
_before_text("minus", "json list", lambda m, d, other: m.call_method(_as_list(m, d), "minus", [other], m.span))
_before_text("plus", "json list", lambda m, d, other: m.call_method(_as_list(m, d), "plus", [other], m.span))
define("keySet", "json", lambda m, document: m.run_time_list(keys(document).expr))
define("values toList", "json", _as_list)
define("first head", "json", lambda m, document: member(m, document, 0))
define("last", "json", lambda m, document: Dynamic(op("item", items(document).expr, Lit("-1")), "json"))
for _name in ("join", "sort", "unique", "reverse", "take", "drop", "intersect", "containsAll", "disjoint", "flatten"):
    define(_name, "json any?", lambda m, d, *args, name=_name: m.call_method(_as_list(m, d), name, args, m.span))
for _name in ("version", "artifactId", "groupId", "packaging", "name", "parent", "properties", "description"):
    define(f"get{_name[0].upper()}{_name[1:]}", "document", lambda m, d, name=_name: _getter(m, d, name))
