"""`steps` and `post`."""

from jtrans.groovy.ast import Block, Call, Closure
from jtrans.jenkins.validate import names, signatures, syntax
from jtrans.jenkins.validate.rules import BAD_VALUE, MISPLACED, MISSING
from jtrans.jenkins.validate.syntax import as_call, block_of, name_of, refuse

BLOCKED = {
    "parallel": "it must be the only step of its `steps`; or use `parallel { stage(...) }`",
    "properties": "use the `options`, `parameters` and `triggers` sections",
    "stage": "nest stages with `stages { }` in place of `steps { }`, or put this in a `script { }` block",
}


def check_steps(section: Call) -> int:
    """Returns the number of branches: one, unless the only step is `parallel`."""
    block = syntax.expect_content(section, "no steps are specified")
    only = as_call(block[0]) if len(block) == 1 else None
    if only and only.name == "parallel" and only.target is None:
        return _check_parallel_step(only)
    _check_each(block)
    return 1


def check_post(section: Call) -> None:
    seen = []
    for statement in syntax.expect_content(section):
        condition = as_call(statement)
        if condition is None or block_of(condition) is None:
            message = "`post` can only contain conditions with blocks"
            refuse(MISPLACED, statement.span, message, "put this in `always { }`, `success { }` or another condition")
        if name_of(condition) not in names.POST_CONDITIONS:
            syntax.refuse_name(condition, f"`{condition.name}` is not a valid `post` condition", names.POST_CONDITIONS)
        seen.append((condition.name, condition.name_span))
        _check_each(syntax.expect_content(condition, f"no steps are specified for `{condition.name}`"))
    syntax.distinct(seen, "`post` condition")


def _check_parallel_step(step: Call) -> int:
    branches = 0
    for key, value, span in () if step.args else step.named:
        name = syntax.literal_name(key) if key else ""
        if name == "failFast":
            syntax.check_boolean(name, value)
            continue
        if not isinstance(value, Closure):
            refuse(BAD_VALUE, span, "expected a closure or `failFast`", "write each branch as `name: { ... }`")
        if not value.body:
            refuse(MISSING, span, f"no steps are specified for the branch `{name}`", "add a step, or remove it")
        _check_each(value.body)
        branches += 1
    return branches


def _check_each(block: Block) -> None:
    for statement in block:
        step = syntax.expect_call(statement, "a step", syntax.USE_SCRIPT)
        name, body = name_of(step), block_of(step)
        if name in ("script", "expression"):
            syntax.expect_block(step)
            continue
        if name in BLOCKED:
            refuse(MISPLACED, step.name_span, f"the step `{name}` is not allowed here", BLOCKED[name])
        arguments = step.args if body is None else step.args[:-1]
        for value in (*arguments, *(entry.value for entry in step.named)):
            syntax.check_value(value)
        signatures.check_arguments(step, arguments, signatures.STEPS)
        _check_each(body or ())
