"""Reads files for the evaluator, never outside the folder that they are asked from."""

from __future__ import annotations

import os
import posixpath
from pathlib import Path

from jtrans import digests
from jtrans.ir.pipeline import InputFile
from jtrans.jenkins.evaluator.limits import MAX_FILE_BYTES


class Folder:
    """The repository's root or a library's checkout. `prefix` starts the names of its files in spans."""

    def __init__(self, path: Path, prefix: str, inputs: dict[str, InputFile]) -> None:
        self.path, self.prefix, self.inputs = os.path.realpath(path), prefix, inputs
        self._listings: dict[str, frozenset[str]] = {}

    def name(self, relative: str) -> str:
        return self.prefix + posixpath.normpath(relative)

    def _confined(self, relative: str) -> str | None:
        if "\0" in relative or posixpath.isabs(relative) or posixpath.normpath(relative).split("/")[0] == "..":
            return None
        try:
            real = os.path.realpath(os.path.join(self.path, posixpath.normpath(relative)))
        except (OSError, ValueError):
            return None
        return real if Path(real).is_relative_to(self.path) else None

    def listing(self, relative: str) -> frozenset[str]:
        """Names are matched against this, so that case counts on every file system."""
        if relative not in self._listings:
            real = self._confined(relative)
            try:
                self._listings[relative] = frozenset(os.listdir(real) if real else ())
            except OSError:
                self._listings[relative] = frozenset()
        return self._listings[relative]

    def has(self, relative: str) -> bool:
        folder, name = posixpath.split(relative)
        return name in self.listing(folder)

    def read(self, relative: str) -> bytes | None:
        if (real := self._confined(relative)) is None:
            return None
        data = None
        try:
            if os.path.isfile(real) and os.path.getsize(real) <= MAX_FILE_BYTES:
                data = Path(real).read_bytes()
        except OSError:
            data = None
        name = self.name(relative)
        self.inputs[name] = InputFile(name, "" if data is None else digests.of_bytes(data))
        return data
