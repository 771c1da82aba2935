"""The steps and variables of one GitHub job."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from jtrans.ir.build import EMPTY, TRUE, all_of, concat, negate, parts_of, terms_of
from jtrans.ir.expr import Context, Env, Expr, Lit, Op, Var
from jtrans.ir.machine import Variables
from jtrans.ir.steps import Assign, Block, Checkout, ReadFile, Run, Statement
from jtrans.ir.walk import find, map_values, read, rewrite, walk, writes, written
from jtrans.plan.machines import system_of_job
from jtrans.plan.model import Job
from jtrans.plan.names import Names, environment_names, known_text
from jtrans.shell.facts import Shape
from jtrans.shell.nodes import command
from jtrans.span import Span
from jtrans.targets import rules
from jtrans.targets.backend import TEMP, after_writes
from jtrans.targets.git import after_checkout
from jtrans.targets.github.actions import Actions
from jtrans.targets.github.context import Reader
from jtrans.targets.github.expressions import escape
from jtrans.targets.github.helpers import ShellStep
from jtrans.targets.github.long_scripts import LONGEST_RUN, can_be_variable
from jtrans.targets.github.run_step import RunStep
from jtrans.targets.github.steps import FAILING, Draft, Path, Steps
from jtrans.targets.layout import Noted, Shared, unmarked
from jtrans.targets.site import Placement

if TYPE_CHECKING:
    from jtrans.targets.github.workflow import GitHub

_PARSERS = ("json", "json_items", "json_keys", "json_size", "yaml_to_json", "property", "pom", "regex_group")
_SLACK = 50
"""For the line that loads the shared functions."""
_SET_ENV = (
    """set_env() { _end=$(mktemp -u) && printf '%s<<%s\\n%s\\n%s\\n' "$1" "$_end" "$2" "$_end" >>"$GITHUB_ENV"; }"""
)
_TRUST_CHECKOUT = {
    "name": "Let git use a checkout that another user owns",
    "run": 'git config --global --add safe.directory "$GITHUB_WORKSPACE" || true',
}
_KEY_ORDER = (
    "name",
    "id",
    "if",
    "continue-on-error",
    "timeout-minutes",
    "uses",
    "with",
    "working-directory",
    "shell",
    "env",
    "run",
)


def as_condition(text: str) -> str:
    """YAML would take a leading `!` for a tag."""
    return f"${{{{ {text} }}}}" if text.startswith("!") else text


class JobWriter:
    def __init__(self, backend: GitHub, job: Job, placement: Placement) -> None:
        self.backend, self.job, self.placement = backend, job, placement
        self.reader, self.actions = Reader(backend, "step", job), Actions(backend, job)
        self.system = system_of_job(job, backend.config) if job.agent else "linux"
        self.env: dict[str, str] = {}
        self.shell_steps: list[ShellStep] = []
        self.outputs: dict[str, str] = {}
        self.in_files: set[str] = set()
        """Variables that go from step to step in a file."""

    def steps(self) -> list[Any]:
        job, backend = self.job, self.backend
        checkout = job.body[0] if job.body and isinstance(job.body[0], Checkout) else None
        first = (
            *backend.gaps(self.placement.problems),
            *(after_checkout(checkout, submodules=False) if checkout else ()),
        )
        body = rewrite((*first, *job.body[bool(checkout) :]), self.prepared)
        exports = self.set_variables(tuple((dict(self.placement.env) | dict(job.env)).items()))
        names = Names([*environment_names(body, backend.pipeline.parameters), *written(body)], "_")
        together = not backend.config.enterprise_server and self.system != "windows"
        planner = Steps(self.reader, names, self.actions, together)
        planner.block(body, Path())
        backend.written_here = set(written(body))
        self.outputs = {
            name: str(self.reader.template(planner.known.get(Var(name), Var(name)))) for name in job.outputs
        }
        crossing = _crossing(planner.drafts, job.outputs)
        self.in_files = _file_contents(planner.drafts, crossing.difference(job.outputs))
        steps = [self.step(draft, crossing, body) for draft in planner.drafts]
        opening = self.opening(checkout, exports)
        closing = [self.actions.upload(stash) for stash in job.uploads]
        closing += [self.actions.upload_collected()] if self.actions.collects else []
        if planner.comments and (steps or opening):
            last = (steps or opening).pop()
            value, comments = (last.value, last.comments) if isinstance(last, Noted) else (last, ())
            (steps if planner.drafts else opening).append(Noted(value, comments + planner.comments))
        return [*opening, *steps, *closing] or [{"run": "true"}]

    def opening(self, checkout: Checkout | None, exports: Block) -> list[Any]:
        """The steps that make the runner ready for the job's own."""
        steps: list[Any] = []
        if checkout:
            steps.append(Shared(self.actions.checkout(checkout), "checkout"))
        if checkout and self.backend.in_container:
            steps.append(Shared(dict(_TRUST_CHECKOUT), "trust_checkout"))
        if exports:
            steps.append(self.named("Set variables", exports))
        if self.placement.before:
            steps.append({"name": "Prepare the runner", "run": escape("\n".join(self.placement.before))})
        steps += [Shared(step, "setup") for step in self.placement.steps]
        return steps + [Shared(step, "unstash") for step in self.actions.downloads()]

    def prepared(self, statement: Statement) -> Statement:
        """The shell works out the facts that no expression can give it."""

        def change(value: Expr) -> Expr:
            if isinstance(value, Context) and value.name in ("JOB_NAME", "JOB_BASE_NAME"):
                return self.backend.expanded(value, keep=("BRANCH_NAME",))
            return value

        return map_values(statement, change, Context)

    def set_variables(self, env: Variables) -> Block:
        """Gives the job those that GitHub can work out, and the statements that set the others."""
        reader, span, statements = Reader(self.backend, "env", self.job), self.job.span, []
        for name, value in env:
            text = None if self.backend.is_runner_variable(name) else reader.template(value)
            if text is not None:
                self.env[name] = text
            else:
                statements.append(self.prepared(self.publish(name, value, span)))
        return tuple(statements)

    def publish(self, name: str, value: Expr, span: Span) -> Statement:
        if name in self.in_files:
            return command(span, "printf %s ", value, " >", concat(TEMP, f"/{name}"))
        if self.backend.shapes_of_variables.shape(value) <= Shape.LINE or _is_path_list(value):
            line = concat(name, "=", value)
            return command(
                span,
                "echo " if isinstance(value, Lit) and "\\" not in value.text else "printf '%s\\n' ",
                line,
                ' >>"$GITHUB_ENV"',
            )
        return command(span, "set_env ", Lit(name), " ", value, helpers={"set_env": _SET_ENV})

    def step(self, draft: Draft, crossing: set[str], whole: Block) -> Any:
        if draft.members:
            members = [self.step(member, crossing, whole) for member in draft.members]
            return Noted({"parallel": members}, draft.comments)
        if len(draft.body) == 1 and not isinstance(draft.body[0], Run) and self.actions.can_do(draft.body[0]):
            keys = self.actions.step(draft.body[0])
        else:
            body = _without_local_copies(after_writes(draft.body, crossing, self.publish), draft.body)
            loading = tuple(
                command(whole[0].span, f"{name}=$(cat ", concat(TEMP, f"/{name}"), " 2>/dev/null || :)")
                for name in read(draft.body)
                if name in self.in_files and name not in written(draft.body)
            )
            # Who else reads a variable matters only to a step that assigns one.
            readers = whole + body if written(body) else body
            keys = self.run_step(loading + rewrite(body, self.actions.in_shell), readers, draft.origin)
        keys["id"] = draft.id
        if draft.name != EMPTY:
            keys["name"] = self.reader.template(draft.name) or escape(known_text(draft.name))
        keys |= {"if": condition} if (condition := self.condition(draft)) else {}
        keys |= {"continue-on-error": True} if draft.tolerated else {}
        keys |= {"timeout-minutes": draft.limit // 60} if draft.limit else {}
        return Noted(Shared(keys, draft.origin or draft.id), draft.comments)

    def named(self, name: str, body: Block) -> dict[str, Any]:
        keys = self.run_step(body, body)
        keys["name"] = name
        return keys

    def run_step(self, body: Block, whole: Block, origin: str = "") -> dict[str, Any]:
        writer = RunStep(self.backend, self.job, whole, self.env, self.system)
        keys = writer.keys(body, origin)
        whole_text = "\n".join([*writer.program.helpers.values(), keys["run"]])
        if len(whole_text) > LONGEST_RUN - _SLACK and (self.system == "windows" or not can_be_variable(whole_text)):
            message = f"a step has more than the {LONGEST_RUN:,} characters that GitHub allows"
            problem = rules.LIMIT.at(body[0].span, message, "move the script into a file of the repository")
            return self.run_step(self.backend.gaps([problem]), ())
        self.shell_steps.append(ShellStep(keys, writer.program))
        return keys

    def condition(self, draft: Draft) -> str:
        terms = terms_of(draft.guard)
        status = "always()" if draft.always else ""
        if FAILING in terms and draft.always:
            status = "failure()"
        elif negate(FAILING) in terms:
            status = ""
        rest = all_of(*(term for term in terms if term != negate(FAILING) and (term != FAILING or not draft.always)))
        text = "" if rest == TRUE else self.reader.operand(rest, bool(status))
        return as_condition(" && ".join(filter(None, [status, text])))


def _is_path_list(value: Expr) -> bool:
    return all(
        isinstance(part, Env | Context) or (isinstance(part, Lit) and "\n" not in part.text) for part in parts_of(value)
    )


def _crossing(drafts: list[Draft], outputs: tuple[str, ...]) -> set[str]:
    """The variables that one step assigns and another reads."""
    crossing = set(outputs)
    assigned: set[str] = set()
    for draft in drafts:
        guards = (draft.guard, draft.name, *(member.guard for member in draft.members))
        crossing |= assigned.intersection([*read(draft.body), *(variable.name for variable in find(guards, Var))])
        assigned.update(written(draft.body))
    return crossing


def _file_contents(drafts: list[Draft], crossing: set[str]) -> set[str]:
    """Files that are only ever parsed. Linux starts no process with a variable above 128 KB, so they stay out of it."""
    statements = [statement for draft in drafts for statement in walk(draft.body)]
    names = crossing.intersection(s.variable for s in statements if isinstance(s, ReadFile))
    names -= {name for statement in statements if not isinstance(statement, ReadFile) for name in writes(statement)}

    def parsed(value: Expr) -> Expr:
        return EMPTY if isinstance(value, Op) and value.name in _PARSERS and isinstance(value.args[0], Var) else value

    keys = [(draft.guard, draft.name) for draft in drafts]
    return names - {
        variable.name for holder in (*statements, *keys) for variable in find(map_values(holder, parsed), Var)
    }


def _without_local_copies(body: Block, original: Block) -> Block:
    """A constant that only later steps read goes straight to them."""
    local = set(read(original))
    return rewrite(
        body, lambda s: () if isinstance(s, Assign) and isinstance(s.value, Lit) and s.variable not in local else s
    )


def finish_steps(steps: list[Any], read_ids: Collection[str]) -> None:
    """Orders each step's keys, and drops the ids that nothing reads."""
    names = Counter(step.get("name") for step in map(unmarked, steps))
    for item in map(unmarked, steps):
        if "parallel" in item:
            finish_steps(item["parallel"], read_ids)
            continue
        ordered = {key: item[key] for key in (*_KEY_ORDER, *item) if item.get(key) not in (None, {}, "")}
        if ordered.get("id") not in read_ids:
            ordered.pop("id", None)
        # Of several calls of one helper, the line itself tells more than the helper's name.
        if (
            (name := ordered.get("name"))
            and names[name] > 1
            and re.fullmatch(rf"[^\n]*; (run_)?{re.escape(name)}\b.*", ordered.get("run", ""))
        ):
            ordered.pop("name", None)
        item.clear()
        item.update(ordered)
