"""Schedules that cron cannot state."""

from __future__ import annotations

from dataclasses import replace

from jtrans.ir.build import any_of, negate, op
from jtrans.ir.expr import Context, Param
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Block, If, Parameter
from jtrans.plan.planning import Planning

_WEEKDAYS = "SCHEDULE_WEEKDAYS"


def with_weekdays_parameter(pipeline: Pipeline) -> Pipeline:
    """Where schedules differ in their weekdays, each tells its run which it has."""
    if len({schedule.weekdays for schedule in pipeline.schedules}) < 2:
        return pipeline
    schedules = (
        replace(one, parameters=(*one.parameters, (_WEEKDAYS, "".join(str(day or 7) for day in one.weekdays))))
        if one.weekdays
        else one
        for one in pipeline.schedules
    )
    description = "Set by a schedule: the weekdays on which its run goes on (1 is Monday)"
    parameter = Parameter(_WEEKDAYS, "string", pipeline.schedules[0].span, "1234567", description)
    return replace(pipeline, schedules=tuple(schedules), parameters=(*pipeline.parameters, parameter))


def stop_on_other_weekdays(body: Block, planning: Planning) -> Block:
    """A schedule that names both days and weekdays starts on the days, and the run stops unless the weekday fits."""
    schedules = planning.pipeline.schedules
    if not (first := next((schedule for schedule in schedules if schedule.weekdays), None)):
        return body
    today = op("now", "u", first.timezone or "UTC")
    fits = any_of(*(op("equals", today, day or 7) for day in first.weekdays))
    if any(schedule.weekdays != first.weekdays for schedule in schedules):
        fits = op("contains", Param(_WEEKDAYS), today)
    return (If(any_of(negate(op("equals", Context("CAUSE"), "schedule")), fits), body, span=first.span),)
