"""The planning passes, in order."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from jtrans.config.model import Config
from jtrans.errors import LimitError
from jtrans.findings import Finding
from jtrans.ir.build import TRUE, any_of, negate, op
from jtrans.ir.expr import Context, Expr, Secret
from jtrans.ir.machine import Container
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Block, If, Node, PlatformStep, TestReport, Untranslated
from jtrans.ir.variables import JENKINS_VARIABLES
from jtrans.ir.walk import contains, has, walk, written
from jtrans.plan import rules
from jtrans.plan.containers import hosted, only_container, start_containers, with_git_on_host, write_secret_files
from jtrans.plan.crossing import connect
from jtrans.plan.environment import (
    hoist_environment,
    implied_variables,
    read_trimmed_parameters_once,
    user_scripts,
)
from jtrans.plan.gaps import mark_gaps
from jtrans.plan.graph import past_skippable, without_redundant_needs
from jtrans.plan.hoisting import hoist_checkout, hoist_limits
from jtrans.plan.machines.runners import system_of_job
from jtrans.plan.merging import merge_similar_jobs
from jtrans.plan.model import Job, JobsMode, Plan
from jtrans.plan.names import Names, environment_names, keep_variables_apart
from jtrans.plan.propagate import with_closed_choices
from jtrans.plan.prune import simplify, with_each_remark_once
from jtrans.plan.repository import variables_read
from jtrans.plan.results import (
    FLAGS,
    TESTS_FAILED,
    endings_as_failures,
    lower_results,
    never_cancelled,
    uncatchable_gaps,
)
from jtrans.plan.schedule import Scheduler
from jtrans.plan.soften import soften_caught_errors
from jtrans.plan.stashes import pair_stashes
from jtrans.plan.stays import cut_into_stays
from jtrans.plan.windows_path import prepended_folders, with_windows_paths
from jtrans.plan.workspaces import hand_on_workspaces
from jtrans.span import Span

MOST_JOBS = 1_200


@dataclass(frozen=True, slots=True)
class Platform:
    """What planning has to know about a target."""

    holds_matrix: Callable[[Job], bool]
    sees_cancellation: bool
    can_host: Callable[[Job, Container], bool]
    runs_actions: bool = False
    """Other people's code runs as steps of a job, and sees its variables."""


@dataclass(frozen=True, slots=True)
class Request:
    platform: Platform
    config: Config
    mode: JobsMode
    root: Path | None
    findings: list[Finding]
    files_read: list[str]


def plan(pipeline: Pipeline, request: Request) -> Plan:
    config, findings, start = request.config, request.findings, Span.point(pipeline.source)
    for credential in pipeline.credentials:
        if credential.kind == "certificate":
            message = f"the keystore of `{credential.id}` is binary, and a secret holds text"
            findings.append(rules.KEYSTORE.at(credential.span, message, "store it as Base64", subject=credential.id))
    body = keep_variables_apart(pipeline.body, pipeline.parameters, (*FLAGS.values(), TESTS_FAILED))
    body = with_closed_choices(body, pipeline.parameters)
    body = body if request.platform.sees_cancellation else never_cancelled(body, findings)
    findings += endings_as_failures(body)
    body = mark_gaps(simplify(lower_results(body, config, start)), config, findings)
    body = simplify(uncatchable_gaps(body, start)) if contains(body, Untranslated) else body
    names = Names([*environment_names(body, pipeline.parameters), *written(body)], "_")
    body = cut_into_stays(_on_weekdays(body, pipeline, findings), request.mode, request.platform.holds_matrix, findings)
    _check_size(body)
    scheduler = Scheduler(names, findings)
    scheduler.schedule(soften_caught_errors(body, names, findings), start)
    jobs = connect(list(scheduler.jobs.values()), scheduler.imports, findings)
    jobs = past_skippable(jobs, {j.id for j in scheduler.jobs.values() if j.condition == TRUE and not j.after_failure})
    jobs = pair_stashes(hand_on_workspaces(jobs, config, findings), findings)
    jobs = [_equipped(job, pipeline, request, names) for job in without_redundant_needs(jobs)]
    jobs = merge_similar_jobs(jobs, pipeline, config, names, request.platform.holds_matrix, request.platform.can_host)
    return Plan(pipeline, tuple(jobs))


def _check_size(body: Block) -> None:
    stays = [statement for statement in walk(body) if isinstance(statement, Node)]
    if len(stays) > MOST_JOBS:
        message = f"the pipeline would have {len(stays):,} jobs, and jtrans writes {MOST_JOBS:,} at most"
        raise LimitError(rules.TOO_MANY_JOBS.at(stays[MOST_JOBS].span, message, "split it into several pipelines"))


def _equipped(job: Job, pipeline: Pipeline, request: Request, names: Names) -> Job:
    job = hoist_limits(hoist_checkout(replace(job, body=with_each_remark_once(job.body))), request.findings)
    read_by_files, files = variables_read(request.root, user_scripts(job), JENKINS_VARIABLES)
    request.files_read.extend(files)
    implied = implied_variables(job, pipeline.parameters, read_by_files)
    job = job if job.agent and job.agent.pod else with_git_on_host(job)
    container = only_container(job)
    if container and request.platform.can_host(job, container):
        job = hosted(job, container)
    else:
        job = start_containers(job, tuple(name for name, _ in implied), names.copy(), request.findings)
    on_windows = system_of_job(job, request.config) == "windows"
    job = with_windows_paths(job) if on_windows else job
    keystores = [credential.id for credential in pipeline.credentials if credential.kind == "certificate"]
    is_shared = request.platform.runs_actions and contains(job.body, TestReport, PlatformStep)

    def can_hoist(name: str, value: Expr) -> bool:
        if on_windows and request.platform.runs_actions and name == "PATH" and prepended_folders(value) is None:
            return False
        return not (is_shared and has(value, Secret))

    job = hoist_environment(write_secret_files(job, keystores), implied, names.copy(), can_hoist)
    return read_trimmed_parameters_once(job, pipeline.parameters)


def _on_weekdays(body: Block, pipeline: Pipeline, findings: list[Finding]) -> Block:
    """A schedule that names both days and weekdays starts on the days, and the run stops unless the weekday fits."""
    if not any(schedule.weekdays for schedule in pipeline.schedules):
        return body
    if len({schedule.weekdays for schedule in pipeline.schedules}) > 1:
        message = "a run cannot tell which schedule started it, so it goes on if the weekday suits any of them"
        findings.append(rules.WEEKDAYS.at(pipeline.schedules[0].span, message, "give each schedule its own pipeline"))
    fits = []
    for schedule in pipeline.schedules:
        weekday = op("now", "u", schedule.timezone or "UTC")
        fits += [op("equals", weekday, day or 7) for day in schedule.weekdays or range(7)]
    scheduled = op("equals", Context("CAUSE"), "schedule")
    return (If(any_of(negate(scheduled), *fits), body, span=pipeline.schedules[0].span),)
