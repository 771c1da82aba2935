"""Finds the `pipeline` blocks of a script, and checks their stages."""

from collections.abc import Callable
from functools import partial

from jtrans.errors import DeclarativeError
from jtrans.groovy.ast import Block, Call, ExprStatement, Script, Statement, walk
from jtrans.groovy.source import line_at
from jtrans.jenkins.validate import definitions, names, syntax
from jtrans.jenkins.validate.agent import check_agent
from jtrans.jenkins.validate.environment import check_environment
from jtrans.jenkins.validate.matrix import check_axes, check_excludes
from jtrans.jenkins.validate.rules import BAD_VALUE, MISPLACED, MISSING
from jtrans.jenkins.validate.steps import check_post, check_steps
from jtrans.jenkins.validate.syntax import as_call, block_of, refuse
from jtrans.jenkins.validate.when import check_when
from jtrans.span import Span

Checks = dict[str, Callable[[Call], None]]

_ANYWHERE: Checks = {
    "agent": check_agent,
    "environment": check_environment,
    "post": check_post,
    "tools": definitions.check_tools,
}
_PIPELINE: Checks = _ANYWHERE | {
    "libraries": definitions.check_libraries,
    "options": partial(definitions.check_options, known=names.STAGE_OPTIONS | names.PIPELINE_OPTIONS, what="option"),
    "parameters": definitions.check_parameters,
    "triggers": definitions.check_triggers,
}
_STAGE_OR_MATRIX: Checks = _ANYWHERE | {
    "input": definitions.check_input,
    "options": partial(definitions.check_options, known=names.STAGE_OPTIONS, what="option of a stage"),
    "when": check_when,
}
_MATRIX: Checks = _STAGE_OR_MATRIX | {"axes": check_axes, "excludes": check_excludes}
_STAGE: Checks = _STAGE_OR_MATRIX | {
    "failFast": lambda call: syntax.check_boolean("failFast", syntax.sole_argument(call))
}
_CONTENTS = ("steps", "stages", "parallel", "matrix")

_PIPELINE_ADVICE = {
    **dict.fromkeys(("jobProperties", "properties", "wrappers"), "it was replaced by `options`"),
    **dict.fromkeys(("notifications", "postBuild"), "it was replaced by `post`"),
    **dict.fromkeys(("input", "matrix", "parallel", "steps", "when"), "it belongs in a `stage`"),
    "node": "use the `agent` section",
    "stage": "put it in `stages { }`",
}
_STAGE_ADVICE = {
    **dict.fromkeys(names.STEPS, "steps must be in a `steps { }` block"),
    **dict.fromkeys(("libraries", "parameters", "triggers"), "it belongs at the top level of `pipeline`"),
    "stage": "put it in `stages { }` or `parallel { }`, or close the stage above it",
}


def validate(script: Script) -> None:
    """Raises `DeclarativeError` if Jenkins would refuse a `pipeline` block of the script."""
    try:
        pipelines = _pipelines(script)
        for pipeline in pipelines:
            _check_pipeline(pipeline)
        if not pipelines:
            _refuse_nested_pipeline(script.body)
    except DeclarativeError as refusal:
        raise DeclarativeError(refusal.finding, line_at(script.text, refusal.finding.line)) from None


def _as_pipeline(statement: Statement) -> Call | None:
    call = as_call(statement)
    if call and call.name == "pipeline" and call.target is None and len(call.args) == 1 and not call.named:
        return call if block_of(call) is not None else None
    return None


def _pipelines(script: Script) -> list[Call]:
    if top_level := [call for statement in script.body if (call := _as_pipeline(statement))]:
        return top_level[:1]
    nodes = walk(tuple(method for method in script.methods if method.name == "call"))
    calls = [call for node in nodes if isinstance(node, ExprStatement) and (call := _as_pipeline(node))]
    # A library may have a `pipeline` of its own making, so Jenkins only takes one that has both required sections.
    return [call for call in calls if {"agent", "stages"} <= _names_in(syntax.expect_block(call))]


def _names_in(block: Block) -> set[str]:
    return {call.name for call in map(as_call, block) if call and isinstance(call.name, str)}


def _refuse_nested_pipeline(block: Block) -> None:
    for statement in block:
        if call := _as_pipeline(statement):
            message = "`pipeline` must be at the top level, not within another block"
            refuse(MISPLACED, call.name_span, message, "a wrapper such as `timeout` can go in its `options`")
        if call := as_call(statement):
            _refuse_nested_pipeline(block_of(call) or ())


def _check_sections(owner: Call, checks: Checks, contents: tuple[str, ...], advice: dict[str, str]) -> dict[str, Call]:
    """Checks every section of `owner` but those that hold stages or steps."""
    found = syntax.sections(syntax.expect_block(owner), syntax.name_of(owner), [*checks, *contents], advice)
    for name, section in found.items():
        if name in checks:
            checks[name](section)
    return found


def _check_pipeline(pipeline: Call) -> None:
    found = _check_sections(pipeline, _PIPELINE, ("stages",), _PIPELINE_ADVICE)
    if "stages" in found:
        _check_stages(found["stages"], in_parallel=False)
    syntax.require(found, ("stages", "agent"), pipeline)


def _check_stages(section: Call, in_parallel: bool) -> None:
    stages = [_stage(statement) for statement in syntax.expect_content(section, "no stages are specified")]
    syntax.distinct(((name, span) for _, name, span in stages), "stage name")
    for stage, name, _ in stages:
        _check_stage(stage, name, in_parallel)


def _stage(statement: Statement) -> tuple[Call, str, Span]:
    stage = as_call(statement)
    if stage is None or stage.name != "stage" or block_of(stage) is None:
        help = "only `stage('name') { ... }` can stand here; check the braces above it"
        refuse(MISPLACED, stage.name_span if stage else statement.span, "expected a stage", help)
    if stage.named or len(stage.args) != 2:
        refuse(BAD_VALUE, stage.name_span, "expected a stage name", "write `stage('name') { ... }`")
    return stage, syntax.literal_name(stage.args[0]), stage.args[0].span


def _check_stage(stage: Call, name: str, in_parallel: bool) -> None:
    found = _check_sections(stage, _STAGE, _CONTENTS, _STAGE_ADVICE)
    branches = check_steps(found["steps"]) if "steps" in found else 0
    contents = [section for key, section in found.items() if key in _CONTENTS and (key != "steps" or branches)]
    fork = found.get("parallel") or found.get("matrix")
    if in_parallel and (fork or branches > 1):
        message = "`matrix` or `parallel` cannot be nested inside another `matrix` or `parallel`"
        refuse(MISPLACED, (fork or found["steps"]).name_span, message, "call `parallel` in a `script { }` block")
    if len(contents) > 1:
        message = f"only one of `matrix`, `parallel`, `stages` or `steps` is allowed in the stage `{name}`"
        refuse(MISPLACED, contents[1].name_span, message, "move one of them to a stage of its own")
    if not contents:
        message = f"expected one of `steps`, `stages`, `parallel` or `matrix` in the stage `{name}`"
        help = "branches that are not written out need a `script { }` block" if "steps" in found else "add `steps`"
        refuse(MISSING, stage.args[0].span, message, help)
    for key in ("agent", "tools"):
        if fork and key in found:
            message = f"`{key}` is not allowed in the stage `{name}`, as it contains parallel or matrix stages"
            refuse(MISPLACED, found[key].name_span, message, f"move it into the `{fork.name}`'s stages")
    if "matrix" in found:
        cell = _check_sections(found["matrix"], _MATRIX, ("stages",), {})
        syntax.require(cell, ("axes", "stages"), found["matrix"])
        _check_stages(cell["stages"], in_parallel=True)
    elif "steps" not in found or not branches:
        _check_stages(contents[0], in_parallel or fork is not None)
