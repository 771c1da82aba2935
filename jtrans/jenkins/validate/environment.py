"""`environment`."""

from jtrans.groovy import ast
from jtrans.groovy.ast import Binary, Call, Constant, Expr, GString, Statement
from jtrans.jenkins.validate import syntax
from jtrans.jenkins.validate.rules import BAD_VALUE, MISPLACED
from jtrans.jenkins.validate.syntax import refuse
from jtrans.span import Span

_INTERPOLATE = 'put the expression in a string: "${...}"'


def check_environment(section: Call) -> None:
    seen = []
    for statement in syntax.expect_content(section, "`environment` has no variables"):
        name, span, value = _variable(statement)
        syntax.check_identifier(name, span)
        _check_value(value)
        seen.append((name, span))
    syntax.distinct(seen, "environment variable")


def _variable(statement: Statement) -> tuple[str, Span, Expr]:
    match statement:
        case ast.ExprStatement(ast.Assign("=", ast.Name(name, span), value)):
            return name, span, value
        case ast.Declare(name, _, value) if value is not None:
            return name, statement.span, value
    if isinstance(statement, ast.ExprStatement) and any(isinstance(node, ast.Assign) for node in ast.walk(statement)):
        message = "this does not start with a valid identifier for an environment variable and `=`"
        refuse(BAD_VALUE, statement.span, message, syntax.IDENTIFIER_HELP)
    refuse(MISPLACED, statement.span, "expected `NAME = value` in `environment`", syntax.USE_SCRIPT)


def _check_value(value: Expr) -> None:
    syntax.check_value(value)
    if isinstance(value, Call):
        if value.name == "credentials" and value.target is None:
            for argument in (*value.args, *value.named):
                if not isinstance(argument, Constant | GString):
                    refuse(BAD_VALUE, argument.span, "the argument of `credentials` must be a string", _INTERPOLATE)
    elif isinstance(value, Binary) and value.operator != "?:":
        _check_concatenation(value)
    elif not isinstance(value, Constant | GString):
        refuse(BAD_VALUE, value.span, "an environment value must be quoted, or be a function call", _INTERPOLATE)


def _check_concatenation(value: Expr) -> None:
    parts = []
    while isinstance(value, Binary):
        if value.operator != "+":
            refuse(BAD_VALUE, value.span, "environment values can only be joined with `+`", _INTERPOLATE)
        parts.append(value.right)
        value = value.left
    for part in (value, *reversed(parts)):
        if not isinstance(part, Constant | GString):
            refuse(BAD_VALUE, part.span, "environment values that are joined must each be quoted", _INTERPOLATE)
