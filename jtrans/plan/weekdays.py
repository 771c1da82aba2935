"""Schedules that cron cannot state."""

from __future__ import annotations

from jtrans.ir.build import any_of, negate, op
from jtrans.ir.expr import Context
from jtrans.ir.steps import Block, If
from jtrans.plan import rules
from jtrans.plan.planning import Planning


def stop_on_other_weekdays(body: Block, planning: Planning) -> Block:
    """A schedule that names both days and weekdays starts on the days, and the run stops unless the weekday fits."""
    pipeline = planning.pipeline
    if not any(schedule.weekdays for schedule in pipeline.schedules):
        return body
    if len({schedule.weekdays for schedule in pipeline.schedules}) > 1:
        message = "a run cannot tell which schedule started it, so it goes on if the weekday suits any of them"
        planning.report(rules.WEEKDAYS.at(pipeline.schedules[0].span, message, "give each schedule its own pipeline"))
    fits = []
    for schedule in pipeline.schedules:
        weekday = op("now", "u", schedule.timezone or "UTC")
        fits += [op("equals", weekday, day or 7) for day in schedule.weekdays or range(7)]
    scheduled = op("equals", Context("CAUSE"), "schedule")
    return (If(any_of(negate(scheduled), *fits), body, span=pipeline.schedules[0].span),)
