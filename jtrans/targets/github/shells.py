"""The default shell of Windows jobs, where GitHub's own is PowerShell."""

from __future__ import annotations

from typing import Any

from jtrans.targets.layout import InlineMap, unmarked

_BASH = "bash -e {0}"


def choose_default_shells(entries: list[dict[str, Any]]) -> bool:
    """Whichever of cmd and Bash has more steps. It is the same for all jobs, so that they can share steps.

    Says whether any step needs Bash.
    """
    runs = [[step for step in map(unmarked, entry["steps"]) if "run" in step] for entry in entries]
    shells = [step.setdefault("shell", _BASH) for steps in runs for step in steps]
    usual = "cmd" if shells.count("cmd") > shells.count(_BASH) else _BASH
    for entry, steps in zip(entries, runs, strict=True):
        following = [step for step in steps if step["shell"] == usual]
        if len(following) > (usual == "cmd"):
            entry["defaults"] = {"run": InlineMap(shell=usual)}
            for step in following:
                del step["shell"]
    return _BASH in shells
