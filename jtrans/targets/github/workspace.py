"""A self-hosted runner keeps one folder for all of a repository's jobs, and only `actions/checkout` cleans it."""

from __future__ import annotations

from jtrans.ir.build import EMPTY, TRUE
from jtrans.ir.expr import Lit
from jtrans.ir.steps import Archive, Block, Checkout, Delete, Stash, Step, TestReport, Unstash
from jtrans.ir.walk import contains, walk
from jtrans.plan.effects import is_notice
from jtrans.plan.model import Job
from jtrans.shell.nodes import is_absolute
from jtrans.shell.scopes import PLAIN, common_scope
from jtrans.targets import rules
from jtrans.targets.dialect import Dialect
from jtrans.targets.git import git_verbs
from jtrans.targets.github.steps import Draft, is_own_step
from jtrans.targets.site import Placement


def wipe_first(job: Job, drafts: list[Draft], placement: Placement, dialect: Dialect) -> Block:
    """Has the first step empty the folder, if other jobs' files would matter. Gives what needs a step of its own."""
    takes_files = contains(job.statements, Checkout, Stash, Unstash, Archive, TestReport) or "init" in git_verbs(
        job.statements
    )
    if not placement.is_self_hosted or not takes_files:
        return ()
    steps = [step for step in walk(job.statements) if isinstance(step, Step) and not is_notice(step)]
    if all(isinstance(step.scope.folder, Lit) and is_absolute(step.scope.folder) for step in steps):
        return ()
    if isinstance(work := steps[0], Delete) and work.includes == work.excludes == work.scope.folder == EMPTY:
        return ()
    message = f"`{job.id}` first empties the runner's folder for this repository, where other jobs leave their files"
    advice = "keep what has to last outside it, in a `ws` or `customWorkspace` with an absolute path"
    dialect.report(rules.EMPTIED.at(job.span, message, advice, subject=job.id))
    wipe = (Delete(span=job.span),)
    first = next((draft for draft in drafts if contains(draft.body, Step)), None)
    if not first or placement.steps or first.guard != TRUE or first.members or any(map(is_own_step, first.body)):
        return wipe
    if common_scope(first.body) != PLAIN:
        return wipe
    first.body = wipe + first.body
    return ()
