"""What other jobs know of the jobs that are merged."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from jtrans.ir.build import op
from jtrans.ir.expr import Expr, Op, Output, Passed
from jtrans.ir.walk import find, find_all
from jtrans.plan.graph import outputs_read, settings_of, with_values
from jtrans.plan.model import Job, Transfer


def readers(jobs: Sequence[Job]) -> dict[str, frozenset[Hashable]]:
    """For each job, all that waits for it or asks about it. Nothing can tell two jobs apart that have the same."""
    found: defaultdict[str, set[Hashable]] = defaultdict(set)
    for job in jobs:
        for need in job.needs:
            found[need].add(job.id)
        for at, test in enumerate(find(settings_of(job), Passed) + find_all(job.body, Passed)):
            for name in test.jobs:
                found[name].add((job.id, at))
        for output in outputs_read(job):
            found[output.job].add((job.id, output.name))
    return {job.id: frozenset(found[job.id]) for job in jobs}


def redirected(jobs: Sequence[Job], standing_for: dict[str, str]) -> list[Job]:
    order = {job.id: at for at, job in enumerate(jobs)}

    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(standing_for.get(name, name) for name in names))

    def transfers(old: tuple[Transfer, ...]) -> tuple[Transfer, ...]:
        return tuple(replace(one, jobs=tuple(sorted(renamed(one.jobs), key=order.__getitem__))) for one in old)

    def change(value: Expr) -> Expr:
        match value:
            case Passed(names):
                return Passed(renamed(names))
            case Output(name, variable) if name in standing_for:
                return Output(standing_for[name], variable)
            case Op("default", (first, second)) if set(_fallbacks(second)) <= set(_fallbacks(first)):
                return first
            case Op("default", (first, Op("default", (second, third)))) if second in _fallbacks(first):
                return op("default", first, third)
        return value

    return [
        replace(
            with_values(job, change, Passed, Output),
            needs=renamed(job.needs),
            downloads=transfers(job.downloads),
            uploads=transfers(job.uploads),
        )
        for job in jobs
    ]


def _fallbacks(value: Expr) -> list[Expr]:
    if isinstance(value, Op) and value.name == "default":
        return [*_fallbacks(value.args[0]), *_fallbacks(value.args[1])]
    return [value]
