"""Schedules as GitHub has them. A run knows which one started it only by its text."""

from __future__ import annotations

import json

from jtrans.ir.pipeline import Schedule
from jtrans.targets.github.expressions import literal


def cron_of(schedule: Schedule) -> str:
    minutes, _, rest = schedule.cron.partition(" ")
    return f"*/5 {rest}" if _shortest_gap(minutes) < 5 else schedule.cron


def started_by(crons: list[str]) -> str:
    if len(crons) == 1:
        return f"github.event.schedule == {literal(crons[0])}"
    return f"contains(fromJSON({literal(json.dumps(crons))}), github.event.schedule)"


def _shortest_gap(field: str) -> int:
    minutes: set[int] = set()
    for part in field.split(","):
        span, _, step = part.partition("/")
        first, _, last = ("0-59" if span == "*" else span).partition("-")
        minutes.update(range(int(first), int(last or (59 if step else first)) + 1, int(step or 1)))
    ordered = sorted(minutes)
    return min(later - earlier for earlier, later in zip(ordered, [*ordered[1:], ordered[0] + 60], strict=True))
