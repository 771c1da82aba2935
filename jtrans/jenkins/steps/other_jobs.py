"""Other jobs, and their artifacts."""

from __future__ import annotations

from dataclasses import replace

from jtrans.ir.build import EMPTY
from jtrans.ir.expr import Lit
from jtrans.ir.steps import FetchArtifacts, StartJob
from jtrans.jenkins.evaluator.values import Value
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.catalogue import step
from jtrans.jenkins.steps.parameters import report_password
from jtrans.jenkins.steps.text import outline
from jtrans.jenkins.steps.use import Use

_PASSWORDS = ("password", "PasswordParameterValue")
"""The platform would show these, so the other pipeline reads a stored secret instead."""
_LAST_GOOD = ("lastSuccessful", "StatusBuildSelector")


def _mapped_job(use: Use, key: str, verb: str) -> str:
    name = outline(use.required(key))
    if name not in use.build.config.jobs:
        if len(use.host.flow.cases(use.value(key))) > 1 and use.build.config.jobs:
            use.too_late(use.value(key), key)
        message = f"`{use.name}` {verb} the job `{name}`, and it is not known which pipeline that has become"
        use.refuse(rules.OTHER_JOB, message, "name the pipeline under `jobs` in jtrans.yml", name)
    return name


@step("build", "job parameters wait propagate", "quietPeriod waitForStart")
def _build(use: Use) -> Value:
    """Starts the pipeline that `jobs` names in `jtrans.yml`."""
    for _, name in use.host.flow.cases(use.value("job")):
        if isinstance(text := use.host.convert.text_or_empty(name), Lit) and text.text:
            use.build.started.add((use.span, text.text))
    job = _mapped_job(use, "job", "starts")
    given = [entry.expect("name value", "description") for entry in use.symbols("parameters")]
    parameters = tuple((entry.known("name"), entry.text("value")) for entry in given if entry.name not in _PASSWORDS)
    for name in (entry.known("name") for entry in given if entry.name in _PASSWORDS):
        report_password(use, name)
    use.host.out.emit(StartJob(job, parameters, use.flag("wait", True), use.flag("propagate", True), span=use.span))
    return use.unknown(rules.OTHER_JOB, f"the run of `{job}` cannot be asked about", subject=job)


@step(
    "copyArtifacts $CopyArtifact",
    "projectName filter target optional selector flatten",
    "fingerprintArtifacts",
    "workspace",
)
def _copy_artifacts(use: Use) -> None:
    """Fetches the artifacts of the last successful run of the pipeline that `jobs` names."""
    selectors = use.symbols("selector")
    job = _mapped_job(use, "projectName", "copies files from")
    if any(selector.name not in _LAST_GOOD for selector in selectors):
        use.unsupported(f"the selector `{selectors[0].name}`")
    if use.flag("flatten"):
        use.unsupported("`flatten`")
    scope = replace(use.build.file_scope(), folder=use.build.path_to(use.expanded("target")))
    use.host.out.emit(
        FetchArtifacts(job, use.expanded("filter", EMPTY), use.flag("optional"), scope=scope, span=use.span)
    )
