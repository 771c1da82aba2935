"""The checkout as shell, for the places where a platform's own cannot stand."""

from __future__ import annotations

import re
from dataclasses import replace

from jtrans.ir.build import EMPTY
from jtrans.ir.expr import Expr
from jtrans.ir.steps import Block, Checkout, Run
from jtrans.ir.walk import walk
from jtrans.plan.names import known_text
from jtrans.shell.nodes import Command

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
    """The git subcommands that the author's scripts name."""
    texts = (known_text(statement.script) for statement in walk(block) if isinstance(statement, Run))
    return {verb for text in texts for verb in re.findall(r"\bgit\s+(?:-[cC]\s+\S+\s+)*([a-z-]+)", text)}
