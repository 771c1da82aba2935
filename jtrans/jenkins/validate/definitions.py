"""The sections that are lists of calls: `options`, `triggers`, `parameters`, `tools`, `libraries`, and `input`."""

from jtrans.groovy.ast import Call, Closure, Constant, ExprStatement, MapExpr
from jtrans.jenkins.validate import names, signatures, steps, syntax
from jtrans.jenkins.validate.rules import BAD_VALUE, MISPLACED, MISSING
from jtrans.jenkins.validate.syntax import block_of, name_of, refuse

_BLOCKED = steps.BLOCKED | {"node": "use the `agent` section"}
_OWN_SECTION = {"parameters": "parameters", "triggers": "triggers", "pipelineTriggers": "triggers"}
_INPUT_FIELDS = ("id", "message", "ok", "parameters", "submitter", "submitterParameter")
_MAX_PRESERVED_STASHES = 50


def check_triggers(section: Call) -> None:
    triggers = _definitions(section, names.TRIGGERS, "trigger")
    syntax.distinct(((trigger.name, trigger.name_span) for trigger in triggers), "trigger")


def check_parameters(section: Call) -> None:
    _definitions(section, names.PARAMETERS, "parameter type")


def check_tools(section: Call) -> None:
    for statement in syntax.expect_content(section, "no tools are specified"):
        tool = syntax.expect_call(statement, "a tool and its version", "write it as `maven 'Maven 3'`")
        names.check_name(tool, names.TOOLS, "tool type")
        syntax.sole_argument(tool)


def check_libraries(section: Call) -> None:
    for statement in syntax.expect_content(section):
        call = syntax.as_call(statement)
        if not call or call.name != "lib" or call.named or len(call.args) != 1 or isinstance(call.args[0], Closure):
            refuse(MISPLACED, statement.span, "expected `lib(...)` in `libraries`", "write `lib('name@version')`")


def check_input(section: Call) -> None:
    fields = syntax.sections(syntax.expect_block(section), "input", _INPUT_FIELDS)
    for name, field in fields.items():
        syntax.sole_argument(field)
        if name == "parameters" and syntax.expect_block(field):
            check_parameters(field)
    if "message" not in fields:
        refuse(MISSING, section.name_span, "`input` has no message", "add `message '...'`")


def check_options(section: Call, known: frozenset[str], what: str) -> None:
    options = _definitions(section, known, what)
    syntax.distinct(((option.name, option.name_span) for option in options), "option")
    for option in options:
        if own := _OWN_SECTION.get(name_of(option)):
            refuse(MISPLACED, option.name_span, f"`{option.name}` is not an option", f"use the `{own}` section")
        for _, count, _ in option.named if option.name == "preserveStashes" else ():
            value = count.value if isinstance(count, Constant) else None
            if isinstance(value, int) and not 1 <= value <= _MAX_PRESERVED_STASHES:
                refuse(BAD_VALUE, count.span, f"`buildCount` must be from 1 to {_MAX_PRESERVED_STASHES}")


def _definitions(section: Call, known: frozenset[str], what: str) -> list[Call]:
    calls = []
    for statement in syntax.expect_content(section):
        if isinstance(statement, ExprStatement) and isinstance(statement.value, MapExpr):
            refuse(BAD_VALUE, statement.span, f"`{section.name}` cannot be defined as maps", "call it by its name")
        call = syntax.expect_call(statement, f"a call in `{section.name}`", "write it as `name(arguments)`")
        if block_of(call) is not None:
            help = "give its settings as named arguments"
            refuse(BAD_VALUE, call.name_span, f"definitions in `{section.name}` cannot have blocks", help)
        names.check_name(call, known, what)
        _check_nested_calls(call)
        if call.named and call.args:
            refuse(BAD_VALUE, call.args[0].span, "named and unnamed arguments cannot be mixed", "name this one too")
        signatures.check_definition(call)
        calls.append(call)
    return calls


def _check_nested_calls(outer: Call) -> None:
    calls = [outer]
    for call in calls:
        if (name := name_of(call)) in _BLOCKED:
            refuse(MISPLACED, call.name_span, f"the step `{name}` is not allowed here", _BLOCKED[name])
        for value in (*call.args, *(entry.value for entry in call.named)):
            syntax.check_value(value)
            if isinstance(value, Closure):
                refuse(BAD_VALUE, value.span, "a closure cannot be an argument here", "compute it before `pipeline`")
            if isinstance(value, Call):
                calls.append(value)
