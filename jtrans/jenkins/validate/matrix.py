"""The `axes` and `excludes` of a matrix."""

from jtrans.groovy.ast import Call, Constant
from jtrans.jenkins.validate import syntax
from jtrans.jenkins.validate.rules import BAD_VALUE, DUPLICATE
from jtrans.jenkins.validate.syntax import refuse
from jtrans.span import Span


def check_excludes(section: Call) -> None:
    for statement in syntax.expect_content(section, "`excludes` has no `exclude`"):
        check_axes(syntax.expect_call(statement, "`exclude { ... }`"), ("name", "values", "notValues"))


def check_axes(owner: Call, fields: tuple[str, ...] = ("name", "values")) -> None:
    block = syntax.expect_content(owner, f"`{owner.name}` has no `axis`")
    axes = [syntax.expect_call(statement, "`axis { ... }`") for statement in block]
    syntax.distinct([_check_axis(axis, fields) for axis in axes], "axis name")


def _check_axis(axis: Call, valid: tuple[str, ...]) -> tuple[str, Span]:
    fields = syntax.sections(syntax.expect_block(axis), "axis", valid)
    if "values" in fields and "notValues" in fields:
        refuse(DUPLICATE, fields["notValues"].name_span, "an axis has either `values` or `notValues`", "remove one")
    listed = fields.get("values") or fields.get("notValues")
    values = listed.args if listed else ()
    syntax.require(fields, ["name"], axis)
    syntax.require(["values"] if values else [], ["values"], axis)
    written = syntax.sole_argument(fields["name"])
    name = syntax.literal_name(written)
    syntax.check_identifier(name, written.span)
    for value in values:
        if not isinstance(value, Constant):
            refuse(BAD_VALUE, value.span, "expected a string literal", "an axis' values cannot be computed")
    syntax.distinct(((str(value[0]), value.span) for value in values), "axis value")
    return name, written.span
