"""Which repository each file in a separate output folder came from.

A header cannot say, because it is the same wherever the repository lies. So the folder has a list of its own.
"""

import json
from collections.abc import Iterable
from pathlib import Path

from jtrans.project import paths
from jtrans.project.header import Generated

LIST_NAME = ".jtrans-origins"


class Origins:
    def __init__(self, folder: Path, root: Path | None) -> None:
        self._folder = folder
        self._here = "" if root is None or folder.is_relative_to(root) else paths.relative(root, folder)
        """Empty where the folder is the repository's own, and needs no list."""
        try:
            self._roots: dict[str, str] = dict(json.loads((folder / LIST_NAME).read_bytes())) if self._here else {}
        except (OSError, ValueError, TypeError):
            self._roots = {}

    def are_ours(self, file: Generated) -> bool:
        return self._roots.get(file.path, "") == self._here

    def other(self, file: Generated) -> str:
        """The root of the other repository that a file is known to come from."""
        unlisted = "." if self._here and (self._folder / file.stamp.source).is_file() else self._here
        root = self._roots.get(file.path, unlisted)
        return "" if root == self._here else str((self._folder / str(root)).resolve())

    def changes(self, names: Iterable[str]) -> dict[str, str]:
        """The new list, if it lacks any of these files."""
        roots = self._roots | dict.fromkeys(names, self._here)
        if not self._here or roots == self._roots:
            return {}
        return {LIST_NAME: json.dumps(roots, indent=2, sort_keys=True) + "\n"}
