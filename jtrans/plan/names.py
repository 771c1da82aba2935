"""Names for jobs, files and variables that are valid everywhere and never collide."""

from __future__ import annotations

from collections.abc import Iterable


class Names:
    """Hands out each name once, whatever its case."""

    def __init__(self, taken: Iterable[str] = (), separator: str = "-") -> None:
        self._taken = {name.lower() for name in taken}
        self._separator = separator
        self._counts: dict[str, int] = {}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._taken

    def copy(self) -> Names:
        return Names(self._taken, self._separator)

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self:
            self._counts[wanted] = self._counts.get(wanted, 1) + 1
            name = f"{wanted}{self._separator}{self._counts[wanted]}"
        self._taken.add(name.lower())
        return name
