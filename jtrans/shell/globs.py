"""Ant's file patterns."""

from __future__ import annotations

import re


def split_patterns(patterns: str) -> list[str]:
    """Each pattern of a list, with forward slashes and with `**` for a final slash."""
    found = (pattern.strip().replace("\\", "/").removeprefix("./") for pattern in re.split(r"[,\n]", patterns))
    return list(dict.fromkeys(pattern + "**" * pattern.endswith("/") for pattern in found if pattern))


def platform_globs(patterns: str) -> list[str]:
    """Ant patterns as ordinary globs. Not all platforms take a final `**` to reach the files in subfolders."""
    return [_glob(pattern) for pattern in split_patterns(patterns)]


def _glob(pattern: str) -> str:
    segments = [part if part == "**" else re.sub(r"\*+", "*", part) for part in pattern.split("/")]
    return re.sub(r"[\[{]", r"[\g<0>]", "/".join(segments + ["*"] * (segments[-1] == "**")))
