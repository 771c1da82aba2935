"""Which folders a job can rely on. `dir` makes its folder, and `working-directory` does not."""

from __future__ import annotations

import os.path
import posixpath
import re
from functools import cached_property
from pathlib import Path

from jtrans.ir.expr import Expr, Lit
from jtrans.ir.steps import Delete, Run
from jtrans.ir.walk import contains, walk
from jtrans.plan.model import Job
from jtrans.plan.reach import reach_of
from jtrans.plan.repository import CommittedFiles
from jtrans.shell.programs import deletes


class Folders:
    def __init__(self, job: Job, root: Path | None) -> None:
        self._job, self._root, self._repository = job, root, CommittedFiles(root)
        self._known: dict[Expr, bool] = {}

    def exists(self, folder: Expr) -> bool:
        if not self._root or not isinstance(folder, Lit) or not self._keeps_checkout:
            return False
        path = posixpath.normpath(folder.text)
        if path.startswith(("/", "..")) or not os.path.isdir(self._root / path):
            return False
        if folder not in self._known:
            runs = [step for step in walk(self._job.body) if isinstance(step, Run)]
            last = max((at for at, step in enumerate(runs) if step.scope.folder == folder), default=len(runs))
            self._known[folder] = not any(self._may_remove(step, path.partition("/")[0]) for step in runs[:last])
        return self._known[folder]

    @cached_property
    def _keeps_checkout(self) -> bool:
        return bool(self._job.checkout) and not contains(self._job.body, Delete)

    def _may_remove(self, step: Run, name: str) -> bool:
        """A build tool is trusted to leave the committed folders alone."""
        reach = reach_of(step, self._repository)
        deleting = (command for found in reach.summaries for command in found.commands if deletes(command))
        return bool(reach.unread) or any(
            name in c.line or re.search(r"[*$\0]|\Agit (checkout|switch)", c.line) for c in deleting
        )
