"""A plan as a workflow."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import product
from math import ceil, prod
from typing import Any

from jtrans.ir.build import TRUE, all_of, is_condition, negate, op, terms_of
from jtrans.ir.expr import Expr, Lit, Param, Passed
from jtrans.ir.machine import Container
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Assign, Input, Run, Stage, TestReport
from jtrans.ir.walk import contains, walk, writes
from jtrans.plan import rules as plan_rules
from jtrans.plan.capabilities import Capabilities
from jtrans.plan.graph import ancestors, implied_by
from jtrans.plan.model import Job, JobMatrix
from jtrans.plan.names import Names, known_text, slug
from jtrans.plan.stashes import count_makers
from jtrans.shell.facts import Facts
from jtrans.targets import rules, windows
from jtrans.targets.backend import Backend
from jtrans.targets.git import verbs_for_token
from jtrans.targets.github import machine
from jtrans.targets.github.context import Reader, identifier, result_of
from jtrans.targets.github.decisions import with_deciding_jobs
from jtrans.targets.github.expressions import escape
from jtrans.targets.github.facts import FACTS
from jtrans.targets.github.helpers import define_helpers
from jtrans.targets.github.job import JobWriter, as_condition, finish_steps
from jtrans.targets.github.outputs import without_last_output
from jtrans.targets.github.shells import choose_default_shells
from jtrans.targets.github.triggers import MOST_INPUTS, on
from jtrans.targets.layout import Inline, InlineMap, Noted, plain
from jtrans.targets.sharing import as_shared, axis_key
from jtrans.targets.translation import Document, Options

_KEY_ORDER = (
    "name", "needs", "if", "strategy", "runs-on", "container", "services", "environment", "concurrency", "permissions",
    "timeout-minutes", "outputs", "defaults", "env", "steps",
)  # fmt: skip
SECRETS_ENVIRONMENT = "secrets"
"""Secrets can be stored there instead of in the repository, which keeps them from other jobs."""
_REVIEWERS = """\
reviewers=$(gh api "repos/$GITHUB_REPOSITORY/environments/{0}" --jq '[.protection_rules[].reviewers[]?] | length')
[ "$reviewers" -gt 0 ] || {{ echo "::error::The environment {0} has no required reviewers"; exit 1; }}
"""


@lru_cache(maxsize=16)
def _distinct(parameters: tuple[str, ...]) -> tuple[str, ...]:
    """The first of those that GitHub takes for one input."""
    names = {identifier(name).lower(): name for name in reversed(parameters)}
    return tuple(name for name in parameters if name in names.values())


class GitHub(Backend):
    capabilities = Capabilities(most_cells=256, sees_cancellation=True, runs_actions=True)
    reserved_prefixes = ("GITHUB_", "RUNNER_")
    facts = FACTS

    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        super().__init__(pipeline, options)
        self.jobs: dict[str, Job] = {}
        self.conditional: set[str] = set()
        self.known_values: dict[str, list[str]] = {}
        """All the texts that a variable can hold, where they are known."""
        self.shapes_of_variables = Facts()
        self.told_by_result: dict[Expr, Expr] = {}
        """Outputs that a job's result stands for."""
        self.stash_makers: Counter[Expr] = Counter()
        self.artifact_names = Names()
        self.permissions: dict[str, dict[str, str]] = {}
        self.written_here: set[str] = set()
        self.in_container = False

    @property
    def inputs(self) -> list[str]:
        return list(_distinct(tuple(self.parameters))[: 10 if self.config.enterprise_server else MOST_INPUTS])

    def can_host(self, job: Job, container: Container) -> bool:
        return machine.can_host(job, container, self)

    def can_place(self, job: Job) -> bool:
        return machine.can_place(job, self)

    def native(self, value: Expr, /) -> str | None:
        return Reader(self, "key").template(value)

    def is_runner_variable(self, name: str) -> bool:
        """GitHub ignores or refuses an `env` entry of this name."""
        return name in ("PATH", "HOME") or name.startswith("RUNNER_") or name in _DEFAULT_VARIABLES

    def write(self, jobs: list[Job]) -> None:
        jobs = [self.with_answers(job) for job in jobs]
        self.jobs, self.known_values = {job.id: job for job in jobs}, _known_values(jobs)
        jobs = with_deciding_jobs(jobs, self)
        self.known_values, self.shapes_of_variables = _known_values(jobs), self.shapes(jobs)
        jobs = [without_last_output(job, self.told_by_result) for job in jobs]
        self.jobs, self.stash_makers = {job.id: job for job in jobs}, count_makers(jobs)
        before, self.conditional = ancestors(jobs), {job.id for job in jobs if job.condition != TRUE}
        writers = {job.id: JobWriter(self, job, machine.place(job, self)) for job in jobs}
        entries = {job.id: self.job(writers[job.id], before[job.id]) for job in jobs}
        helpers = define_helpers([step for writer in writers.values() for step in writer.shell_steps])
        on_windows = [entries[name] for name, writer in writers.items() if writer.may_be_on_windows]
        if choose_default_shells(on_windows):
            windows.report_git_bash(
                self, "put the `bin` folder of Git for Windows on each runner's PATH, before System32"
            )
        document = self.head(list(entries.values()), helpers)
        document["jobs"] = {}
        for job in jobs:
            entry = entries[job.id]
            finish_steps(entry["steps"], set(re.findall(r"steps\.([\w-]+)\.", str(plain(entry)))))
            ordered = as_shared(
                {key: entry[key] for key in _KEY_ORDER if entry.get(key)}, ("container", "services", "env")
            )
            document["jobs"][job.id] = Noted(ordered, job.comments, spaced=job is not jobs[0])
        path = self.options.path or f".github/workflows/{self.options.name}.yml"
        self.translation.documents.append(Document(path, document, "github"))

    def head(self, entries: list[dict[str, Any]], helpers: dict[str, str]) -> dict[str, Any]:
        head = {
            "name": "CI" if self.options.name == "ci" else self.options.name,
            "on": on(self),
            "permissions": {"contents": "read"},
        }
        if self.pipeline.concurrency:
            order = {"cancel-in-progress": True} if self.pipeline.concurrency == "cancel" else self.queue()
            head["concurrency"] = {"group": "${{ github.workflow }}-${{ github.ref }}", **order}
        env = self.take_workflow_env(entries) | helpers
        return head | ({"env": env} if env else {})

    def take_workflow_env(self, entries: list[dict[str, Any]]) -> dict[str, str]:
        """Moves up what every job with commands has, and the parameters and facts that several jobs read."""
        working = [entry["env"] for entry in entries if entry.pop("works")]
        uses = Counter(pair for entry in entries for pair in entry["env"].items())
        values = Counter(name for name, _ in uses)
        env = {}
        for (name, text), number in uses.items():
            everywhere = bool(working) and all(variables.get(name) == text for variables in working)
            harmless = number > 1 and name not in self.assigned and (name in self.parameters or name in self.facts)
            if values[name] == 1 and (everywhere or harmless) and not re.search(r"\b(needs|matrix|secrets)\.", text):
                env[name] = text
        for entry in entries:
            entry["env"] = {name: text for name, text in entry["env"].items() if name not in env}
        return env

    def queue(self) -> dict[str, str]:
        if not self.config.enterprise_server:
            return {"queue": "max"}
        message = "GitHub keeps one waiting run in a group, and cancels an older one that is still waiting"
        self.report(rules.CONCURRENCY.at(self.start, message))
        return {}

    def with_answers(self, job: Job) -> Job:
        """An approval asks nothing, so its questions are asked when the run is started."""
        if not job.gate or not job.gate.answers:
            return job
        answers = []
        for variable, asked in job.gate.answers:
            name = Names(self.parameters, "_").claim(asked.name or variable)
            self.parameters[name] = replace(asked, name=name)
            answers.append(Assign(variable, Param(name), span=job.span))
        message = "an approval takes no answers, so they are the workflow's inputs, given when it is started by hand"
        self.report(rules.GATE_ANSWERS.at(job.span, message))
        return replace(job, body=(*answers, *job.body))

    def job(self, writer: JobWriter, before: set[str]) -> dict[str, Any]:
        job = writer.job
        self.in_container = "container" in writer.placement.keys
        title = self.native(job.title) or escape(known_text(job.title))
        self.record_stages(job, title or job.id)
        is_made_up = not job.stages and not contains(job.body, Stage) and slug(title) == job.id
        entry = {
            "name": "" if title == job.id or is_made_up else title,
            **writer.placement.keys,
            "steps": writer.steps(),
        }
        entry |= {
            "env": writer.env,
            "outputs": writer.outputs,
            "works": any(isinstance(s, Run) for s in walk(job.body)),
        }
        entry["if"] = self.condition(job, before)
        text = str(plain(entry))
        entry["needs"] = _needs(job, text, before)
        entry |= {"strategy": self.strategy(job.matrix)} if job.matrix else {}
        entry |= self.limits(job)
        if job.gate:
            self.add_gate(job, job.gate, entry)
        elif "${{ secrets." in text and not self.config.enterprise_server:
            entry["environment"] = InlineMap(name=SECRETS_ENVIRONMENT, deployment=False)
        granted = self.permissions.get(job.id, {}) | ({"contents": "write"} if "push" in verbs_for_token(job) else {})
        return entry | ({"permissions": {"contents": "read"} | granted} if granted else {})

    def condition(self, job: Job, before: set[str]) -> str:
        """A skipped job skips all that follow it, unless they use a status function."""
        terms, status = terms_of(job.condition), ""
        if job.after_failure:
            status = "always()"
            # A job that runs out of time is cancelled, which neither status function sees.
            limited = any(self.jobs[name].timeout for name in before)
            for term in () if limited else terms:
                if isinstance(test := negate(term), Passed) and implied_by(test, self.jobs) == before:
                    status, terms = "failure()", tuple(other for other in terms if other != term)
        elif any(self.may_be_skipped(self.jobs[name], job) for name in before & self.conditional):
            status = "!failure() && !cancelled() && !contains(needs.*.result, 'cancelled')"
            terms = (*self.none_cancelled_before_needs(job), *terms)
        rest = Reader(self, "condition", job).operand(all_of(*terms), bool(status)) if terms else ""
        return as_condition(" && ".join(filter(None, [status, rest])))

    def none_cancelled_before_needs(self, job: Job) -> list[Expr]:
        """Any job can be cancelled by itself, as when it waits a day for a runner. Those after it are then skipped."""
        tests, asked, seen = [], list(job.needs), set(job.needs)
        for name in asked:
            earlier = self.jobs[name]
            if earlier.after_failure or self.may_be_skipped(earlier, job):
                further = [need for need in earlier.needs if need not in seen]
                tests += [negate(op("equals", result_of(need), "cancelled")) for need in further]
                asked += further
                seen.update(further)
            elif earlier.needs:
                tests.append(op("equals", result_of(name), "success"))
        return tests

    def may_be_skipped(self, earlier: Job, job: Job) -> bool:
        return not set(terms_of(job.condition)).issuperset(terms_of(earlier.condition))

    def strategy(self, matrix: JobMatrix) -> dict[str, Any]:
        axes = [identifier(axis_key(axis)) for axis in matrix.axes]
        if not matrix.cells:
            items = str(self.native(matrix.items)).removeprefix("${{ ").removesuffix(" }}")
            return {"fail-fast": matrix.fail_fast, "matrix": {axes[0]: f"${{{{ fromJSON({items}) }}}}"}}
        cells = [tuple(map(escape, cell)) for cell in matrix.cells]
        columns = [list(dict.fromkeys(column)) for column in zip(*cells, strict=True)]
        values: dict[str, Any] = {"include": [_cell(axes, cell) for cell in cells]}
        if prod(map(len, columns)) <= min(self.capabilities.most_cells, 1.5 * len(cells)):
            excluded = [_cell(axes, cell) for cell in product(*columns) if cell not in cells]
            values = dict(zip(axes, map(Inline, columns), strict=True)) | ({"exclude": excluded} if excluded else {})
        return {"fail-fast": matrix.fail_fast, "matrix": values}

    def limits(self, job: Job) -> dict[str, Any]:
        keys: dict[str, Any] = {"timeout-minutes": ceil(job.timeout / 60)} if job.timeout else {}
        groups = [text for lock in job.locks if (text := self.native(lock))]
        if len(job.locks) > len(groups[:1]):
            message = f"GitHub gives `{job.id}` one lock at most, named by an expression"
            self.report(plan_rules.LOCK_SCOPE.at(job.span, message, "merge the locks into one"))
        if job.fail_fast:
            self.report(
                plan_rules.FAIL_FAST.at(
                    job.span, "GitHub stops siblings only inside a matrix, so after a failure they go on"
                )
            )
        return keys | ({"concurrency": {"group": groups[0], **self.queue()}} if groups else {})

    def add_gate(self, job: Job, gate: Input, entry: dict[str, Any]) -> None:
        """GitHub creates an unknown environment unprotected, so the job checks that somebody had to approve it."""
        environment = job.id
        who = f" ({gate.submitters} on Jenkins)" if gate.submitters else ""
        advice = f"create it under Settings > Environments with required reviewers{who}; until then the job fails"
        self.report(
            rules.GATE.at(job.span, f"the `input` is the environment `{environment}`", advice, subject=environment)
        )
        check = {
            "name": "Check that an approval was needed",
            "env": {"GH_TOKEN": "${{ github.token }}"},
            "run": _REVIEWERS.format(environment),
        }
        entry["steps"] = [check, *(entry["steps"] if job.body else ())]
        entry |= {"environment": environment, "name": self.native(gate.message) or entry["name"]}
        self.permissions[job.id] = {"actions": "read"}


_DEFAULT_VARIABLES = frozenset(
    f"GITHUB_{name}"
    for name in (
        "ACTOR",
        "API_URL",
        "ENV",
        "JOB",
        "OUTPUT",
        "PATH",
        "REF",
        "REPOSITORY",
        "RUN_ID",
        "SHA",
        "WORKFLOW",
        "WORKSPACE",
    )
)


def _needs(job: Job, text: str, before: set[str]) -> str | Inline:
    """An expression can only read the jobs that are needed directly."""
    named = re.findall(r"needs\.([\w-]+)\.", text)
    needs = list(dict.fromkeys([*job.needs, *(name for name in named if name in before)]))
    return needs[0] if len(needs) == 1 else Inline(needs)


def _cell(axes: list[str], cell: tuple[str, ...]) -> dict[str, str]:
    return (InlineMap if sum(map(len, (*axes, *cell))) + 4 * len(axes) < 105 else dict)(zip(axes, cell, strict=True))


def _known_values(jobs: list[Job]) -> dict[str, list[str]]:
    known: dict[str, list[str]] = {}
    open_ended: set[str] = set()
    for statement in (statement for job in jobs for statement in walk(job.body)):
        value = statement.value if isinstance(statement, Assign) else None
        for name in writes(statement):
            if isinstance(value, Lit):
                known.setdefault(name, [""]).append(value.text)
            elif isinstance(statement, TestReport) and ("flag", name) in statement.counts:
                known.setdefault(name, [""]).append("true")
            elif value is not None and is_condition(value):
                known.setdefault(name, [""]).extend(("true", "false"))
            else:
                open_ended.add(name)
    return {name: texts for name, texts in known.items() if name not in open_ended}
