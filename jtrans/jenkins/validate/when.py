"""`when` and its conditions."""

import re

from jtrans.groovy.ast import Call, Constant, Statement
from jtrans.jenkins.validate import names, signatures, syntax
from jtrans.jenkins.validate.rules import BAD_VALUE, MISPLACED, MISSING
from jtrans.jenkins.validate.syntax import as_call, block_of, refuse


def check_when(section: Call) -> None:
    conditions = 0
    for statement in syntax.expect_block(section):
        if (flag := as_call(statement)) and flag.name in names.TIMINGS:
            syntax.check_boolean(syntax.name_of(flag), syntax.sole_argument(flag))
        else:
            _check_condition(statement)
            conditions += 1
    if not conditions:
        refuse(MISSING, section.name_span, "`when` has no condition", "add one, or remove it")


def _check_condition(statement: Statement) -> None:
    condition = syntax.expect_call(statement, "a `when` condition", "Groovy code belongs in `expression { }`")
    name, children = names.check_name(condition, names.CONDITIONS, "`when` condition"), block_of(condition)
    if name == "expression":
        syntax.expect_block(condition)
    elif name in names.TIMINGS:
        refuse(MISPLACED, condition.name_span, f"`{name}` is not a condition", "move it up, directly into `when`")
    elif name in ("allOf", "anyOf", "not"):
        _check_nested(condition)
    elif name in signatures.CONDITIONS:
        if children:
            help = "combine conditions with `allOf`, `anyOf` or `not`"
            refuse(MISPLACED, condition.name_span, f"`{name}` cannot have child conditions", help)
        values = [*condition.args, *(entry.value for entry in condition.named)]
        for value in values:
            syntax.check_value(value)
        signatures.check_arguments(condition, condition.args[: None if children is None else -1], signatures.CONDITIONS)
        if name == "changelog" and isinstance(values[0], Constant) and (fault := _regex_fault(str(values[0].value))):
            refuse(BAD_VALUE, values[0].span, "this is not a valid regular expression", fault)


def _check_nested(condition: Call) -> None:
    name = condition.name
    if condition.named or len(condition.args) != 1 or block_of(condition) is None:
        refuse(BAD_VALUE, condition.name_span, f"`{name}` takes no arguments", f"write `{name} {{ ... }}`")
    children = syntax.expect_content(condition, f"`{name}` needs at least one child condition")
    if name == "not" and len(children) > 1:
        refuse(
            BAD_VALUE, condition.name_span, "`not` needs exactly one child condition", "use `allOf` or `anyOf` in it"
        )
    for child in children:
        _check_condition(child)


def _regex_fault(pattern: str) -> str:
    """The faults that are certain in Java's dialect, which Python's compiler would judge differently."""
    bare = re.sub(r"(?s)\\Q.*?(?:\\E|$)|\\[pPxN]\{\w*=?\w*\}|\\.|\[\^?\]?(?:\\.|[^]\\])*+\]?", "x", pattern)
    if re.search(r"\{(?![0-9]+,?[0-9]*\})", bare):
        return "a `{` that is not a repetition must be escaped"
    if re.search(r"(?:^|[(|])[*+]", bare):
        return "`*` and `+` repeat what is before them; write `.*` for any text"
    return "its parentheses do not match" if bare.count("(") != bare.count(")") else ""
