"""Lists the Jenkinsfiles of a folder or of an index, for the measuring tools."""

from __future__ import annotations

import csv
import os
from dataclasses import dataclass, field
from pathlib import Path

from jtrans.fleet.checkouts import locate


@dataclass(frozen=True)
class Entry:
    name: str
    path: Path
    root: Path
    libraries: dict[str, Path] = field(default_factory=dict)
    expect: str = "accept"
    needs_library: bool = False


def entries(path: Path) -> list[Entry]:
    """An index is a TSV with the columns root, jenkinsfile, libraries (`NAME=DIR,...`), expect and, if known, needs."""
    if path.suffix != ".tsv":
        return [Entry(file.name, file.path, file.root) for file in locate([path])]
    folder = path.resolve().parent
    with path.open(encoding="utf-8", newline="") as index:
        return [_entry(row, folder) for row in csv.DictReader(index, delimiter="\t")]


def _entry(row: dict[str, str], folder: Path) -> Entry:
    path, root = folder / row["jenkinsfile"], (folder / row["root"]).resolve()
    pairs = (pair.partition("=") for pair in (row.get("libraries") or "").split(",") if pair)
    libraries = {name: folder / checkout for name, _, checkout in pairs}
    name = os.path.relpath(path, folder if path.is_relative_to(folder) else root.parent)
    needs_library = bool(libraries) or row.get("needs") == "library"
    return Entry(name, path, root, libraries, row.get("expect") or "accept", needs_library)
