"""What each pass makes true of a plan, and every later pass has to keep true. The tests plan through this module."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from jtrans.ir.expr import BuildResult, Passed, SecretFile, Unknown, Var
from jtrans.ir.steps import Input, Lock, Matrix, Node, Run, Statement, Timeout
from jtrans.ir.walk import contains, has, walk
from jtrans.plan.effects import is_notice
from jtrans.plan.graph import ancestors, outputs_read, results_read, settings_of
from jtrans.plan.model import Job, Plan
from jtrans.plan.planner import Pass, passes
from jtrans.plan.planning import Planning
from jtrans.plan.stays import Stay

Invariant = Callable[[Plan], Iterator[str]]
"""It gives a sentence for each place where it does not hold."""


class BrokenPlanError(AssertionError):
    pass


def checked_steps(planning: Planning, own: Sequence[Pass] = ()) -> Iterator[tuple[str, Plan]]:
    """The name of each pass, and the plan after it."""
    plan = Plan(planning.pipeline.body)
    invariants: list[Invariant] = []
    for step in passes(own):
        before, plan = plan, step.run(plan, planning)
        invariants += (new := ESTABLISHED_BY.get(step.name, ()))
        due = new if plan == before else invariants
        if problems := [problem for invariant in due for problem in invariant(plan)]:
            raise BrokenPlanError(f"after {step.name}: {'; '.join(problems[:5])}")
        yield step.name, plan


def checked_plan(planning: Planning, own: Sequence[Pass] = ()) -> Plan:
    return list(checked_steps(planning, own))[-1][1]


def _no_statement(what: str, is_wrong: Callable[[Statement], object]) -> Invariant:
    def invariant(plan: Plan) -> Iterator[str]:
        statements = walk((*plan.flow, *(statement for job in plan.jobs for statement in job.body)))
        return (f"{statement.span} has {what}" for statement in statements if is_wrong(statement))

    return invariant


def _no_job(what: str, is_wrong: Callable[[Job], object]) -> Invariant:
    return lambda plan: (f"`{job.id}` has {what}" for job in plan.jobs if is_wrong(job))


def _no_value(kind: type) -> tuple[Invariant, ...]:
    what = f"a {kind.__name__}"
    return _no_statement(what, lambda s: has(s, kind)), _no_job(what, lambda job: has(settings_of(job), kind))


def _is_in_order(plan: Plan) -> Iterator[str]:
    seen: set[str] = set()
    for job in plan.jobs:
        yield from [f"two jobs are called `{job.id}`"] * (job.id in seen)
        yield from (f"`{job.id}` needs `{need}`, which is not before it" for need in job.needs if need not in seen)
        seen.add(job.id)


def _takes_what_earlier_jobs_give(plan: Plan) -> Iterator[str]:
    if any(_is_in_order(plan)):
        return
    before, jobs = ancestors(plan.jobs), {job.id: job for job in plan.jobs}
    for job in plan.jobs:
        outputs, makers = outputs_read(job), [name for stash in job.downloads for name in stash.jobs]
        for name in {*results_read(job), *makers, *(output.job for output in outputs)} - before[job.id]:
            yield f"`{job.id}` reads from `{name}`, which it does not wait for"
        for name in makers:
            yield from [f"`{name}` uploads nothing for `{job.id}`"] * (name in jobs and not jobs[name].uploads)


def _is_no_stay(statement: Statement) -> bool:
    return isinstance(statement, Node) and (
        not isinstance(statement, Stay) or contains(statement.body, Node, Input, Matrix)
    )


ESTABLISHED_BY: dict[str, tuple[Invariant, ...]] = {
    "lower_results": _no_value(BuildResult),
    "mark_gaps": _no_value(Unknown),
    "cut_into_stays": (_no_statement("an agent that is not one job", _is_no_stay),),
    "schedule": (
        _is_in_order,
        _no_statement("an agent or a gate inside a job", lambda s: isinstance(s, Node | Input)),
    ),
    "connect": (
        _takes_what_earlier_jobs_give,
        _no_job("imports left", lambda job: job.imports),
        _no_job("a condition that only its own shell knows", lambda job: has(job.condition, Var)),
    ),
    "keep_time_limits": (
        _no_statement("a time limit around jobs", lambda s: isinstance(s, Timeout) and contains(s.body, Node)),
    ),
    "hoist_locks": (_no_statement("a lock inside a job", lambda s: isinstance(s, Lock)),),
    "place_containers": (
        _no_statement(
            "a container that nothing starts", lambda s: isinstance(s, Run) and s.scope.container and not is_notice(s)
        ),
    ),
    "write_secret_files": _no_value(SecretFile),
    "hoist_environment": (_no_job("implied variables left", lambda job: job.implied),),
    "results_as_outputs": _no_value(Passed),
    "settle_locks": (_no_job("more than one lock", lambda job: job.locks[1:]),),
    "choose_runner": (_no_job("no runner", lambda job: job.runner is None),),
}
