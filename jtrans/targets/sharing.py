"""Writes once what several jobs have in common."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


def take_common(entries: list[dict[str, Any]], keys: Iterable[str] | None = None) -> dict[str, Any]:
    """Removes from the mappings the entries that all of them have, and gives those."""
    if not entries:
        return {}
    first = entries[0]
    names = [key for key in (first if keys is None else keys) if key in first]
    common = {key: first[key] for key in names if all(key in entry and entry[key] == first[key] for entry in entries)}
    for entry in entries:
        for key in common:
            del entry[key]
    return common
