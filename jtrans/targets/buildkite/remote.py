"""Other Buildkite pipelines, through the API: a trigger step could not stand in the middle of a command."""

from __future__ import annotations

from jtrans.ir.build import concat, op
from jtrans.ir.expr import Env, Expr, Lit, Secret
from jtrans.ir.steps import Block, FetchArtifacts, StartJob, Try
from jtrans.shell.globs import platform_globs
from jtrans.shell.nodes import Command
from jtrans.slugs import slug
from jtrans.targets import rules
from jtrans.targets.dialect import Dialect

ORGANIZATION = Env("BUILDKITE_ORGANIZATION_SLUG")
"""The functions below read it."""
_TOKEN = Secret("pipelines-api-token", "text")
_API = """call_api() {
  _token=$1 _path=$2 && shift 2
  echo "Authorization: Bearer $_token" | curl -fsS -H @- "$@" \\
    "https://api.buildkite.com/v2/organizations/$BUILDKITE_ORGANIZATION_SLUG/pipelines/$_path"
}"""
_START = """start_build() {
  _build=$(call_api "$1" "$2/builds" --json "$3") && _build=$2/builds/$(printf %s "$_build" | jq .number)
}"""
_WAIT = """wait_for_build() {
  while sleep 15; do
    _state=$(call_api "$1" "$_build") || return
    case $(printf %s "$_state" | jq -r .state) in
      passed) return ;;
      failed | canceled | skipped | not_run) return 1 ;;
    esac
  done
}"""
_LATEST = """find_build() {
  _build=$(call_api "$1" "$2/builds" -G -d state=passed --data-urlencode "branch=$3") &&
    _build=$(printf %s "$_build" | jq -er '.[0].id')
}"""


def _place(step: StartJob | FetchArtifacts, dialect: Dialect) -> tuple[Expr, str]:
    setting = dialect.config.jobs[step.job]
    message = f"`{step.job}` is reached through Buildkite's API"
    advice = "store a token that may read and write builds as the secret that the report lists"
    dialect.report(rules.OTHER_PIPELINE.at(step.span, message, advice, subject=step.job))
    dialect.programs.add("jq")
    return Lit(setting.pipeline or slug(step.job)), setting.ref or dialect.config.default_branch or "main"


def start_job(step: StartJob, dialect: Dialect) -> Block:
    pipeline, branch = _place(step, dialect)
    pairs = [concat(",", op("json_string", name), ":", op("json_string", value)) for name, value in step.parameters]
    env = concat('"STARTED_BY_PIPELINE":"true"', *pairs)
    request = concat('{"commit":"HEAD","branch":', op("json_string", branch), ',"env":{', env, "}}")
    helpers = (("call_api", _API), ("start_build", _START))
    start = Command(
        ("start_build ", _TOKEN, " ", pipeline, " ", request), helpers, span=step.span, comments=step.comments
    )
    ending = () if step.propagate else (" || true",)
    wait = Command(("wait_for_build ", _TOKEN, *ending), (("wait_for_build", _WAIT),), span=step.span)
    return (start, wait) if step.wait else (start,)


def fetch_artifacts(step: FetchArtifacts, dialect: Dialect, agent: str) -> Block:
    pipeline, branch = _place(step, dialect)
    helpers = (("call_api", _API), ("find_build", _LATEST))
    commands = [Command(("find_build ", _TOKEN, " ", pipeline, " ", Lit(branch)), helpers, span=step.span)]
    globs = (
        list(map(Lit, platform_globs(step.includes.text or "**")))
        if isinstance(step.includes, Lit)
        else [step.includes]
    )
    for glob in globs:
        pieces = (f"{agent} artifact download ", glob, ' . --build "$_build"')
        commands.append(Command(pieces, scope=step.scope, span=step.span))
    return (Try(tuple(commands), (), span=step.span),) if step.optional else tuple(commands)
