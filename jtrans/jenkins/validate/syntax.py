"""Matches the few shapes that Declarative syntax is made of, and refuses the rest."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import NoReturn

from jtrans.errors import DeclarativeError
from jtrans.findings import Rule
from jtrans.groovy import ast
from jtrans.groovy.ast import Block, Call, Closure, Constant, Expr, Statement
from jtrans.jenkins.validate.rules import BAD_VALUE, DUPLICATE, MISPLACED, MISSING, UNKNOWN
from jtrans.span import Span

IDENTIFIER_HELP = "use letters, digits and underscores, and do not start with a digit"
USE_SCRIPT = "Groovy code belongs in a `script { }` block within `steps`"


def refuse(rule: Rule, span: Span, message: str, help: str = "") -> NoReturn:
    """`validate` adds the line of source."""
    raise DeclarativeError(rule.at(span, message, help))


def refuse_name(call: Call, message: str, valid: Collection[str]) -> NoReturn:
    refuse(UNKNOWN, call.name_span, message, suggestion(name_of(call), valid))


def suggestion(name: str, valid: Collection[str]) -> str:
    spellings = {candidate.lower(): candidate for candidate in sorted(valid)}
    for nearest in get_close_matches(name[:100].lower(), spellings, n=1, cutoff=0.7):
        return f"did you mean `{spellings[nearest]}`?"
    return f"valid names are {', '.join(sorted(valid))}" if valid else "it takes no arguments"


def as_call(statement: Statement) -> Call | None:
    return statement.value if isinstance(statement, ast.ExprStatement) and isinstance(statement.value, Call) else None


def expect_call(statement: Statement, what: str, help: str = "") -> Call:
    return as_call(statement) or refuse(MISPLACED, statement.span, f"expected {what}", help)


def name_of(call: Call) -> str:
    if call.target is not None and not (isinstance(call.target, ast.Name) and call.target.name == "this"):
        if isinstance(call.target, Call):
            refuse(MISPLACED, call.name_span, "expected a symbol, not a chain of calls", "put each on its own line")
        refuse(MISPLACED, call.span, "method calls on objects are not allowed outside `script` blocks", USE_SCRIPT)
    if not isinstance(call.name, str):
        refuse(BAD_VALUE, call.name_span, "expected a symbol, not a computed name", USE_SCRIPT)
    return call.name


def block_of(call: Call) -> Block | None:
    return call.args[-1].body if call.args and isinstance(call.args[-1], Closure) else None


def expect_block(call: Call) -> Block:
    if (block := block_of(call)) is None:
        name = name_of(call)
        refuse(BAD_VALUE, call.name_span, f"expected a block for `{name}`", f"write `{name} {{ ... }}`")
    return block


def expect_content(call: Call, if_empty: str = "") -> Block:
    name = name_of(call)
    return expect_block(call) or refuse(
        MISSING, call.name_span, if_empty or f"`{name}` cannot be empty", "add something to it, or remove it"
    )


def sections(block: Block, owner: str, valid: Collection[str], advice: dict[str, str] | None = None) -> dict[str, Call]:
    """The calls of a block in which each of the `valid` names may stand once."""
    found: dict[str, Call] = {}
    for statement in block:
        if not (call := as_call(statement)):
            value = statement.value if isinstance(statement, ast.ExprStatement) else None
            help = f"`{value.name}` needs a value or a block" if isinstance(value, ast.Name) else USE_SCRIPT
            refuse(MISPLACED, statement.span, f"this is not a valid section definition in `{owner}`", help)
        name = name_of(call)
        if name not in valid:
            help = (advice or {}).get(name) or suggestion(name, valid)
            refuse(UNKNOWN, call.name_span, f"`{name}` is not a section of `{owner}`", help)
        if name in found:
            first = found[name].span.line
            refuse(DUPLICATE, call.name_span, f"`{owner}` has more than one `{name}`", f"merge it with line {first}")
        found[name] = call
    return found


def require(found: Collection[str], names: Iterable[str], owner: Call) -> None:
    for name in names:
        if name not in found:
            help = "add one, such as `agent any`" if name == "agent" else "add one"
            refuse(MISSING, owner.name_span, f"`{owner.name}` lacks the required section `{name}`", help)


def distinct(names: Iterable[tuple[object, Span]], what: str) -> None:
    seen: dict[object, Span] = {}
    for name, span in names:
        if name in seen:
            refuse(DUPLICATE, span, f"duplicate {what} `{name}`", f"the first is on line {seen[name].line}")
        seen[name] = span


def sole_argument(call: Call) -> Expr:
    """Named arguments count as one map, as they do for Groovy."""
    arguments = (ast.MapExpr(call.named, call.span), *call.args) if call.named else call.args
    if len(arguments) != 1:
        amount = "too many arguments" if arguments else "no argument"
        refuse(BAD_VALUE, call.span, f"{amount} for `{name_of(call)}`", "give exactly one")
    check_value(arguments[0])
    return arguments[0]


def literal_name(value: Expr) -> str:
    """Jenkins takes a bare word for a name too."""
    if isinstance(value, ast.Name):
        return value.name
    if isinstance(value, Constant) and isinstance(value.value, str):
        return value.value
    refuse(BAD_VALUE, value.span, "expected a string literal", "this name cannot be computed; write it in quotes")


def check_boolean(name: str, value: Expr) -> None:
    if not (isinstance(value, Constant) and isinstance(value.value, bool)):
        refuse(BAD_VALUE, value.span, f"expected a boolean with `{name}`", "write `true` or `false`")


def check_identifier(name: str, span: Span) -> None:
    if not (name.isascii() and name.isidentifier()):
        refuse(BAD_VALUE, span, f"`{name}` is not a valid identifier for an environment variable", IDENTIFIER_HELP)


def check_value(value: Expr) -> None:
    if isinstance(value, Constant) and isinstance(value.value, int) and not -(2**63) <= value.value < 2**63:
        refuse(BAD_VALUE, value.span, "this integer does not fit in 64 bits", "write it as a string")
    while isinstance(value, ast.Binary):
        value = value.left
    if isinstance(value, Call) and value.name == "$":
        refuse(BAD_VALUE, value.span, "`${...}` cannot be used as a value directly", "put it in double quotes")
