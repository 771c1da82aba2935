"""The order of GitLab jobs, and what decides whether each runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any

from jtrans.ir.build import TRUE, all_of, any_of, negate, op, terms_of
from jtrans.ir.expr import Expr, Output, Passed
from jtrans.ir.walk import map_values, rewrite
from jtrans.plan.graph import ancestors, depths, implied_by, results_read, sources
from jtrans.plan.model import Job
from jtrans.plan.names import Names, slug
from jtrans.records import record
from jtrans.targets.conditions import split
from jtrans.targets.dynamic import is_dynamic
from jtrans.targets.layout import Inline, InlineMap

MOST_NEEDS = 50


@record
class Start:
    rule: Expr
    """What GitLab decides when it creates the pipeline."""
    when: str
    guard: Expr
    """What the job has to decide itself."""


class Order:
    """Stages alone give the order if every job waits for all of the stage before; otherwise `needs` does."""

    def __init__(self, jobs: list[Job], printer: Callable[[Expr], str | None]) -> None:
        self.by_id, self.depths, self.before = {job.id: job for job in jobs}, depths(jobs), ancestors(jobs)
        self.levels: list[list[Job]] = [[] for _ in range(max(self.depths.values()) + 1)]
        for job in jobs:
            self.levels[self.depths[job.id]].append(job)
        sizes = [0, *accumulate(map(len, self.levels))]
        self.is_layered = all(len(self.before[job.id]) == sizes[self.depths[job.id]] for job in jobs)
        self.too_wide = (
            [] if self.is_layered else [job for job in jobs if len({*job.needs, *sources(job)}) > MOST_NEEDS]
        )
        self.is_layered |= bool(self.too_wide)
        self.starts: dict[str, Start] = {}
        asked: set[str] = set()
        for job in reversed(jobs):
            start = self.starts[job.id] = self._start(job, printer, job.id in asked)
            asked.update(results_read(replace(job, condition=start.guard)))
        self.asked = asked
        """The jobs that have to say that they passed."""
        self.jobs = [self._with_outputs_for_results(job) for job in jobs]
        self.stages = self._stage_names()

    def _start(self, job: Job, printer: Callable[[Expr], str | None], is_asked: bool) -> Start:
        rule, guard = split(job.condition, printer)
        if not job.after_failure:
            return Start(rule, "on_success", guard)
        for term in terms_of(guard) if self.is_layered and not is_asked else ():
            test = term if isinstance(term, Passed) else negate(term)
            if isinstance(test, Passed) and implied_by(test, self.by_id) == self.before[job.id]:
                rest = all_of(*(other for other in terms_of(guard) if other != term))
                return Start(rule, "on_success" if test is term else "on_failure", rest)
        return Start(rule, "always", guard)

    def _with_outputs_for_results(self, job: Job) -> Job:
        def passed(name: str) -> Expr:
            matrix = self.by_id[name].matrix
            dots = "." * (len(matrix.cells) if matrix else 1)
            return any_of(negate(self.starts[name].rule), op("equals", Output(name, "passed"), dots))

        def change(value: Expr) -> Expr:
            return all_of(*map(passed, value.jobs)) if isinstance(value, Passed) else value

        body = rewrite(job.body, lambda statement: map_values(statement, change))
        return replace(
            job, condition=map_values(self.starts[job.id].guard, change), body=body, env=map_values(job.env, change)
        )

    def _stage_names(self) -> list[str]:
        names = Names()
        stages = []
        for members in self.levels:
            outer = {job.stages[0] if job.stages else "" for job in members}
            shared = slug(outer.pop()) if len(outer) == 1 and len(members) > 1 else ""
            stages.append(names.claim(shared if shared[:1].isalpha() else members[0].id))
        return stages

    def keys(self, job: Job, with_files: set[str]) -> dict[str, Any]:
        """`with_files` are the jobs whose artifacts a later job would get unless it said otherwise."""
        wanted = sources(job)
        if is_dynamic(job):
            return {"needs": Inline(job.needs)}
        if self.is_layered:
            takes_all = all(name in wanted for name in self.before[job.id] if name in with_files)
            return {} if takes_all else {"dependencies": Inline(wanted)}
        needs: list[Any] = []
        for name in dict.fromkeys([*job.needs, *wanted]):
            need = InlineMap(job=name)
            need |= {"optional": True} if self.starts[name].rule != TRUE else {}
            need |= {"artifacts": False} if name in with_files and name not in wanted else {}
            needs.append(need if len(need) > 1 else name)
        return {"needs": Inline(needs) if all(isinstance(need, str) for need in needs) else needs} if needs else {}
