"""A container's `args`: from Jenkins' one string to words, and from words to the options of `docker run`."""

from __future__ import annotations

import re
from typing import Any, get_args

from jtrans.ir.build import EMPTY, concat, op, parts_of
from jtrans.ir.expr import Context, Env, Expr, Fact, Lit, Op, SecretFile
from jtrans.ir.labels import known_text
from jtrans.ir.machine import Container, Variables
from jtrans.ir.steps import Run
from jtrans.ir.walk import find
from jtrans.plan.machines.commands import steps_in
from jtrans.plan.model import Job
from jtrans.records import record

WORKSPACE = Context("WORKSPACE")
DOCKER_SOCKET = "/var/run/docker.sock"

_FACTS: dict[str, Any] = {name: name for name in get_args(Fact) if name not in ("CAUSE", "CANCELLED", "TIMED_OUT")}
_VARIABLE = re.compile(r"\$(?:(\$)|(\w+)|\{([\w.]+)\})")
_LONG_NAMES = {
    "-c": "--cpu-shares", "-d": "--detach", "-e": "--env", "-h": "--hostname", "-i": "--interactive",
    "-l": "--label", "-m": "--memory", "-p": "--publish", "-P": "--publish-all", "-q": "--quiet", "-t": "--tty",
    "-u": "--user", "-v": "--volume", "-w": "--workdir", "--net": "--network",
}  # fmt: skip
_SWITCHES = frozenset(
    {
        "--detach", "--init", "--interactive", "--no-healthcheck", "--oom-kill-disable", "--privileged",
        "--publish-all", "--quiet", "--read-only", "--rm", "--sig-proxy", "--tty",
    }
)  # fmt: skip
# Jenkins starts and removes the container in its own way, and its own `-w` comes last.
_WITHOUT_EFFECT = frozenset({"--detach", "--interactive", "--quiet", "--rm", "--sig-proxy", "--tty", "--workdir"})


@record
class Flag:
    name: str
    """The long form, such as `--volume`; empty for a word that is not known to be one option."""
    value: Expr | None = None

    @property
    def text(self) -> str:
        """The known part of the value."""
        return known_text(self.value or EMPTY, "…")

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name} {self.text}".strip()


@record
class Mount:
    source: Expr
    target: Expr
    mode: Expr = EMPTY


def docker_words(container: Container, env: Variables) -> list[Expr]:
    """The container's arguments, split and expanded as Jenkins does it.

    A run-time part that may hold several words comes as `tokenize`. A pod's container has its arguments from
    `with_gpus`.
    """
    variables = dict(env)
    words: list[Expr] = []
    is_value = False
    for parts, quoted in _split(container.args):
        word = concat(*(_expanded(part.text, variables) if isinstance(part, Lit) else part for part in parts))
        words.append(op("tokenize", word, " ") if not quoted and _may_be_several(parts, is_value) else word)
        is_value = not is_value and isinstance(word, Lit) and _wants_value(word.text)
    return words


def _split(args: Expr) -> list[tuple[tuple[Expr, ...], bool]]:
    """Each word's parts, and whether it had quotes."""
    words: list[tuple[tuple[Expr, ...], bool]] = []
    pieces: list[Expr | str] = []
    quote, quoted = "", False
    for part in (*parts_of(args), None):
        if part is not None and not isinstance(part, Lit):
            pieces.append(part)
            continue
        for char in re.findall(r"""\\["'\\ ]|.""", part.text, re.S) if part else [""]:
            if not char or (char.isspace() and not quote):
                words += [(parts_of(concat("", *pieces)), quoted)] if pieces or quoted else []
                pieces, quoted = [], False
            elif char == quote or (not quote and char in ("'", '"')):
                quote, quoted = "" if quote else char, True
            else:
                pieces.append(char[-1] if quote != "'" else char)
    return words


def _expanded(text: str, variables: dict[str, Expr]) -> Expr:
    pieces: list[Expr | str] = []
    at = 0
    for match in _VARIABLE.finditer(text):
        name = match[2] or match[3]
        outer = Context(_FACTS[name]) if name in _FACTS else Env(name) if name and name.isidentifier() else match[0]
        pieces += [text[at : match.start()], match[1] or variables.get(name, outer)]
        at = match.end()
    return concat(*pieces, text[at:])


def _may_be_several(parts: tuple[Expr, ...], is_value: bool) -> bool:
    unknown = [part for part in parts if not isinstance(part, Lit | Context | SecretFile)]
    sides = [side for part in unknown if isinstance(part, Op) and part.name == "if" for side in part.args[1:]]
    if any(" " in lit.text for side in sides for lit in find(side, Lit)):
        return True
    return bool(unknown) and not is_value and parts[0] in unknown


def _wants_value(word: str) -> bool:
    if word.startswith("--"):
        return "=" not in word and word not in _SWITCHES
    return bool(re.fullmatch(r"-[diPqt]*[cehlmpuvw]", word))


def job_flags(job: Job, container: Container) -> list[Flag]:
    """The options of one of a job's containers, with the variables of the first script in it."""
    runs = (step for step in steps_in(job.body) if isinstance(step, Run) and step.role == "user")
    inside = None if container == job.container else container
    return flags_of(container, job.env + next((run.scope.env for run in runs if run.scope.container == inside), ()))


def flags_of(container: Container, env: Variables) -> list[Flag]:
    """The options that make a difference to the steps in the container."""
    rest = docker_words(container, env)[::-1]
    flags = []
    while rest:
        word = rest.pop()
        head, *tail = parts_of(word) or [EMPTY]
        if not isinstance(head, Lit) or not re.match(r"--?\w", head.text):
            flags.append(Flag("", word))
            continue
        if head.text.startswith("--"):
            name, equals, text = head.text.partition("=")
        else:
            name, text = head.text[:2], head.text[2:]
            if _LONG_NAMES.get(name) in _SWITCHES and text:
                rest.append(concat(f"-{text}", *tail))
                text, tail = "", []
            equals, text = text[:1], text.removeprefix("=")
        name = _LONG_NAMES.get(name, name)
        if equals or tail:
            value: Expr | None = concat(text, *tail)
        else:
            value = rest.pop() if rest and name not in _SWITCHES else None
        if isinstance(value, Op) and value.name == "tokenize":
            flags += [Flag("", concat(name, " ", value.args[0]))]
        elif not (name in _SWITCHES and value == Lit("false")):
            flags.append(Flag(name, None if name in _SWITCHES else value or EMPTY))
    return [flag for flag in dict.fromkeys(map(_as_volume, flags)) if not _is_implied(flag)]


def _as_volume(flag: Flag) -> Flag:
    """A plain `--mount` in the shorter form that every platform has."""
    if flag.name != "--mount" or flag.value is None:
        return flag
    fields = {known_text(key, " "): value for key, value in (cut(field, "=") for field in split(flag.value, ","))}
    kind, source = fields.pop("type", Lit("volume")), fields.pop("source", None) or fields.pop("src", None)
    target = fields.pop("target", None) or fields.pop("dst", None) or fields.pop("destination", None)
    read_only = fields.pop("readonly", None) in (EMPTY, Lit("true"), Lit("1"))
    if fields or not source or not target or kind not in (Lit("bind"), Lit("volume")):
        return flag
    return Flag("--volume", concat(source, ":", target, ":ro" if read_only else ""))


def _is_implied(flag: Flag) -> bool:
    mount = mount_of(flag)
    return flag.name in _WITHOUT_EFFECT or (mount is not None and mount.source == mount.target == WORKSPACE)


def mount_of(flag: Flag) -> Mount | None:
    if flag.name != "--volume" or flag.value is None:
        return None
    source, rest = cut(flag.value, ":")
    return Mount(source, *cut(rest, ":")) if rest != EMPTY else None


def variable_of(flag: Flag) -> tuple[str, Expr] | None:
    """The name and value of `--env NAME=value`."""
    if flag.name != "--env" or flag.value is None or "=" not in flag.text:
        return None
    name, value = cut(flag.value, "=")
    return (name.text, value) if isinstance(name, Lit) and name.text.isidentifier() else None


def cut(value: Expr, mark: str) -> tuple[Expr, Expr]:
    """What comes before and after the first `mark` in the known text."""
    parts = parts_of(value)
    for index, part in enumerate(parts):
        if isinstance(part, Lit) and mark in part.text:
            before, _, after = part.text.partition(mark)
            return concat(*parts[:index], before), concat(after, *parts[index + 1 :])
    return value, EMPTY


def split(value: Expr, mark: str) -> list[Expr]:
    pieces = []
    while value != EMPTY:
        piece, value = cut(value, mark)
        pieces.append(piece)
    return pieces


def under(path: Expr, folder: Expr) -> Expr | None:
    """The rest of a path that starts with the run-time value `folder`: empty, or starting with a slash."""
    head, *rest = parts_of(path) or [EMPTY]
    tail = concat(*rest)
    return tail if head == folder and (tail == EMPTY or known_text(tail, " ").startswith("/")) else None
