"""Which folders a job can rely on. `dir` makes its folder, and `working-directory` does not."""

from __future__ import annotations

import os.path
import posixpath
import re
from functools import cached_property
from pathlib import Path

from jtrans.ir.expr import Expr, Lit
from jtrans.ir.steps import Checkout, Delete, Run
from jtrans.ir.walk import contains, walk
from jtrans.plan.model import Job
from jtrans.plan.names import known_text


class Folders:
    def __init__(self, job: Job, root: Path | None) -> None:
        self._body, self._root = job.body, root

    def exists(self, folder: Expr) -> bool:
        if not self._root or not isinstance(folder, Lit) or not self._keeps_checkout:
            return False
        path = posixpath.normpath(folder.text)
        if path.startswith(("/", "..")) or path in self._removed or "*" in self._removed:
            return False
        return os.path.isdir(self._root / path)

    @cached_property
    def _keeps_checkout(self) -> bool:
        return bool(self._body) and isinstance(self._body[0], Checkout) and not contains(self._body, Delete)

    @cached_property
    def _removed(self) -> str:
        """The rest of each line that removes or moves something."""
        scripts = (known_text(step.script) for step in walk(self._body) if isinstance(step, Run))
        return "\n".join(rest for script in scripts for rest in re.findall(r"\b(?:rm|mv)\b(.*)", script))
