"""Converts the tasks on standard input with whichever jtrans is first on the path, and saves each result as JSON.

It calls only the documented library, so that it works with every commit.
"""

from __future__ import annotations

import json
import os
import sys
import traceback
from pathlib import Path
from typing import Any

import jtrans
from tools.overtime import Overtime, time_limit

HEADER_RECORD = "# jtrans:"


def save(path: str | Path, outcome: dict[str, Any]) -> None:
    """In one step, since several runs may share the cache."""
    draft = Path(f"{path}.{os.getpid()}")
    draft.write_text(json.dumps(outcome), encoding="utf-8")
    draft.replace(path)


def crash(message: str) -> dict[str, Any]:
    return {"status": "crashed", "findings": [["error", "crash", "", message, ""]], "files": {}}


def outcome_of(result: jtrans.Result) -> dict[str, Any]:
    """The header's record is left out, as its digests change with everything else."""
    files = {
        path: [line for line in text.split("\n") if not line.startswith(HEADER_RECORD)]
        for path, text in result.files.items()
    }
    files["(secrets)"] = [f"{use.name}: {use.part} of {use.credential}, file={use.as_file}" for use in result.secrets]
    findings = [[f.level, f.code, f"{f.file}:{f.line}:{f.column}", f.message, f.help] for f in result.findings]
    return {"status": result.status, "findings": findings, "files": files}


def record(path: str, root: str, libraries: dict[str, str], places: dict[Any, str], seconds: int) -> None:
    """`places` gives the file to write for each target."""
    try:
        with time_limit(seconds * len(places)):
            results = jtrans.convert_all(path, list(places), root=root, libraries=libraries)
            outcomes = {result.target: outcome_of(result) for result in results}
    except (Exception, Overtime) as error:
        outcomes = dict.fromkeys(places, crash("".join(traceback.format_exception_only(error)).strip()))
    for target, place in places.items():
        save(place, outcomes[target])


if __name__ == "__main__":
    for task in json.load(sys.stdin):
        record(**task)
