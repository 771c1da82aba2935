"""The results of converting a corpus with one commit, kept in a cache outside the repository."""

from __future__ import annotations

import hashlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from tools import record
from tools.corpus import Entry

PROJECT = Path(__file__).resolve().parent.parent
PRODUCT = ("jtrans", "grammars", "schemas")
STOPPED = (signal.SIGINT, signal.SIGTERM, signal.SIGKILL)
"""These come from outside, and say nothing of the file."""


def git(project: Path, *arguments: str, **variables: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=project, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"git {' '.join(arguments)}: {done.stderr.strip()}")
    return done.stdout.strip()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@cache
def state_of(folder: Path) -> str:
    """Changes when any file in the folder does."""
    files = []
    for parent, children, names in os.walk(folder):
        children[:] = sorted(set(children) - {".git"})
        for name in sorted(names):
            status = os.lstat(os.path.join(parent, name))
            files.append((parent, name, status.st_size, status.st_mtime_ns))
    return digest(files)


class Revision:
    """The product as it is in a commit, or without one in the working tree. Equal code shares its results."""

    def __init__(self, project: Path, commit: str | None, cache: Path) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            index = {"GIT_INDEX_FILE": f"{scratch}/index"}
            git(project, "read-tree", commit or "HEAD", **index)
            if not commit:
                git(project, "add", "--all", "--", *(name for name in PRODUCT if (project / name).exists()), **index)
            files = git(project, "ls-files", "--stage", "--", *PRODUCT, **index)
            self.folder = cache / digest(files, Path(record.__file__).read_bytes())
            if not self.folder.exists():
                names = [line.partition("\t")[2] for line in files.splitlines()]
                git(project, "checkout-index", f"--prefix={scratch}/copy/", "--", *names, **index)
                Path(scratch, "copy", "results").mkdir(parents=True)
                with suppress(OSError):  # Another run was quicker.
                    Path(scratch, "copy").rename(self.folder)

    def place(self, entry: Entry, target: str) -> Path:
        states = [state_of(folder) for folder in (entry.root, *entry.libraries.values())]
        return self.folder / "results" / f"{digest(entry.path, entry.root, entry.libraries, states)}.{target}.json"

    def outcome(self, entry: Entry, target: str) -> dict[str, Any]:
        return dict(json.loads(self.place(entry, target).read_text(encoding="utf-8")))

    def convert(self, entries: Sequence[Entry], targets: Sequence[str], workers: int, seconds: int) -> int:
        """Fills the cache. Returns the number of files that were not in it."""
        tasks = [
            {
                "path": os.path.abspath(entry.path),
                "root": os.path.abspath(entry.root),
                "libraries": {name: os.path.abspath(folder) for name, folder in entry.libraries.items()},
                "places": places,
                "seconds": seconds,
            }
            for entry in entries
            if (places := {t: str(place) for t in targets if not (place := self.place(entry, t)).exists()})
        ]
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(self._run, (tasks[first::workers] for first in range(workers))))
        return len(tasks)

    def _run(self, tasks: list[dict[str, Any]]) -> None:
        """A file that kills the process is recorded as a crash, and a new process takes the rest."""
        variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(self.folder), str(PROJECT)])}
        while tasks:
            command = [sys.executable, "-m", "tools.record"]
            status = subprocess.run(
                command, cwd=self.folder, env=variables, input=json.dumps(tasks).encode()
            ).returncode
            if status > 0 or -status in STOPPED:
                sys.exit(f"the conversion with {self.folder} did not finish")
            tasks = [task for task in tasks if not all(map(os.path.exists, task["places"].values()))]
            for place in tasks.pop(0)["places"].values() if tasks else ():
                record.save(place, record.crash("Its process died."))
