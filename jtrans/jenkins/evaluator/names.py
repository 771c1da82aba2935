"""Names for run-time variables. Each is assigned in one place, so every value that mentions it stays valid."""

from __future__ import annotations

import re

from jtrans.jenkins.evaluator.store import Record, Store, Table


class VariableNames(Record):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.wanted = ""
        """The author's variable that is being assigned."""
        self._taken: Table[str, None] = Table(store)
        self._counts: Table[str, int] = Table(store)

    def fresh(self, hint: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", hint).strip("_")[:40] or "value"
        stem = f"value_{stem}" if stem[0].isdigit() else stem
        # PowerShell and Windows ignore case.
        name, key = stem, stem.lower()
        while name.lower() in self._taken:
            number = self._counts[key] = self._counts.get(key, 1) + 1
            name = f"{stem}_{number}"
        self._taken.add(name.lower())
        return name

    def variable(self, hint: str) -> str:
        """For a step's result. It is named after the author's variable, if there is one."""
        name, self.wanted = self.wanted or hint, ""
        return self.fresh(name)
