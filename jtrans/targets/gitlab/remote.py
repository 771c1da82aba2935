"""Other GitLab pipelines, through the API: a trigger job could not stand in the middle of a script."""

from __future__ import annotations

from urllib.parse import quote

from jtrans.ir.build import concat
from jtrans.ir.expr import Env, Expr, Lit, Secret
from jtrans.ir.machine import Scope
from jtrans.ir.steps import Block, FetchArtifacts, StartJob, Try
from jtrans.shell.nodes import Command, copying_fetched
from jtrans.targets import rules
from jtrans.targets.dialect import TEMP, Dialect

# Tokens go through curl's input, since a machine's other users can read its arguments.
_START = """start_pipeline() {
  _api=$CI_API_V4_URL/projects/$1 && shift
  _id=$(printf %s "$CI_JOB_TOKEN" | curl -fsS -F 'token=<-' "$@" "$_api/trigger/pipeline") &&
    _id=$(echo "$_id" | jq .id)
}"""
_WAIT = """wait_for_pipeline() {
  while sleep 15; do
    _pipeline=$(echo "PRIVATE-TOKEN: $1" | curl -fsS -H @- "$_api/pipelines/$_id") || return
    case $(echo "$_pipeline" | jq -r .status) in success) return ;; failed | canceled | skipped) return 1 ;; esac
  done
}"""
_FETCH = """fetch_artifacts() {
  _zip=$(mktemp) && _url=$CI_API_V4_URL/projects/$1/jobs/artifacts/$2/download &&
    echo "JOB-TOKEN: $CI_JOB_TOKEN" | curl -fsSL -H @- -G --data-urlencode "job=$3" -o "$_zip" "$_url" &&
    unzip -qo "$_zip" && rm "$_zip" && mkdir -p .handover/artifacts && cp -R .handover/artifacts/. . && rm -r .handover
}"""


def _place(job: str, dialect: Dialect) -> tuple[Expr, Expr]:
    setting = dialect.config.jobs[job]
    project = Lit(quote(setting.project, safe="")) if setting.project else Env("CI_PROJECT_ID")
    return project, Lit(setting.ref) if setting.ref else Env("CI_DEFAULT_BRANCH")


def start_job(step: StartJob, dialect: Dialect) -> Block:
    project, ref = _place(step.job, dialect)
    message = f"`{step.job}` is started through GitLab's API"
    advice = "add this project to its job token allowlist; waiting needs a token with `read_api`"
    dialect.report(rules.OTHER_PIPELINE.at(step.span, message, advice, subject=step.job))
    dialect.programs.add("jq")
    fields = [concat("ref=", ref), *(concat(f"variables[{name}]=", value) for name, value in step.parameters)]
    pieces = ("start_pipeline ", project, *(piece for field in fields for piece in (" --form-string ", field)))
    start = Command(pieces, (("start_pipeline", _START),), span=step.span, comments=step.comments)
    token = Secret("gitlab-api-token", "text")
    wait = Command(
        ("wait_for_pipeline ", token, *(() if step.propagate else (" || true",))),
        (("wait_for_pipeline", _WAIT),),
        span=step.span,
    )
    return (start, wait) if step.wait else (start,)


def fetch_artifacts(step: FetchArtifacts, dialect: Dialect) -> Block:
    project, ref = _place(step.job, dialect)
    message = f"the artifacts of `{step.job}` are read through GitLab's API"
    dialect.report(
        rules.OTHER_PIPELINE.at(step.span, message, "add this project to its job token allowlist", subject=step.job)
    )
    dialect.programs.add("unzip")
    pieces = ("fetch_artifacts ", project, " ", ref, " ", Lit(dialect.config.jobs[step.job].pipeline or "build"))
    scope = Scope(folder=concat(TEMP, f"/fetched-{step.span.line}"))
    fetch = Command(pieces, (("fetch_artifacts", _FETCH),), scope=scope, span=step.span, comments=step.comments)
    commands = fetch, copying_fetched(step, scope.folder)
    return (Try(commands, (), span=step.span),) if step.optional else commands
