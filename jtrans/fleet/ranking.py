"""Ranks what keeps pipelines from being complete."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

Cause = tuple[str, str]
"""A finding's code, and its subject or the empty text."""


class Rank(NamedTuple):
    cause: Cause
    frees: int
    """The pipelines that nothing else blocks."""
    frees_with_earlier: int
    """The pipelines that only this and those ranked before it block."""
    pipelines: tuple[str, ...]


def rank(causes: Mapping[str, Collection[Cause]]) -> list[Rank]:
    """`causes` has each pipeline's blockers. Of two that free as many, the one closer to freeing more goes first."""
    blocked: dict[Cause, list[str]] = {}
    for pipeline, own in causes.items():
        for cause in set(own):
            blocked.setdefault(cause, []).append(pipeline)
    sizes = {pipeline: len(set(own)) for pipeline, own in causes.items()}
    frees = {cause: sum(sizes[pipeline] == 1 for pipeline in pipelines) for cause, pipelines in blocked.items()}
    order = sorted(blocked, key=lambda cause: (-frees[cause], -sum(1 / sizes[p] for p in blocked[cause]), cause))
    left, freed, ranks = Counter(sizes), 0, []
    for cause in order:
        left.subtract(blocked[cause])
        freed += sum(left[pipeline] == 0 for pipeline in blocked[cause])
        ranks.append(Rank(cause, frees[cause], freed, tuple(blocked[cause])))
    return ranks
