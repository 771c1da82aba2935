"""What the steps of one build share: the blocks around the current step, and the facts about the job."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar

from jtrans.findings import Finding, Rule
from jtrans.ir.build import EMPTY
from jtrans.ir.expr import Expr, Lit, Op, Secret, SecretPart
from jtrans.ir.machine import Agent, Cache, Container, Registry, Scope, Tool, Variables
from jtrans.ir.pipeline import Credential
from jtrans.ir.walk import find
from jtrans.jenkins.evaluator.values import Call, Cell, Value
from jtrans.jenkins.host import Host
from jtrans.jenkins.steps.environment import Environment
from jtrans.jenkins.steps.functions import FunctionCall
from jtrans.jenkins.steps.text import absolute, outline, resolve
from jtrans.span import Span

if TYPE_CHECKING:
    from jtrans.jenkins.steps.pods import Pod

T = TypeVar("T")


@dataclass(eq=False)
class Stay:
    """One `node` block, and what its steps have left on the machine so far."""

    agent: Agent
    span: Span
    pod: Pod | None = None
    tools: dict[tuple[str, str], Tool] = field(default_factory=dict)
    image_commands: dict[str, None] = field(default_factory=dict)
    """The scripts that made a Docker image."""
    visits: Counter[Span] = field(default_factory=Counter)


@dataclass(frozen=True)
class Place:
    """The dynamic scope. Each block step runs its body in a changed copy."""

    stay: Stay | None = None
    folder: Expr = EMPTY
    container: Container | None = None
    overlay: Variables = ()
    """Set by enclosing blocks; the last of a name wins."""
    implied: Variables = ()
    """Variables such as STAGE_NAME, which are exported only to a script that mentions them."""
    has_git_variables: bool = False
    tools: tuple[Tool, ...] = ()
    caches: tuple[Cache, ...] = ()
    registry: Registry | None = None
    pods: tuple[Pod, ...] = ()
    stage_results: tuple[Cell, ...] = ()
    """For each enclosing stage that has a `post`: the result that `catchError` gave to the stage alone."""
    environment_block: Span | None = None
    """The `environment` block whose entries are being worked out."""
    pending: Expr | None = None
    """Inside `post`: the result that the build is heading for beyond its own, or empty."""


class Timer(NamedTuple):
    """A cron specification, and the condition under which it was given."""

    condition: Expr
    spec: str
    span: Span


@dataclass
class Job:
    """Dictionaries stand for ordered sets, since a block may be evaluated twice."""

    timers: dict[Span, dict[Timer, None]] = field(default_factory=dict)
    upstream: dict[str, None] = field(default_factory=dict)
    downstream: dict[str, None] = field(default_factory=dict)
    credentials: dict[str, Credential] = field(default_factory=dict)
    concurrency: Literal["", "queue", "cancel"] = ""
    keep_days: int | None = None
    built_on_push: bool = False
    ignores_pushes: bool = False


class Build:
    def __init__(self, host: Host) -> None:
        self.host, self.config = host, host.config
        self.place = Place()
        self.job = Job()
        self.env = Environment(self)
        self.findings: dict[Finding, None] = {}
        self.tools_by_home: dict[Expr, Tool] = {}
        self.unknown_calls: dict[Finding, Call] = {}
        self.descriptions: set[Finding] = set()
        """The unknown calls that turned out to be arguments of a step."""
        self.on_demand: set[str] = set()
        """Variables whose step is dropped if nothing reads them."""
        self.open_stages: set[Span] = set()
        """The `stage` calls without a block."""
        self.workspaces: dict[Span, Expr] = {}
        self.function_calls: dict[Expr, FunctionCall] = {}
        """For a plugin's script, the call that does the same. It is used if the function would be called often."""
        self.unarchives: set[Span] = set()
        self.keyed_caches: dict[tuple[Span, Span, Expr], tuple[Expr, ...]] = {}
        """For each agent, `cache` step and folder: the key that it saves under, and those that it also restores."""
        self.sonar_token: Expr | None = None
        self._sources: dict[str, str] = {}
        self._cells: dict[str, Cell] = {}

    def within(self, body: Callable[[], T], **changes: Any) -> T:
        outer = self.place
        self.place = replace(outer, **changes)
        try:
            return body()
        finally:
            self.place = outer

    def with_variables(self, variables: Variables, body: Callable[[], T]) -> T:
        return self.within(body, overlay=self.env.overlaid(variables))

    def on_windows(self) -> bool:
        from jtrans.ir.labels import system_of

        stay = self.place.stay
        return stay is not None and system_of(stay.agent.label, self.config) == "windows"

    def path_to(self, path: Expr) -> Expr:
        """`path` as seen from the current folder; relative to the workspace if it can be."""
        return resolve(self.place.folder, path, not isinstance(path, Lit) and self.on_windows())

    def absolute_path_to(self, path: Expr) -> Expr:
        return absolute(self.path_to(path), self.on_windows())

    def scope(self, script: Expr = EMPTY, extra: Variables = ()) -> Scope:
        """For a step that starts a process."""
        place = self.place
        mentioned = set(re.findall(r"\w+", outline(script)))
        variables = dict(self.env.exported(mentioned)) | dict(extra)
        if place.container and not place.container.name:
            variables.pop("PATH", None)  # The Docker plugin does not pass it in.
        env = tuple(variables.items())
        tools = [*place.tools, *(place.stay.tools.values() if place.stay else ())]
        if self.tools_by_home:
            tools += [self.tools_by_home[home] for home in find((script, env), Op) if home in self.tools_by_home]
        distinct = {(tool.kind, tool.name): tool for tool in tools}
        return Scope(env, place.folder, place.container, tuple(distinct.values()), place.caches)

    def visit(self, span: Span) -> int:
        """How often this agent has been at `span` before."""
        visits = self.place.stay.visits if self.place.stay else Counter()
        visits[span] += 1
        return visits[span] - 1

    def file_scope(self) -> Scope:
        """For a step that only touches files."""
        return Scope(folder=self.place.folder, container=self.place.container, caches=self.place.caches)

    def secret(self, credential: str, part: SecretPart, span: Span) -> Secret:
        kinds = {"username": "username-password", "password": "username-password"}
        kind = "ssh-key" if part in ("key", "passphrase") else kinds.get(part, part)
        self.job.credentials.setdefault(credential, Credential(credential, kind, span))
        return Secret(credential, part)

    def cell(self, name: str, initial: Value = None) -> Cell:
        """Build-wide state that branches and loops keep track of."""
        if name not in self._cells:
            self._cells[name] = self.host.cell(initial, name, since_start=True)
        return self._cells[name]

    def source(self, span: Span) -> str:
        """The whole file that `span` is in."""
        if span.file not in self._sources:
            self._sources[span.file] = self.host.source(Span(span.file, 1, 1, 10**9, 1))
        return self._sources[span.file]

    def report(self, rule: Rule, span: Span, message: str, help: str = "", subject: str = "") -> None:
        self.findings[self.host.finding(rule, span, message, help, subject)] = None

    def unknown(self, rule: Rule, span: Span, message: str, help: str = "", subject: str = "") -> Value:
        return self.host.unknown(self.host.finding(rule, span, message, help, subject))
