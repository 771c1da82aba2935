"""Expressions in a short form: `"deploy ${params.TARGET}"`, `BRANCH_NAME == "main" && !nonempty($tag)`."""

from jtrans.ir import expr as ir
from jtrans.ir.build import parts_of
from jtrans.views.text import printable, quoted

_OPERATORS = {
    "or": ("||", 2), "and": ("&&", 3), "equals": ("==", 4), "less": ("<", 4), "less_equal": ("<=", 4),
    "default": ("?:", 1), "add": ("+", 5), "subtract": ("-", 5),
    "multiply": ("*", 6), "divide": ("/", 6), "modulo": ("%", 6),
}  # fmt: skip
_TIGHTEST = 7


def infix(value: ir.Expr, around: int = 0) -> str:
    """`around` is the precedence of the operator that `value` is an operand of."""
    match value:
        case ir.Lit() | ir.Concat():
            return '"' + "".join(_interpolated(part) for part in parts_of(value)) + '"'
        case ir.Op():
            text, precedence = _operation(value)
            return f"({text})" if precedence <= around else text
    return printable(_atom(value))


def as_name(value: ir.Expr) -> str:
    """A stage's name or an agent's label: the text as it is, with `${...}` for what is not known yet."""
    return "".join(
        printable(part.text) if isinstance(part, ir.Lit) else _interpolated(part) for part in parts_of(value)
    )


def script_lines(value: ir.Expr) -> list[str]:
    """The lines of a text of several, with no quotes."""
    text = "".join(
        part.text.replace("${", "\\${") if isinstance(part, ir.Lit) else _interpolated(part) for part in parts_of(value)
    )
    return [printable(line) for line in text.split("\n")]


def _interpolated(part: ir.Expr) -> str:
    if isinstance(part, ir.Lit):
        return quoted(part.text)[1:-1].replace("${", "\\${")
    return "${" + infix(part) + "}"


def _operation(value: ir.Op) -> tuple[str, int]:
    match value.name, value.args:
        case "not", (ir.Op("equals", (left, right)),):
            return f"{infix(left, 4)} != {infix(right, 4)}", 4
        case "not", (operand,):
            return "!" + infix(operand, _TIGHTEST - 1), _TIGHTEST
        case "if", (condition, then, otherwise):
            return f"{infix(condition, 1)} ? {infix(then, 1)} : {infix(otherwise, 1)}", 1
        case "list", items:
            return f"[{', '.join(map(infix, items))}]", _TIGHTEST
        case name, operands if name in _OPERATORS and len(operands) > 1:
            symbol, precedence = _OPERATORS[name]
            return f" {symbol} ".join(infix(operand, precedence) for operand in operands), precedence
    return f"{value.name}({', '.join(map(infix, value.args))})", _TIGHTEST


def _atom(value: ir.Expr) -> str:
    match value:
        case ir.Param(name):
            return f"params.{name}"
        case ir.Context(name):
            return name
        case ir.Env(name):
            return f"machine.{name}"
        case ir.Var(name):
            return f"${name}"
        case ir.Axis(name):
            return f"axis.{name}"
        case ir.Secret(credential, part):
            return f"secret({quoted(credential)}, {part})"
        case ir.SecretFile(secret):
            return f"file({_atom(secret)})"
        case ir.BuildResult():
            return "build.result"
        case ir.Unknown(finding, source):
            return f"unknown({finding.code}, {quoted(source)})"
        case ir.Output(job, name):
            return f"jobs.{job}.{name}"
        case ir.Passed(jobs):
            return f"passed({', '.join(jobs)})"
    return repr(value)
