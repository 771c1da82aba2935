"""`PATH` on Windows, where Git Bash and the platform each have their own form of it."""

from __future__ import annotations

import re
from dataclasses import replace

from jtrans.ir.build import concat, parts_of
from jtrans.ir.expr import Env, Expr, Lit, Op, Var
from jtrans.ir.labels import known_text
from jtrans.ir.steps import Statement, Step
from jtrans.ir.walk import find, has, rewrite, updated
from jtrans.plan.model import Job
from jtrans.plan.planning import Planning

_PATH = Env("PATH")


def with_windows_paths(job: Job, planning: Planning) -> Job:
    """Windows ignores the case of `Path`. The machine's folders stay at its end, since Bash starts cmd through them."""
    if job.system != "windows":
        return job

    def entry(name: str, value: Expr) -> tuple[str, Expr]:
        if name.upper() != "PATH":
            return name, value
        return "PATH", value if _PATH in find(value, Env) else concat(value, ";", _PATH)

    def change(statement: Statement) -> Statement:
        if not isinstance(statement, Step):
            return statement
        env = tuple(entry(name, value) for name, value in statement.scope.env)
        return updated(statement, scope=replace(statement.scope, env=env))

    return replace(job, body=rewrite(job.body, change))


def prepended_folders(value: Expr) -> Expr | None:
    """What a `PATH` puts before the machine's own, if that is all it does and Windows can read it as it stands."""
    match parts_of(value):
        case (*first, Lit(text), Env("PATH")) if text.endswith((";", ":")):
            folders = concat(*first, text[:-1])
            in_bash_form = has(folders, Op, Var) or ":" in re.sub(r"(^|;)[A-Za-z]:", "", known_text(folders))
            return None if in_bash_form or _PATH in find(folders, Env) else folders
    return None
