"""A plan as `.buildkite/pipeline.yml`."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Any

from jtrans.ir.build import EMPTY, FALSE, TRUE, all_of, any_of, negate, op, parts_of
from jtrans.ir.expr import Axis, Context, Env, Expr, Lit, Op, Output, Param, Passed, Secret, Var
from jtrans.ir.machine import Container, Variables
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Assign, Block, Checkout, Fail, ForEach, Input, Parameter, Try
from jtrans.ir.walk import map_values, rewrite, substitute, walk
from jtrans.plan import rules as plan_rules
from jtrans.plan.effects import flags, reads_commits
from jtrans.plan.graph import ancestors, results_read
from jtrans.plan.machines import system_of_job
from jtrans.plan.model import Job
from jtrans.plan.names import known_text
from jtrans.shell.code import Code, code, in_sequence
from jtrans.shell.facts import Facts
from jtrans.shell.nodes import command
from jtrans.shell.scopes import is_identifier
from jtrans.targets import rules, windows
from jtrans.targets.backend import Backend
from jtrans.targets.buildkite import machine
from jtrans.targets.buildkite.facts import FACTS, FIELDS, IS_REQUEST, KNOWN_AT_UPLOAD, REQUEST, SOURCE, escape
from jtrans.targets.buildkite.matrix import map_texts, placeholder, with_cells
from jtrans.targets.buildkite.script import AGENT, BuildkiteScript, key_of
from jtrans.targets.conditions import Printer, as_regex, split
from jtrans.targets.dynamic import is_dynamic
from jtrans.targets.git import after_checkout, git_verbs
from jtrans.targets.job_script import as_items, repeated_helpers
from jtrans.targets.layout import Inline, InlineMap, Noted, Shared, plain
from jtrans.targets.sharing import as_shared, take_common
from jtrans.targets.translation import Document, Options, Translation
from jtrans.targets.triggers import MULTIBRANCH, events, report_schedules

DEFAULT_PATH = ".buildkite/pipeline.yml"
_CELL_FAILED = "cell_failed"
_PAGING = frozenset({"blame", "branch", "config", "diff", "grep", "log", "shortlog", "show", "tag"})
"""A job has a terminal, on which these git commands would wait in a pager."""
_HELPERS = "\0helpers"
_KEY_ORDER = (
    "label", "key", "depends_on", "allow_dependency_failure", "if", "agents", "image", "concurrency",
    "concurrency_group", "timeout_in_minutes", "cancel_on_build_failing", "checkout", "secrets", "env", "plugins",
    "cache", "command", "commands", "artifact_paths",
)  # fmt: skip


class Buildkite(Backend):
    most_cells = 200
    reserved_prefixes = ("BUILDKITE", "BUILDKITE_", "BK")
    facts = FACTS

    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        super().__init__(pipeline, options)
        self.condition = Printer(self.comparison)
        self.helpers: dict[str, str] = {}
        self.reports: list[str] = []
        self.jobs: dict[str, Job] = {}

    def can_host(self, job: Job, container: Container) -> bool:
        return machine.can_host(job, container, self)

    def can_place(self, job: Job) -> bool:
        return machine.can_place(job, self)

    def native(self, value: Expr, /) -> str | None:
        text = ""
        for part in parts_of(self.expanded(value)):
            match part:
                case Lit():
                    text += escape(part.text)
                case _ if text.endswith("\\"):
                    return None
                case Axis(name):
                    text += placeholder(self.parameter_name(name))
                case Param(name):
                    text += f"${{{self.parameter_name(name)}}}"
                case Op("default", (Param(name), Lit(fallback))) if re.fullmatch(r"[\w ./:-]*", fallback):
                    text += f"${{{self.parameter_name(name)}:-{fallback}}}"
                case Env(name) if name in KNOWN_AT_UPLOAD:
                    text += f"${{{name}}}"
                case _:
                    return None
        return text

    def rule(self, condition: Expr) -> str | None:
        return self.condition(self.expanded(condition))

    def comparison(self, test: Op, negated: bool) -> str | None:
        subject, other = (test.args[0], test.args[-1]) if test.args else (EMPTY, EMPTY)
        if test.name == "equals" and subject == REQUEST and other == FALSE:
            return f"{FIELDS[REQUEST.name]} {'!=' if negated else '=='} null"
        if not (name := self.field(subject)):
            return None
        if test.name == "nonempty" and not isinstance(subject, Param):
            return f"{name} {'==' if negated else '!='} null"
        other, operator = (
            EMPTY if test.name == "nonempty" else other,
            "!=" if negated != (test.name == "nonempty") else "==",
        )
        if test.name in ("equals", "nonempty") and isinstance(other, Lit) and re.fullmatch(r'[^"\\\n]*', other.text):
            text = f'{name} {operator} "{other.text}"'
        elif test.name == "equals" and isinstance(subject, Env) and isinstance(other, Env) and self.field(other):
            text = f"{name} {operator} {self.field(other)}"
        elif (regex := as_regex(test)) and not isinstance(subject, Param):
            text = f"{name} {'!~' if negated else '=~'} {regex}"
        else:
            return None
        if not isinstance(subject, Param):
            return text
        # A parameter that was not given is null here, which every comparison has to treat as its default.
        by_default = substitute(test, {subject: Lit(self.parameters[subject.name].default)}) == (
            FALSE if negated else TRUE
        )
        if by_default == (operator == "!="):
            return text
        return f"({name} == null || {text})" if by_default else f"({name} != null && {text})"

    def field(self, value: Expr) -> str | None:
        if isinstance(value, Param):
            return f'build.env("{self.parameter_name(value.name)}")'
        return FIELDS.get(value.name) if isinstance(value, Env) else None

    @cached_property
    def flags(self) -> set[str]:
        return flags(tuple(statement for job in self.jobs.values() for statement in job.body))

    def write(self, jobs: list[Job]) -> None:
        asked = {name for job in jobs for name in results_read(job)}
        jobs = [_telling_failure(job) if is_dynamic(job) and job.id in asked else job for job in jobs]
        self.jobs = {job.id: job for job in jobs}
        repeated, shapes = repeated_helpers(jobs), self.shapes(jobs)
        steps, templates = list[Noted](), list[tuple[Job, dict[str, Any]]]()
        for job in jobs:
            rule, guard = split(all_of(self.trigger_condition(), job.condition), self.rule)
            job = self.with_outcomes(replace(job, condition=guard))
            start = self.start_keys(job, rule)
            if job.gate:
                step = self.gate(job, job.gate, start)
            elif is_dynamic(job):
                templates.append((job, self.step(replace(job, condition=TRUE), {}, shapes, repeated)))
                step = self.step(self.uploader(job), start, shapes, repeated)
            else:
                step = self.step(job, start, shapes, repeated)
            steps.append(Noted(step, job.comments, spaced=bool(steps)))
        steps += self.report_steps(jobs)
        commands = [step.value for step in steps if "block" not in step.value]
        head = {"env": self.parameter_env()} | (
            take_common(commands, ("agents",)) if len(commands) > 1 and not templates else {}
        )
        if len(commands) > 1 and not templates and all("group" not in step for step in commands):
            head["env"] |= _take_common_env(commands)
        if any(git_verbs(job.body) & _PAGING for job in jobs):
            head["env"]["GIT_PAGER"] = "cat"
        steps = [replace(step, value=as_shared(step.value, ("env", "plugins", "secrets", "agents"))) for step in steps]
        document = {key: value for key, value in head.items() if value} | {"steps": self.with_helpers(steps)}
        self.translation.documents.append(Document(self.options.path or DEFAULT_PATH, document, "buildkite"))
        for job, step in templates:
            self.translation.documents.append(Document(self.template_path(job), self.template(job, step), "buildkite"))
        self.report_settings(jobs)

    def with_helpers(self, data: Any) -> Any:
        text = escape("".join(f"{definition}\n" for definition in self.helpers.values()))
        return map_texts(data, lambda old: text if old == _HELPERS else old)

    def trigger_condition(self) -> Expr:
        """What starts a build is a setting of the pipeline, so the steps say which builds they are for."""
        wanted, source = events(self), Context("CAUSE")
        if set(wanted) == set(MULTIBRANCH) and not self.config.branches:
            return TRUE
        pushed, is_tag = op("equals", SOURCE, "webhook"), op("nonempty", Context("TAG_NAME"))
        branches = any_of(*(op("glob", Env("BUILDKITE_BRANCH"), name) for name in self.config.branches))
        tests = {
            "push": all_of(pushed, negate(is_tag), negate(IS_REQUEST), branches if self.config.branches else TRUE),
            "tag": all_of(pushed, is_tag),
            "pull_request": all_of(pushed, IS_REQUEST),
            "schedule": op("equals", source, "schedule"),
            "manual": op("equals", SOURCE, "ui")
            if self.options.trial
            else any_of(*(op("equals", SOURCE, s) for s in _BY_HAND)),
        }
        return any_of(*(tests[event] for event in wanted))

    def with_outcomes(self, job: Job) -> Job:
        def passed(name: str) -> Expr:
            other = self.jobs[name]
            if other.gate:
                return all_of(*map(passed, other.needs))
            rule = split(other.condition, self.rule)[0]
            cells = negate(op("nonempty", Output(name, _CELL_FAILED))) if is_dynamic(other) else TRUE
            return any_of(negate(rule), all_of(op("equals", Output(name, "outcome"), "passed"), cells))

        def change(value: Expr) -> Expr:
            return all_of(*map(passed, value.jobs)) if isinstance(value, Passed) else value

        body = rewrite(job.body, lambda statement: map_values(statement, change))
        return replace(job, condition=map_values(job.condition, change), body=body, env=map_values(job.env, change))

    def start_keys(self, job: Job, rule: Expr) -> dict[str, Any]:
        keys: dict[str, Any] = {"key": job.id}
        if job.needs or job.gate:
            keys["depends_on"] = job.needs[0] if len(job.needs) == 1 else Inline(job.needs)
        keys |= {"allow_dependency_failure": True} if job.after_failure and job.needs else {}
        return keys | ({"if": escape(str(self.rule(rule)))} if rule != TRUE else {})

    def step(self, job: Job, start: dict[str, Any], shapes: Facts, repeated: set[str]) -> dict[str, Any]:
        title = self.native(job.title) or escape(known_text(job.title)) or job.id
        self.record_stages(job, title)
        axes = [self.parameter_name(axis) for axis in job.matrix.axes] if job.matrix else []
        checkout = job.body[0] if job.body and isinstance(job.body[0], Checkout) else None
        early = machine.place(job, _Rehearsal(self), [])
        native, secrets, exported = self.split_env(tuple((dict(early.env) | dict(job.env)).items()))
        plugins = (name for plugin in plain(early.keys.get("plugins", [])) for name in plugin)
        on_host = not any(name.startswith(("docker#", "kubernetes")) for name in plugins)
        writer = BuildkiteScript(self, job, shapes, self.jobs.values(), self.flags, on_host)
        first: Block = (
            *self.gaps(early.problems),
            *(
                after_checkout(checkout, submodules=True)
                if checkout and (checkout.lfs or checkout.local_branch != EMPTY)
                else ()
            ),
        )
        commands = code(early.before) + writer.commands(exported, job.condition, first)
        read = [self.parameter_name(atom.name) for atom in writer.names if isinstance(atom, Axis)]
        native = {axis: placeholder(axis) for axis in read} | native
        secrets |= {name: name for name in map(self.secret, writer.shared_secrets.intersection(writer.names))}
        text = "\n".join(in_sequence(commands) + list(writer.values.helpers.values()))
        passed = [*native, *secrets, *(name for name, value in job.env if isinstance(value, Param))]
        passed += re.findall(r"\$\{?(BUILDKITE_\w+)", text) + ["BUILDKITE_AGENT_ACCESS_TOKEN"] * (AGENT in text)
        passed += [self.parameter_name(p.name) for p in writer.names if isinstance(p, Param)]
        step = {"label": title, **start, **machine.place(job, self, list(dict.fromkeys(passed))).keys}
        if not any(placeholder(axis) in title for axis in axes):
            step["label"] += "".join(
                f" {placeholder(axis)}" for axis in axes[: 1 if job.matrix and job.matrix.named else None]
            )
        step |= self.limits(job) | {
            "secrets": secrets,
            "env": native,
            "artifact_paths": Inline(dict.fromkeys(writer.artifacts)),
        }
        step["plugins"] = [*step.get("plugins", ()), *writer.plugins]
        step |= {} if checkout else {"checkout": InlineMap(skip=True)}
        self.reports += [glob for _, glob in writer.reports]
        self.add_commands(step, job, commands, writer, repeated)
        step = {key: step[key] for key in _KEY_ORDER if step.get(key) or key in start}
        return (
            with_cells(step, job.matrix, axes, escape(known_text(job.title)) or job.id)
            if job.matrix and job.matrix.cells
            else step
        )

    def add_commands(
        self, step: dict[str, Any], job: Job, commands: list[Code], writer: BuildkiteScript, repeated: set[str]
    ) -> None:
        if job.agent and system_of_job(job, self.config) == "windows":
            windows.report_git_bash(self)
            texts = {
                windows.HELPERS: list(writer.values.helpers.values()) or [":"],
                windows.SCRIPT: in_sequence(commands),
            }
            for name, lines in texts.items():
                step["env"][name] = Shared(escape("\n".join(lines)) + "\n", f"windows_{name[5:].lower()}")
            step["command"] = f'"%ProgramFiles%\\Git\\bin\\bash.exe" -ec "{windows.SOURCE}"'
            return
        self.helpers |= writer.values.helpers
        items = [Shared(_HELPERS, "helpers")] * bool(writer.values.helpers) + as_items(commands, repeated, escape)
        step |= {"command": items[0]} if len(items) == 1 else {"commands": items}

    def split_env(self, env: Variables) -> tuple[dict[str, Any], dict[str, str], Variables]:
        native, secrets, exported = {}, {}, []
        for name, value in env:
            text = self.native(value)
            if isinstance(value, Secret) and is_identifier(name):
                secrets[name] = self.secret(value)
            elif text is None or not is_identifier(name) or name in self.parameters or name in ("PATH", "HOME"):
                exported += [] if text == f"${{{name}}}" else [(name, value)]
            else:
                native[name] = text
        return native, secrets, tuple(exported)

    def parameter_env(self) -> dict[str, str]:
        """A plain default would hide the value that a build was started with."""
        self.report_renamed_parameters()
        env = {}
        for parameter in self.parameters.values():
            name = self.parameter_name(parameter.name)
            default = escape(parameter.default)
            if "}" in default or "{" in default or default.endswith("\\"):
                env[f"{name}_DEFAULT"], default = default, f"${name}_DEFAULT"
            env[name] = f"${{{name}-{default}}}"
        return env

    def limits(self, job: Job) -> dict[str, Any]:
        keys: dict[str, Any] = {"timeout_in_minutes": ceil(job.timeout / 60)} if job.timeout else {}
        groups = [f"jenkins-lock/{text}" for lock in job.locks if (text := self.native(lock))]
        if len(job.locks) > len(groups[:1]):
            message = f"Buildkite gives `{job.id}` one lock at most, named when the pipeline is uploaded"
            self.report(plan_rules.LOCK_SCOPE.at(job.span, message, "merge the locks into one"))
        if self.pipeline.concurrency == "queue" and job.agent:
            cell = "".join(f"/{self.native(Axis(axis))}" for axis in job.matrix.axes) if job.matrix else ""
            groups.append(f"${{BUILDKITE_PIPELINE_SLUG}}/${{BUILDKITE_BRANCH}}/{job.id}{cell}")
            if len(self.jobs) > 1 or job.locks or job.matrix:
                message = (
                    "Buildkite queues jobs, not builds: two builds of a branch can overlap, but not in the same step"
                )
                self.report(rules.CONCURRENCY.at(self.start, message))
        if job.fail_fast or (job.matrix and job.matrix.fail_fast):
            if self.may_cancel(job):
                keys["cancel_on_build_failing"] = True
            else:
                message = "Buildkite would cancel on any failure in the build, so the siblings of a failed job go on"
                self.report(plan_rules.FAIL_FAST.at(job.span, message))
        return keys | ({"concurrency": 1, "concurrency_group": groups[0]} if groups else {})

    def may_cancel(self, job: Job) -> bool:
        """Only its siblings can fail while it runs, and nothing has to run after it is cancelled."""
        before = ancestors(list(self.jobs.values()))
        beside = (
            o
            for o in self.jobs.values()
            if o.id not in before[job.id] and job.id not in before[o.id] and o.id != job.id
        )
        cleans_up = any(isinstance(s, Try) for s in walk(job.body)) or any(o.after_failure for o in self.jobs.values())
        return not cleans_up and all(other.fail_fast for other in beside)

    def gate(self, job: Job, gate: Input, start: dict[str, Any]) -> dict[str, Any]:
        who = f"; only {gate.submitters} may approve it on Jenkins" if gate.submitters else ""
        self.report(
            rules.GATE.at(
                job.span, f"the `input` is the block step `{job.id}`{who}", "`allowed_teams` limits who may unblock it"
            )
        )
        if job.condition != TRUE:
            message = "whether this `input` is reached is only known at run time, so the build always waits here"
            self.report(
                rules.GATE_CONDITION.at(job.span, message, "unblock it; what follows still checks the condition")
            )
        label = self.native(gate.message) or escape(known_text(gate.message)) or "Proceed?"
        fields = [_field(key_of(job.id, name), asked) for name, asked in gate.answers]
        return {"block": label, **start, "blocked_state": "running"} | ({"fields": fields} if fields else {})

    def uploader(self, job: Job) -> Job:
        """Uploads the step once for each item. Whatever depends on this step waits for those too."""
        assert job.matrix
        axis, span = self.parameter_name(job.matrix.axes[0]), job.span
        upload = command(span, f"{axis}=", Var("item"), f" {AGENT} pipeline upload {self.template_path(job)}")
        body = (Checkout(span=span), ForEach("item", job.matrix.items, (upload,), span=span))
        return Job(job.id, Lit(known_text(job.title) or job.id), span, None, body, job.stages, condition=job.condition)

    def template_path(self, job: Job) -> str:
        return f".buildkite/{self.options.name}.{job.id}.yml"

    def template(self, job: Job, step: dict[str, Any]) -> dict[str, Any]:
        assert job.matrix
        axis = self.parameter_name(job.matrix.axes[0])
        return {
            "steps": [map_texts(self.with_helpers(step), lambda text: text.replace(placeholder(axis), f"${{{axis}}}"))]
        }

    def report_steps(self, jobs: list[Job]) -> list[Noted]:
        """Shows the failed tests on the build's page."""
        globs = list(dict.fromkeys(self.reports))
        if not globs:
            return []
        settings = {"artifacts": globs[0] if len(globs) == 1 else "**/*.xml", "failed-download-exit-code": 0}
        needed = {need for job in jobs for need in job.needs}
        step = {
            "label": "Test results",
            "depends_on": Inline(job.id for job in jobs if job.id not in needed),
            "allow_dependency_failure": True,
            "soft_fail": True,
            "plugins": [{self.uses("junit-annotate"): settings}],
        }
        rule = self.trigger_condition()
        return [Noted(step | ({"if": escape(str(self.rule(rule)))} if rule != TRUE else {}), spaced=True)]

    def report_settings(self, jobs: list[Job]) -> None:
        report_schedules(self, "under the pipeline's Settings > Schedules")
        message = "Buildkite keeps what starts a build in the pipeline's settings"
        advice = f"make its first step `{AGENT} pipeline upload {self.options.path or DEFAULT_PATH}`"
        self.report(rules.TRIGGERS.at(self.start, message, f"{advice}, and build branches, tags and pull requests"))
        if self.pipeline.concurrency == "cancel":
            message = "cancelling the earlier builds of a branch is a setting of the pipeline"
            self.report(rules.CONCURRENCY.at(self.start, message, "turn on Cancel Intermediate Builds"))
        if any(reads_commits(job.condition) or any(map(reads_commits, walk(job.body))) for job in jobs):
            message = (
                "Buildkite does not say where a push began, so outside a pull request the changes are the last commit's"
            )
            self.report(rules.CHANGES.at(self.start, message, "merge with squash or merge commits"))


_BY_HAND = ("ui", "api", "trigger_job")


class _Rehearsal:
    """A site that keeps nothing, for learning what a placement will need before its script is written."""

    def __init__(self, backend: Buildkite) -> None:
        self.options, self.translation = backend.options, Translation()
        self.native, self.secret, self.uses = backend.native, backend.secret, backend.uses


def _take_common_env(steps: list[dict[str, Any]]) -> dict[str, Any]:
    """The variables that every step has. A step of jtrans' own, which has no key, does not count."""
    own = [step.get("env", {}) for step in steps if "key" in step]
    names = [name for name, text in own[0].items() if isinstance(text, str) and "{{" not in text]
    common = take_common(own, names) if len(own) > 1 else {}
    for step in steps:
        if step.get("env") == {}:
            del step["env"]
    return common


def _telling_failure(job: Job) -> Job:
    """An uploaded step has no key to ask its outcome by."""
    raising = (Assign(_CELL_FAILED, TRUE, span=job.span), Fail(rethrows=True, span=job.span))
    start = 1 if job.body and isinstance(job.body[0], Checkout) else 0
    body = (*job.body[:start], Try(job.body[start:], raising, span=job.span))
    return replace(job, body=body, outputs=(*job.outputs, _CELL_FAILED))


def _field(key: str, asked: Parameter) -> dict[str, Any]:
    label = escape(asked.description or asked.name)
    choices = ("true", "false") if asked.kind == "boolean" else asked.choices
    default = {"default": escape(asked.default)} if asked.default else {}
    if not choices:
        return {"text": label, "key": key, "required": False} | default
    options = [InlineMap(label=escape(choice), value=escape(choice)) for choice in choices]
    return {"select": label, "key": key, "options": options} | default
