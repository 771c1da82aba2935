"""A self-hosted runner keeps one folder for all of a repository's jobs, and only `actions/checkout` cleans it."""

from __future__ import annotations

from jtrans.ir.build import EMPTY, TRUE
from jtrans.ir.steps import Archive, Block, Checkout, Delete, Stash, Step, TestReport, Unstash
from jtrans.ir.walk import contains, walk
from jtrans.plan.effects import is_notice
from jtrans.plan.model import Job
from jtrans.shell.scopes import PLAIN, common_scope
from jtrans.targets.git import git_verbs
from jtrans.targets.github.steps import Draft, is_own_step
from jtrans.targets.site import Placement


def wipe_first(job: Job, drafts: list[Draft], placement: Placement) -> Block:
    """Has the first step empty the folder, if other jobs' files would matter. Gives what needs a step of its own."""
    takes_files = contains(job.statements, Checkout, Stash, Unstash, Archive, TestReport) or "init" in git_verbs(
        job.statements
    )
    if not placement.is_self_hosted or not takes_files:
        return ()
    work = next((step for step in walk(job.statements) if isinstance(step, Step) and not is_notice(step)), None)
    if isinstance(work, Delete) and (work.includes, work.excludes, work.scope.folder) == (EMPTY, EMPTY, EMPTY):
        return ()
    wipe = (Delete(span=job.span),)
    first = next((draft for draft in drafts if contains(draft.body, Step)), None)
    if not first or placement.steps or first.guard != TRUE or first.members or any(map(is_own_step, first.body)):
        return wipe
    if common_scope(first.body) != PLAIN:
        return wipe
    first.body = wipe + first.body
    return ()
