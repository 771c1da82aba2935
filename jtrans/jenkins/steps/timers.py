"""When runs start and stop: the schedules, and what a new run does to the one before it."""

from __future__ import annotations

from collections.abc import Iterator

from jtrans.config.rules import INVALID_CONFIG
from jtrans.errors import ConfigError
from jtrans.ir.build import EMPTY, FALSE, TRUE, all_of, any_of, negate, terms_of
from jtrans.ir.expr import Context, Expr, Lit, Op, Unknown
from jtrans.ir.pipeline import Concurrency, Schedule
from jtrans.ir.steps import Block, If, Remark
from jtrans.ir.walk import blocks, find, has, substitute, walk
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.cron import CronError, schedules
from jtrans.jenkins.steps.state import Build, Timer
from jtrans.span import Span


def schedules_of(build: Build, body: Block) -> tuple[Schedule, ...]:
    timers = build.job.timers
    own = [
        schedule
        for span, path in (_places(body) if timers else ())
        for timer in timers.get(span, ())
        for schedule in _timer_schedules(build, timer, all_of(path, timer.condition))
    ]
    times = {(s.cron, s.timezone, s.branch, s.parameters, s.weekdays) for s in own}
    added = [s for s in _configured(build) if (s.cron, s.timezone, s.branch, s.parameters, s.weekdays) not in times]
    if not own and not added:
        _note_idle_test(build, body)
    return tuple(dict.fromkeys(own + added))


def _configured(build: Build) -> list[Schedule]:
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


def _places(block: Block, path: Expr = TRUE) -> Iterator[tuple[Span, Expr]]:
    """A setting leaves a `Remark` where it was made, so that the conditions around it can be read here."""
    for statement in block:
        if isinstance(statement, Remark):
            yield statement.span, path
        elif isinstance(statement, If):
            yield from _places(statement.then, all_of(path, statement.condition))
            yield from _places(statement.otherwise, all_of(path, negate(statement.condition)))
        else:
            for inner in blocks(statement):
                yield from _places(inner, path)


def concurrency_of(build: Build, body: Block) -> Concurrency:
    """No run is cancelled that Jenkins would let end."""
    job, conditions = build.job, []
    for span, path in _places(body) if job.cancels else ():
        terms = terms_of(all_of(path, job.cancels.get(span, FALSE)))
        conditions.append(all_of(*(term for term in terms if not _is_about_earlier_builds(term))))
    if (cancels := any_of(*conditions)) == TRUE:
        return "cancel"
    for_requests = not job.queues and _on_branch(cancels, "PR-1", "1") == TRUE
    if cancels != FALSE:
        which = "only the runs of a pull request are" if for_requests else "no run is"
        message = f"earlier builds are stopped only under a condition, so {which} cancelled now"
        build.report(rules.IGNORED_OPTION, next(iter(job.cancels)), message, "cancel the others by hand", "cancel")
    return "cancel-requests" if for_requests else "queue" if job.queues else ""


def _is_about_earlier_builds(term: Expr) -> bool:
    return has(term, Unknown) or Context("BUILD_NUMBER") in find(term, Context)


def _timer_schedules(build: Build, timer: Timer, condition: Expr) -> list[Schedule]:
    branches = [_branch_of(term) for term in terms_of(condition, "or")]
    if condition != TRUE and not all(branches):
        names = (build.config.default_branch,) if build.config.default_branch else ("main", "master")
        holds = any(_on_branch(condition, name) == TRUE for name in names)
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


def _on_branch(condition: Expr, name: str, request: str = "") -> Expr:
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
