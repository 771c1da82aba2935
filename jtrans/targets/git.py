"""The checkout as shell, for the places where a platform's own cannot stand."""

from __future__ import annotations

import re
from dataclasses import replace

from jtrans.ir.build import EMPTY
from jtrans.ir.expr import Expr, Secret
from jtrans.ir.machine import Variables
from jtrans.ir.steps import Block, Checkout, Run
from jtrans.ir.walk import has, walk
from jtrans.plan.model import Job
from jtrans.shell.nodes import Command
from jtrans.shell.summary import summaries, summary

_LOGIN = re.compile(r"https://[^/\s]+@|credential\.\S*helper|GIT_ASKPASS|\.extra[hH]eader")
_WITH_TOKEN = """TOKEN=$1 git -c credential.helper='!f() { echo username=x; echo "password=$TOKEN"; }; f' \\\n     """


def checkout_commands(step: Checkout, url: str, commit: str, token: Expr | None = None) -> Block:
    """`url` and `commit` are shell. A `token` is given to git for this one fetch."""
    git = _WITH_TOKEN if token else "git"
    definition = (
        "checkout_scm() {\n"
        f"  git init -q && git config remote.origin.url {url} &&\n"
        f"    {git} fetch -q --force --tags origin '+refs/heads/*:refs/remotes/origin/*' {commit} &&\n"
        f"    git checkout -qf {commit}\n"
        "}"
    )
    first = Command(
        ("checkout_scm ", token) if token else ("checkout_scm",),
        (("checkout_scm", definition),),
        scope=step.scope,
        span=step.span,
    )
    return (replace(first, comments=step.comments), *after_checkout(step, submodules=True))


def after_checkout(step: Checkout, submodules: bool) -> Block:
    """What a checkout's options ask for. Without `submodules`, the platform has done those, LFS and cleaning."""
    commands: list[tuple[str | Expr, ...]] = []
    if submodules:
        commands += [("git clean -ffdx",)] if step.clean else []
        recursive = " --recursive" * (step.submodules == "recursive")
        commands += [(f"git submodule update --init{recursive}",)] if step.submodules else []
        commands += [("git lfs pull",)] if step.lfs else []
    commands += [("git checkout -q -B ", step.local_branch)] if step.local_branch != EMPTY else []
    return tuple(Command(pieces, scope=step.scope, span=step.span) for pieces in commands)


def git_verbs(block: Block) -> set[str]:
    """The git subcommands that the scripts name."""
    return {verb for found in summaries(block) for verb in found.verbs("git")}


def verbs_for_token(job: Job) -> set[str]:
    """Those that rest on the checkout's token. Left in place, it would beat the credentials that a step brings."""
    signs_in = any(_signs_in(step, job.env + step.scope.env) for step in walk(job.body) if isinstance(step, Run))
    return set() if signs_in else git_verbs(job.body)


def _signs_in(step: Run, env: Variables) -> bool:
    script = summary(step).text
    if "git" not in script or not has((step.script, env), Secret):
        return False
    return any(name in ("GIT_ASKPASS", "GIT_CONFIG_PARAMETERS") for name, _ in env) or bool(_LOGIN.search(script))
