"""Writes a result's files, and keeps what is not jtrans's to overwrite."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from jtrans.errors import JtransError, OutputError
from jtrans.findings import Finding
from jtrans.project import atomic, header, paths, rules
from jtrans.project.result import Result
from jtrans.project.stamps import content_digest
from jtrans.span import Span

Action = Literal["written", "unchanged", "removed"]


class Written(NamedTuple):
    result: Result
    """With the notes that writing gave."""
    actions: dict[str, Action]


def write_result(result: Result, *, force: bool = False) -> Written:
    if result.status == "failed":
        return Written(result, {})
    if (folder := result.out_dir) is None:
        message = "this result belongs to no folder"
        raise OutputError(rules.WRITE_FAILED.at(Span.point(result.source), message, "convert with `root=`"))
    earlier = {name: header.read(folder, name) for name in (*result.files, *result.left_over)}
    if not force and (released := next((f for f in earlier.values() if f and f.stamp.handed_over), None)):
        message = f"{released.path} was handed over and is maintained by hand, so it was not written"
        note = rules.HANDED_OVER.at(Span.point(result.source), message, "pass --force to generate it again")
        return Written(replace(result, findings=(*result.findings, note)), {})
    changes: dict[str, str | None] = {}
    notes: list[Finding] = []
    for name, text in result.files.items():
        existing = _existing_text(location(folder, name))
        new = text if force or existing in (None, text) else _update(result, name, existing or "", earlier[name])
        if new != existing:
            changes[name] = new
    for name in result.left_over:
        if (file := earlier[name]) and (force or not (is_edited(file) or _has_new_comments(file))):
            changes[name] = None
        elif file:
            message = f"{name} is no longer part of the pipeline, and was kept because it was edited"
            notes.append(rules.LEFT_OVER.at(Span.point(name), message, "delete it, or pass --force"))
    commit(folder, changes)
    actions: dict[str, Action] = dict.fromkeys(result.files, "unchanged")
    actions |= {name: "removed" if text is None else "written" for name, text in changes.items()}
    return Written(replace(result, findings=(*result.findings, *notes)), actions)


def commit(folder: Path, changes: Mapping[str, str | None]) -> None:
    try:
        atomic.replace_all({location(folder, name): text for name, text in changes.items()})
    except OSError as error:
        message = f"cannot write {', '.join(changes)}: {(error.strerror or str(error)).lower()}; nothing was changed"
        raise OutputError(rules.WRITE_FAILED.at(Span.point(next(iter(changes))), message)) from None


def location(folder: Path, name: str) -> Path:
    """Where a file is written. A link at that very place is replaced, never followed."""
    parent, base = os.path.split(name)
    real = paths.inside(folder, parent)
    if real is None or base in ("", ".", "..") or ".git" in Path(paths.relative(real, folder.resolve())).parts:
        message = f"{name} leads outside the output folder, so it was not written"
        raise OutputError(rules.WRITE_FAILED.at(Span.point(name), message, "look for a symbolic link on its path"))
    return Path(real, base)


def _existing_text(path: Path) -> str | None:
    try:
        if path.is_symlink() or not path.is_file():
            return "" if os.path.lexists(path) else None
        return path.read_bytes().decode("utf-8", "replace")
    except OSError:
        return ""


def _update(result: Result, name: str, existing: str, file: header.Generated | None) -> str:
    """The text that takes the place of an existing file's. Raises if somebody's work would be lost."""
    text = result.files[name]
    if file is None or not existing:
        reason = "was not written by jtrans"
        help = f"pass --force to replace it, or set another path in jtrans.yml: `output: {{{result.target}: PATH}}`"
    elif file.stamp.source != result.source and result.root and (result.root / file.stamp.source).is_file():
        reason, help = f"was generated from {file.stamp.source}", "set another `output` in jtrans.yml"
    elif file.untouched:
        return text
    elif (new := header.parse(name, text)) and new.stamp.content == content_of(file):
        return header.with_header_of(existing, text)
    elif is_edited(file):
        reason = "was edited after jtrans wrote it"
        help = f"move the edit to `overrides` in jtrans.yml and pass --force, or run `jtrans hand-over {name}`"
    elif _has_new_comments(file):
        reason, help = "has comments that were edited", "move them to the Jenkinsfile and pass --force"
    else:
        return text
    raise OutputError(rules.FILE_KEPT.at(Span.point(name), f"{name} {reason}, so it was kept", help))


def _has_new_comments(file: header.Generated) -> bool:
    return header.comments_digest(file.body) != file.stamp.comments


def content_of(file: header.Generated) -> str:
    """The digest of what a platform reads in the file; empty if that is not YAML."""
    if file.untouched:
        return file.stamp.content
    from jtrans.config.yamlfile import parse_yaml

    try:
        return content_digest(parse_yaml(file.body, file.path, generated=True).data)
    except JtransError:
        return ""


def is_edited(file: header.Generated) -> bool:
    return content_of(file) != file.stamp.content
