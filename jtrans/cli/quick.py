"""Runs the plain forms of `check` and `convert` without typer, whose start-up costs as much as a translation.

Help, completion, a mistake and anything unusual are left to typer, so that only it reports on usage.
"""

import os

from jtrans.project import paths

_CONVERT_OPTIONS = ("--to", "--root", "--out-dir", "--config", "--jobs", "--library", "--report")
_CONVERT_FLAGS = ("--stdout", "--strict", "--force", "--quiet", "--trial")


def _read(arguments: list[str], options: tuple[str, ...], flags: tuple[str, ...] = ()) -> dict[str, list[str]] | None:
    """The values of each option, with the paths under the empty name."""
    values: dict[str, list[str]] = {name: [] for name in ("", *options, *flags)}
    remaining = iter(arguments)
    for argument in remaining:
        name, equals, value = argument.partition("=") if argument.startswith("-") else ("", "=", argument)
        value = value if equals else name if name in flags else next(remaining, "")
        if name not in values or not value or (equals and name in flags):
            return None
        values[name].append(value)
    pairs = [pair.partition("=") for pair in values["--library"]]
    return values if all(name and os.path.isdir(folder) for name, _, folder in pairs) else None


def convert_quickly(arguments: list[str]) -> int | None:
    """The exit status; None if the arguments are not plain."""
    values = _read(arguments, _CONVERT_OPTIONS, _CONVERT_FLAGS)
    if values is None:
        return None
    from pathlib import Path

    from jtrans.cli.converting import run_conversion
    from jtrans.config.model import TARGETS
    from jtrans.project.batch import JOBS_MODES, Request

    targets = [target for name in values["--to"] for target in TARGETS if target == name]
    modes = [mode for name in values["--jobs"] for mode in JOBS_MODES if mode == name]
    if len(targets) < len(values["--to"]) or len(modes) < len(values["--jobs"]):
        return None
    root, config, out_dir, report = (
        Path(values[name][-1]) if values[name] else None for name in ("--root", "--config", "--out-dir", "--report")
    )
    libraries = dict(pair.partition("=")[::2] for pair in values["--library"])
    flags = {name.removeprefix("--"): bool(values[name]) for name in _CONVERT_FLAGS}
    request = Request(
        targets, root, config, libraries, out_dir, modes[-1] if modes else None, flags.pop("trial") or None
    )
    return run_conversion(values[""], request, report, **flags)


def check_quickly(arguments: list[str]) -> bool:
    """True if no digest has changed, which is then said. In any doubt, the full check decides."""
    from jtrans.project.unchanged import unchanged_pipelines

    values = _read(arguments, ("--root", "--to", "--library"))
    if values is None:
        return False
    libraries = dict(pair.partition("=")[::2] for pair in values["--library"])
    roots = {os.path.realpath(root) for root in values["--root"]} or set(map(_root_of, values[""]))
    if len(roots) > 1 or not all(map(os.path.isdir, values["--root"])):
        return False
    root = roots.pop() if roots else paths.default_root()
    sources = [paths.source_name(path, root) or "" for path in values[""]]
    if count := unchanged_pipelines(root, sources, values["--to"], libraries):
        print(in_sync(count))
    return count > 0


def in_sync(count: int) -> str:
    if not count:
        return "There is no generated pipeline to check"
    return f"{count} pipelines are in sync" if count != 1 else "1 pipeline is in sync"


def _root_of(path: str) -> str:
    folder = os.path.realpath(os.path.dirname(os.path.abspath(path)))
    return paths.enclosing_work_tree(folder) or folder
