"""A step for each cell: Buildkite's matrix where it can hold them, else a group of steps that share an anchor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from jtrans.plan.model import JobMatrix
from jtrans.targets.buildkite.facts import escape
from jtrans.targets.layout import MERGE, Inline, InlineMap, Noted, Shared
from jtrans.targets.sharing import axis_key

_MOST_AXES, _MOST_VALUES, _MOST_JOBS, _MOST_ADJUSTMENTS, _LONGEST_VALUE = 6, 20, 50, 12, 128
_OF_GROUP = ("key", "depends_on", "allow_dependency_failure", "if")


def placeholder(axis: str) -> str:
    return f"{{{{matrix.{axis_key(axis)}}}}}"


def map_texts(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, Noted | Shared):
        return replace(data, value=map_texts(data.value, change))
    if isinstance(data, dict):
        return type(data)({key: map_texts(value, change) for key, value in data.items()})
    if isinstance(data, list):
        return type(data)(map_texts(item, change) for item in data)
    return change(data) if isinstance(data, str) else data


def with_cells(step: dict[str, Any], matrix: JobMatrix, axes: list[str], title: str) -> dict[str, Any]:
    cells = [tuple(map(escape, cell)) for cell in matrix.cells]
    variables, axes = axes, list(map(axis_key, axes))
    columns = [list(dict.fromkeys(column)) for column in zip(*cells, strict=True)]
    fits = len(axes) <= _MOST_AXES and all(len(value) <= _LONGEST_VALUE for cell in cells for value in cell)
    fits = (
        fits
        and all(len(column) <= _MOST_VALUES for column in columns)
        and "{{" not in str(step.get("concurrency_group"))
    )
    if fits and prod(map(len, columns)) <= min(_MOST_JOBS, len(cells) + min(_MOST_ADJUSTMENTS, len(cells) // 2)):
        skipped = [cell for cell in product(*columns) if cell not in cells]
        changes = [InlineMap({"with": InlineMap(zip(axes, cell, strict=True)), "skip": True}) for cell in skipped]
        setup = {"setup": dict(zip(axes, map(Inline, columns), strict=True))}
        return step | {"matrix": setup | ({"adjustments": changes} if changes else {})}
    if fits and len(cells) <= 1 + _MOST_ADJUSTMENTS:
        # Values that belong together: the first cell is the whole set-up, and each adjustment adds another.
        first = InlineMap({axis: Inline([value]) for axis, value in zip(axes, cells[0], strict=True)})
        added = [{"with": InlineMap(zip(axes, cell, strict=True))} for cell in cells[1:]]
        return step | {"matrix": {"setup": first, "adjustments": added}}
    group = {"group": title} | {key: step[key] for key in _OF_GROUP if key in step}
    own = {key: value for key, value in step.items() if key not in _OF_GROUP}
    filled = [_filled(own, variables, cell) for cell in cells]
    shared = Shared({key: value for key, value in own.items() if all(one[key] == value for one in filled)}, step["key"])
    return group | {
        "steps": [{k: v for k, v in one.items() if k not in shared.value} | {MERGE: shared} for one in filled]
    }


def _filled(step: dict[str, Any], axes: list[str], cell: tuple[str, ...]) -> dict[str, Any]:
    def fill(text: str) -> str:
        for axis, value in zip(axes, cell, strict=True):
            text = text.replace(placeholder(axis), value)
        return text

    filled: dict[str, Any] = map_texts(step, fill)
    env = filled.get("env", {})
    return filled | {"env": InlineMap(env)} if 0 < len(str(env)) < 90 else filled
