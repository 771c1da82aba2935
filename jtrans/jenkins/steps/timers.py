"""The pipeline's schedules, from its triggers and from the settings."""

from __future__ import annotations

from jtrans.config.rules import INVALID_CONFIG
from jtrans.errors import ConfigError
from jtrans.ir.build import EMPTY, TRUE, all_of, negate, terms_of
from jtrans.ir.expr import Context, Expr, Lit, Op
from jtrans.ir.pipeline import Schedule
from jtrans.ir.steps import Block, If, Remark
from jtrans.ir.walk import blocks, find, substitute, walk
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.cron import CronError, schedules
from jtrans.jenkins.steps.state import Build, Timer
from jtrans.span import Span


def schedules_of(build: Build, body: Block) -> tuple[Schedule, ...]:
    own = _schedules(build, body, TRUE)
    times = {(s.cron, s.timezone, s.branch, s.parameters, s.weekdays) for s in own}
    added = [s for s in _configured(build) if (s.cron, s.timezone, s.branch, s.parameters, s.weekdays) not in times]
    if not own and not added:
        _note_idle_test(build, body)
    return tuple(dict.fromkeys(own + added))


def _configured(build: Build) -> list[Schedule]:
    if not build.config.schedules:
        return []
    file = build.host.at.file
    try:
        return schedules("\n".join(build.config.schedules), file, Span.point(file), build.config.timezone)
    except CronError as error:
        message, help = f"`schedules` in jtrans.yml: {error}", "write a line as for Jenkins, such as `H 2 * * 1-5`"
        raise ConfigError(INVALID_CONFIG.at(Span.point(file), message, help)) from None


def _note_idle_test(build: Build, body: Block) -> None:
    for statement in walk(body):
        if isinstance(statement, If) and _tests_for_timer(statement.condition):
            message = "this tests whether a timer started the build, but the pipeline has no schedule"
            help = "if the job's page in Jenkins has a timer, copy its lines to `schedules` in jtrans.yml"
            build.report(rules.NO_SCHEDULE, statement.span, message, help)
            return


def _tests_for_timer(condition: Expr) -> bool:
    match condition:
        case Op("and" | "or" | "not", terms):
            return any(map(_tests_for_timer, terms))
        case Op("equals", (Context("CAUSE"), Lit("schedule"))):
            return True
        case Op(_, (text, Lit(sought))) if "timer" in sought.lower():
            return Context("CAUSE") in find(text, Context)
    return False


def _schedules(build: Build, block: Block, path: Expr) -> list[Schedule]:
    """A trigger leaves a `Remark` where it was set, so that the conditions around it can be read here."""
    found: list[Schedule] = []
    for statement in block if build.job.timers else ():
        if isinstance(statement, Remark):
            for timer in build.job.timers.get(statement.span, ()):
                found += _timer_schedules(build, timer, all_of(path, timer.condition))
        elif isinstance(statement, If):
            found += _schedules(build, statement.then, all_of(path, statement.condition))
            found += _schedules(build, statement.otherwise, all_of(path, negate(statement.condition)))
        else:
            found += [schedule for inner in blocks(statement) for schedule in _schedules(build, inner, path)]
    return found


def _timer_schedules(build: Build, timer: Timer, condition: Expr) -> list[Schedule]:
    branches = [_branch_of(term) for term in terms_of(condition, "or")]
    if condition != TRUE and not all(branches):
        names = (build.config.default_branch,) if build.config.default_branch else ("main", "master")
        holds = any(on_branch(condition, name) == TRUE for name in names)
        outcome = "it is now for the default one" if holds else "none was made"
        message = f"this schedule is set under a condition that names no single branch, so {outcome}"
        build.report(rules.TRIGGER, timer.span, message, "add what is missing to `schedules` in jtrans.yml", "cron")
        branches = [""] * holds
    seed, zone = timer.span.file, build.config.timezone
    try:
        return [found for branch in branches for found in schedules(timer.spec, seed, timer.span, zone, branch)]
    except CronError as error:
        build.report(rules.TRIGGER, timer.span, f"{error}, so no schedule was made", "correct the line", "cron")
        return []


def on_branch(condition: Expr, name: str, request: str = "") -> Expr:
    facts: dict[Expr, Expr] = {
        Context("BRANCH_NAME"): Lit(name),
        Context("CHANGE_ID"): Lit(request),
        Context("TAG_NAME"): EMPTY,
    }
    return substitute(condition, facts)


def _branch_of(condition: Expr) -> str:
    for term in terms_of(condition):
        match term:
            case Op("equals", (Context("BRANCH_NAME"), Lit(branch))):
                return branch
    return ""
