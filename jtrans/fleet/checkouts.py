"""Finds the Jenkinsfiles of many checkouts, and the root of each."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from jtrans.errors import InputError
from jtrans.project import paths, rules, sources
from jtrans.project.discover import find_jenkinsfiles
from jtrans.project.repository import AnyPath
from jtrans.span import Span

_TOP_LEVEL_NAMES = (
    ".github", ".gitignore", ".gitattributes", ".gitmodules", "LICENSE", "LICENSE.md", "LICENSE.txt",
    "CMakeLists.txt", "Cargo.toml", "build.gradle", "go.mod", "package.json", "pom.xml", "pyproject.toml", "setup.py",
)  # fmt: skip
_PIPELINE_FOLDERS = frozenset({"ci", "cd", "jenkins", "jobs", "pipelines"})


class Located(NamedTuple):
    repository: str
    """The root's path from the folder that holds all the roots."""
    source: str
    root: Path
    path: Path

    @property
    def name(self) -> str:
        return f"{self.repository}/{self.source}"


def locate(given: Iterable[AnyPath], root: AnyPath | None = None) -> list[Located]:
    folders = [Path(path) for path in given]
    roots: dict[Path, Path] = {}
    for folder in folders:
        if not folder.exists():
            raise _nothing(folder, f"`{folder}` does not exist", "give a checkout, or a folder of checkouts")
        top = (folder if folder.is_dir() else folder.parent).resolve()
        files = find_jenkinsfiles(top) if folder.is_dir() else [top / folder.name]
        is_checkout = _is_checkout(top, files)
        for file in files:
            roots.setdefault(file, _root(file, top, is_checkout) if root is None else Path(root).resolve())
    if not roots:
        help = "give a file's own path if it has an unusual name"
        raise _nothing(Path(*folders[:1]), f"there is no Jenkinsfile in `{', '.join(map(str, folders))}`", help)
    common = os.path.commonpath([home.parent for home in roots.values()])
    return sorted(
        Located(paths.relative(home, common), sources.name_of(file, home), home, file) for file, home in roots.items()
    )


def _is_checkout(folder: Path, files: list[Path]) -> bool:
    """As opposed to a folder of checkouts."""
    children = {file.relative_to(folder).parts[0].lstrip(".") for file in files}
    return children <= _PIPELINE_FOLDERS or any(file.parent == folder for file in files)


def _root(file: Path, top: Path, top_is_checkout: bool) -> Path:
    """The git work tree; for an export, the nearest folder with settings, else the outermost that looks like one."""
    if tree := paths.enclosing_work_tree(str(file.parent)):
        return Path(tree)
    folders = [folder for folder in file.parents if folder.is_relative_to(top)]
    configured = [folder for folder in folders if os.path.lexists(paths.settings_file(folder))]
    if configured or top_is_checkout:
        return configured[0] if configured else top
    marked = [folder for folder in folders if any(os.path.lexists(folder / name) for name in _TOP_LEVEL_NAMES)]
    return marked[-1] if marked else folders[-2]


def _nothing(folder: Path, message: str, help: str) -> InputError:
    return InputError(rules.UNREADABLE_FILE.at(Span.point(folder.name or "."), message, help))
