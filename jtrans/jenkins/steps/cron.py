"""Jenkins' cron syntax, as POSIX cron."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from jtrans.ir.pipeline import Schedule
from jtrans.span import Span


class CronError(ValueError):
    """A line that Jenkins would refuse."""


class _Field(NamedTuple):
    name: str
    low: int
    high: int
    hashed_high: int


_FIELDS = (
    _Field("minute", 0, 59, 59),
    _Field("hour", 0, 23, 23),
    _Field("day", 1, 31, 28),
    _Field("month", 1, 12, 12),
    _Field("weekday", 0, 7, 6),
)
_ALIASES = {
    "@yearly": "H H H H *",
    "@annually": "H H H H *",
    "@monthly": "H H H * *",
    "@weekly": "H H * * H",
    "@daily": "H H * * *",
    "@midnight": "H H(0-2) * * *",
    "@hourly": "H * * * *",
}
_TERM = re.compile(r"(?:(\*)|(H)(?:\((\d{1,4})-(\d{1,4})\))?|(\d{1,4})(?:-(\d{1,4}))?)(?:/(\d{1,4}))?")


def schedules(spec: str, seed: str, span: Span, timezone: str = "", branch: str = "") -> list[Schedule]:
    """One schedule for each line. `seed` decides what `H` is, and `%NAME=value;...` after a line gives parameters."""
    found = []
    for line in map(str.strip, spec.splitlines()):
        if line.startswith("TZ="):
            timezone = line[3:].strip()
        elif line and not line.startswith("#"):
            times, _, settings = map(str.strip, line.partition("%"))
            pairs = (setting.partition("=") for setting in settings.split(";") if setting.strip())
            parameters = tuple((name.strip(), value.strip()) for name, _, value in pairs)
            cron, weekdays = _line(_ALIASES.get(times, times), seed)
            found.append(Schedule(cron, span, timezone, branch, parameters, weekdays))
    return found


def _line(line: str, seed: str) -> tuple[str, tuple[int, ...]]:
    words = line.split()
    if len(words) != len(_FIELDS):
        raise CronError(f"`{line}` has {len(words)} fields, not 5")
    digest = hashlib.sha256(seed.encode(errors="replace")).digest()
    texts, values = [], []
    for index, (word, field) in enumerate(zip(words, _FIELDS, strict=True)):
        pick = int.from_bytes(digest[4 * index : 4 * index + 4])
        terms = [_term(term, field, pick) for term in word.split(",")]
        texts.append(",".join(text for text, _ in terms))
        values.append({value for _, matched in terms for value in matched})
    weekdays = tuple(sorted({day % 7 for day in values[4]}))
    if len(weekdays) == 7:
        texts[4] = "*"
    elif len(values[2]) < 31:
        return " ".join([*texts[:4], "*"]), weekdays
    else:
        texts[2] = "*"
        if 7 in values[4]:  # POSIX has only 0 for Sunday.
            texts[4] = ",".join(map(str, weekdays))
    return " ".join(texts), ()


def _term(term: str, field: _Field, pick: int) -> tuple[str, range]:
    match = _TERM.fullmatch(term)
    if not match:
        raise CronError(f"`{term}` is not a valid {field.name}")
    star, hashed, hashed_low, hashed_high, first, last, stride = match.groups()
    low = int(hashed_low or first or field.low)
    high = int(hashed_high or last or first or (field.hashed_high if hashed else field.high))
    step = int(stride or 1)
    if not field.low <= low <= high <= field.high or step < 1 or (hashed and step > high - low + 1):
        raise CronError(f"`{term}` is out of range for the {field.name} ({field.low} to {field.high})")
    if hashed and step == 1:
        low = high = low + pick % (high - low + 1)
    elif hashed:
        low += pick % step
    matched = range(low, high + 1, step)
    if len(matched) == 1:
        return str(low), matched
    return ("*" if star else f"{low}-{high}") + (f"/{step}" if step > 1 else ""), matched
