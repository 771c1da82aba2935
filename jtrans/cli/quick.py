"""`jtrans check` when nothing has changed: digests are compared, and no parser or command-line library is loaded."""

import os

from jtrans.project import paths
from jtrans.project.unchanged import unchanged_pipelines

_OPTIONS = ("--root", "--to", "--library")


def check_quickly(arguments: list[str]) -> bool:
    """True if everything is in sync, which is then said. In any doubt, the full check decides."""
    values: dict[str, list[str]] = {name: [] for name in ("", *_OPTIONS)}
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=") if argument.startswith("-") else ("", "=", argument)
        if name not in values:
            return False
        values[name].append(value if equals else next(remaining, ""))
    libraries = dict(pair.partition("=")[::2] for pair in values["--library"])
    roots = {os.path.realpath(root) for root in values["--root"]} or set(map(_root_of, values[""]))
    if len(roots) > 1 or not all(map(os.path.isdir, [*values["--root"], *libraries.values()])):
        return False
    root = roots.pop() if roots else paths.default_root()
    sources = [paths.source_name(path, root) or "" for path in values[""]]
    if count := unchanged_pipelines(root, sources, values["--to"], libraries):
        print(in_sync(count))
    return count > 0


def in_sync(count: int) -> str:
    return f"{count} pipelines are in sync" if count != 1 else "1 pipeline is in sync"


def _root_of(path: str) -> str:
    folder = os.path.realpath(os.path.dirname(os.path.abspath(path)))
    return paths.enclosing_work_tree(folder) or folder
