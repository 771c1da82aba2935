"""The Version Number plugin."""

from __future__ import annotations

import re

from jtrans.ir.build import concat, op
from jtrans.ir.expr import Expr
from jtrans.jenkins.evaluator.values import Value, text_value
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.catalogue import step
from jtrans.jenkins.steps.text import with_macros
from jtrans.jenkins.steps.use import Use

_MACRO = re.compile(r"\$\{(\w*)(?:,\s*([^}]*?))?\s*\}")
_DATE_FIELDS = {"BUILD_DAY": "d", "BUILD_MONTH": "M", "BUILD_YEAR": "yyyy"}


@step(
    "VersionNumber",
    "versionNumberString versionPrefix",
    "projectStartDate worstResultForIncrement skipFailedBuilds overrideBuildsToday overrideBuildsThisWeek"
    " overrideBuildsThisMonth overrideBuildsThisYear overrideBuildsAllTime",
    "machine",
)
def _version_number(use: Use) -> Value:
    """The text, with its dates and variables filled in. Counts of earlier builds are not translated."""
    template = use.build.env.expand(use.required("versionNumberString"))
    version = with_macros(template, _MACRO, lambda macro: _field(use, macro[1], macro[2] or ""))
    return text_value(concat(use.text("versionPrefix"), version))


def _field(use: Use, name: str, argument: str) -> Expr:
    quoted = re.search(r'"([^"]+)"', argument)
    if name.startswith("BUILDS_"):
        help = "map `VersionNumber` under `steps` in jtrans.yml, to a command that prints the version"
        use.refuse(rules.EARLIER_BUILD, f"`{name}` counts the job's earlier builds, which only Jenkins knows", help)
    if name == "BUILD_DATE_FORMATTED" and quoted:
        pattern = quoted[1]
    elif name in _DATE_FIELDS and len(argument) <= max(len(_DATE_FIELDS[name]), 2):
        pattern = _DATE_FIELDS[name].ljust(len(argument), _DATE_FIELDS[name][0])
    elif argument or name in ("BUILD_DATE_FORMATTED", "BUILD_WEEK") or name.endswith("_SINCE_PROJECT_START"):
        use.refuse(rules.UNKNOWN_ARGUMENT, f"this form of `{name}` is not translated", "map the step under `steps`")
    else:
        return use.host.convert.text_or_empty(use.build.env.read(name, use.span))
    return use.host.out.capture(op("now", pattern), "date", use.span)
