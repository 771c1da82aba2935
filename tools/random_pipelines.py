"""Writes random small pipelines, each with scenarios that say which commands fail, hang or print.

    python tools/random_pipelines.py OUT --count 300 --seed 1

Each folder holds a Jenkinsfile and a case.toml, for running the Jenkinsfile beside its translations with fake commands.
No outcome depends on the timing of parallel branches: they share no variable, file or stash, and if any of them may
change the build's result, none reads it.
"""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from string import Template
from typing import Any

Lines = list[str]
LABELS = ("linux", "builder", "tester", "deployer")
VERBS = ("compile", "verify", "bundle", "publish", "scan", "measure", "notify")
OUTPUTS = ("yes", "yes", "no", "1.4.2", "two words")
AXES = {"ARCH": ("arm", "x86"), "MODE": ("debug", "release")}
POST_CONDITIONS = ("always", "cleanup", "success", "failure", "unstable", "unsuccessful", "aborted")
IMAGES = ("python:3.12", "node:22", "example/builder:1.4")
BINDINGS = (
    "string(credentialsId: 'api-token', variable: 'T_TOKEN')",
    "usernamePassword(credentialsId: 'index', usernameVariable: 'T_USER', passwordVariable: 'T_PASSWORD')",
    "file(credentialsId: 'settings', variable: 'T_FILE')",
)


def block(head: str, *bodies: Iterable[str]) -> Lines:
    return [f"{head} {{", *(f"    {line}" for body in bodies for line in body), "}"]


def chain(first: Lines, *others: Lines) -> Lines:
    """Joins blocks as in `} else {`."""
    for other in others:
        first = [*first[:-1], f"{first[-1]} {other[0]}", *other[1:]]
    return first


@dataclass
class Known:
    """What earlier steps have made, and a later one may use."""

    values: list[str] = field(default_factory=list)
    files: list[tuple[int, str, str]] = field(default_factory=list)
    """Workspace, folder and path."""
    stashes: list[tuple[str, str]] = field(default_factory=list)
    """Name and path."""

    def copy(self) -> Known:
        return Known(self.values[:], self.files[:], self.stashes[:])

    def add(self, other: Known) -> None:
        self.values += [value for value in other.values if value not in self.values]
        self.files += [file for file in other.files if file not in self.files]
        self.stashes += [stash for stash in other.stashes if stash not in self.stashes]


@dataclass(frozen=True)
class Place:
    known: Known
    depth: int = 0
    workspace: int = 0
    """0 outside any agent."""
    folder: str = ""
    scripted: bool = True
    parallel: bool = False
    axes: tuple[str, ...] = ()
    sets_result: bool = True
    reads_result: bool = True
    limited: bool = False
    in_container: bool = False

    def inner(self, **changes: Any) -> Place:
        return replace(self, depth=self.depth + 1, **changes)

    def uncertain(self) -> Place:
        """Code that may not run: values keep their defaults then, but its files and stashes can't be counted on."""
        return self.inner(known=Known(self.known.values, self.known.files[:], self.known.stashes[:]))


class Steps:
    """Makes steps and Groovy flow, and remembers what the fake commands have to do."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.numbers = count(1)
        self.budget = rng.randint(5, 16)
        self.commands: dict[str, tuple[str, ...]] = {}
        """Each command, with the axes that are its first arguments."""
        self.effects: dict[str, dict[str, Any]] = {}
        self.printers: list[str] = []
        self.may_hang: list[str] = []
        """The commands that a time limit would stop, and that nothing runs beside."""
        self.declarations: Lines = []

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def name(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def command(self, place: Place, **effects: Any) -> str:
        self.budget -= 1
        name = self.name(f"{self.rng.choice(VERBS)}-")
        self.commands[name] = place.axes
        if place.limited and not place.parallel:
            self.may_hang.append(name)
        if effects:
            self.effects[name] = effects
        return " ".join([name, *(f"${axis}" for axis in place.axes)])

    def steps(self, place: Place, most: int = 2) -> Lines:
        return [line for _ in range(self.rng.randint(1, most) if self.budget > 0 else 1) for line in self.step(place)]

    def step(self, place: Place) -> Lines:
        if self.budget <= 0 or place.depth > 5:
            return self.shell(place) if place.workspace else self.node(place)
        on_agent, known, groovy = bool(place.workspace), place.known, place.scripted
        weights: dict[Callable[[Place], Lines], float] = {
            self.shell: 9 * on_agent,
            self.node: 0.7 * (not place.in_container) if on_agent else 12,
            self.produce: 2.5 * on_agent,
            self.consume: 5 * any(file[:2] == (place.workspace, place.folder) for file in known.files),
            self.unstash: 6 * (on_agent and bool(known.stashes) and not place.parallel),
            self.folder: 1.2 * on_agent,
            self.with_env: 1.2,
            self.retry: 1.2,
            self.time_limit: 1.5,
            self.with_credentials: 1.2 * on_agent,
            self.container: 1.2 * (groovy and on_agent and not place.in_container),
            self.catch_error: 1.5 * place.sets_result,
            self.set_result: 0.6 * place.sets_result,
            self.script: 4 * (not groovy),
            self.capture: 3.5 * (groovy and on_agent),
            self.branch: 3 * groovy,
            self.attempt: 2.5 * groovy,
            self.loop: 0.4 * groovy,
            self.fan_out: 0.7 * (groovy and not place.parallel and not place.in_container),
            self.parallel: 1.5 * (groovy and not place.parallel),
        }
        return self.rng.choices(list(weights), list(weights.values()))[0](place)

    def shell(self, place: Place) -> Lines:
        command = self.command(place)
        if self.chance(0.55 if place.known.values else 0.2):
            value = self.rng.choice(place.known.values or ["params.TARGET", "env.BRANCH_NAME"])
            argument = self.rng.choice(["${%s}", "'${%s}'", "--with=${%s}"]) % value
            return ['sh "' + command.replace("$", "\\$") + f' {argument}"']
        if self.chance(0.15):
            return ["sh '''", f"    {command}", f"    {self.command(place)}", "'''"]
        return [f"sh '{command}'"]

    def node(self, place: Place) -> Lines:
        inside = place.inner(workspace=next(self.numbers), folder="")
        return block(f"node('{self.rng.choice(LABELS)}')", self.steps(inside, 3))

    def produce(self, place: Place) -> Lines:
        path = f"out/{self.name('file')}.txt"
        place.known.files.append((place.workspace, place.folder, path))
        lines = [f"sh '{self.command(place, creates={path: 'made'})}'"]
        if self.chance(0.6):
            computed = self.rng.choice(["", "", "-${env.BUILD_NUMBER}", "-${params.TARGET}"])
            name = self.name("stash") + ("".join(f"-${{{axis}}}" for axis in place.axes) or computed)
            place.known.stashes.append((name, path))
            lines.append(f"stash name: \"{name}\", includes: '{path}'")
        return lines

    def consume(self, place: Place) -> Lines:
        paths = [file[2] for file in place.known.files if file[:2] == (place.workspace, place.folder)]
        return [f"sh '{self.command(place, requires=[self.rng.choice(paths)])}'"]

    def unstash(self, place: Place) -> Lines:
        name, path = self.rng.choice(place.known.stashes)
        return [f'unstash "{name}"', f"sh '{self.command(place, requires=[path])}'"]

    def folder(self, place: Place) -> Lines:
        name = self.rng.choice(["app", "lib/core", "my docs"])
        return block(f"dir('{name}')", self.steps(place.inner(folder=f"{place.folder}/{name}")))

    def setting(self, place: Place) -> tuple[str, str]:
        """A variable that the fake commands record, and its value, to be put in double quotes."""
        values = ["plain", "two words", "${params.TARGET}", "on-${env.BRANCH_NAME}"]
        values += [f"${{{value}}}" for value in place.known.values]
        return self.rng.choice(["T_ONE", "T_TWO"]), self.rng.choice(values)

    def with_env(self, place: Place) -> Lines:
        name, value = self.setting(place)
        return block(f'withEnv(["{name}={value}"])', self.steps(place.inner()))

    def retry(self, place: Place) -> Lines:
        return block(self.rng.choice(["retry(2)", "retry(2)", "retry(3)"]), self.steps(place.inner()))

    def limit(self) -> str:
        return f"timeout(time: {self.rng.choice([10, 30, 90])}, unit: 'MINUTES')"

    def time_limit(self, place: Place) -> Lines:
        return block(self.limit(), self.steps(place.inner(limited=True)))

    def with_credentials(self, place: Place) -> Lines:
        return block(f"withCredentials([{self.rng.choice(BINDINGS)}])", self.steps(place.inner()))

    def container(self, place: Place) -> Lines:
        return block(f"docker.image('{self.rng.choice(IMAGES)}').inside", self.steps(place.inner(in_container=True)))

    def catch_error(self, place: Place) -> Lines:
        heads = ["catchError", "warnError('It went wrong')"]
        heads += [f"catchError(buildResult: '{result}', stageResult: 'FAILURE')" for result in ("SUCCESS", "UNSTABLE")]
        return block(self.rng.choice(heads), self.steps(place.uncertain()))

    def set_result(self, place: Place) -> Lines:
        if place.scripted and self.chance(0.5):
            return [f"currentBuild.result = '{self.rng.choice(['UNSTABLE', 'FAILURE'])}'"]
        return ["unstable 'Not quite right'"]

    def script(self, place: Place) -> Lines:
        return block("script", self.steps(place.inner(scripted=True)))

    def capture(self, place: Place) -> Lines:
        command = self.command(place)
        self.printers.append(command.partition(" ")[0])
        value = f"sh(script: '{command}', returnStdout: true).trim()"
        if place.axes:  # Each cell needs a variable of its own.
            name, user = self.name("own"), self.command(place).replace("$", "\\$")
            return [f"def {name} = {value}", f"sh \"{user} '${{{name}}}'\""]
        if place.known.values and not place.parallel and self.chance(0.25):
            return [f"{self.rng.choice(place.known.values)} = {value}"]
        if not place.parallel and self.chance(0.3):
            return [f"{self.name('env.T_SET')} = {value}"]
        self.declarations.append(f"def {(name := self.name('value'))} = 'none'")
        place.known.values.append(name)
        return [f"{name} = {value}"]

    def condition(self, place: Place) -> str:
        options = ["env.BRANCH_NAME == 'main'", "env.BRANCH_NAME != 'main'", "env.BRANCH_NAME.startsWith('release/')"]
        options += ["params.FULL", "!params.FULL", "params.TARGET == 'staging'", "env.CHANGE_ID"]
        options += [f"{value} {self.rng.choice(['==', '!='])} 'yes'" for value in place.known.values[-2:]] * 3
        options += ["currentBuild.currentResult == 'SUCCESS'"] * place.reads_result
        if place.workspace and self.chance(0.2):
            return f"sh(script: '{self.command(place)}', returnStatus: true) {self.rng.choice(['==', '!='])} 0"
        return self.rng.choice([" && ", " || "]).join(self.rng.sample(options, 2 if self.chance(0.2) else 1))

    def branch(self, place: Place) -> Lines:
        head = f"if ({self.condition(place)})"
        if self.chance(0.08):
            return block(head, ["error 'Stopping here'"])
        then = block(head, self.steps(place.uncertain()))
        return chain(then, block("else", self.steps(place.uncertain()))) if self.chance(0.4) else then

    def attempt(self, place: Place) -> Lines:
        parts = [block("try", self.steps(place.uncertain()))]
        if self.chance(0.75):
            error = self.name("problem")
            endings = [[], [], [f"throw {error}"], *([self.set_result(place)] if place.sets_result else [])]
            parts.append(block(f"catch ({error})", self.steps(place.uncertain(), 1), self.rng.choice(endings)))
        if len(parts) == 1 or self.chance(0.35):
            parts.append(block("finally", self.steps(place.inner(), 1)))
        return chain(*parts)

    def loop(self, place: Place) -> Lines:
        name = self.name("item")
        body = block(f'withEnv(["T_ITEM=${{{name}}}"])', self.steps(place.inner(), 1))
        return block(f"for ({name} in ['a', 'b'])", body)

    def side_by_side(self, place: Place, branch: Callable[[Place], Lines], may_set: bool = True) -> list[Lines]:
        sets = place.sets_result and may_set and self.chance(0.5)
        places = [
            place.inner(known=place.known.copy(), parallel=True, sets_result=sets, reads_result=not sets)
            for _ in range(self.rng.choice([2, 2, 3]))
        ]
        branches = [branch(inside) for inside in places]
        for inside in places:
            place.known.add(inside.known)
        return branches

    def cell(self, place: Place, axes: tuple[str, ...], may_set: bool = True) -> Place:
        sets = place.sets_result and may_set and self.chance(0.5)
        return place.inner(known=place.known.copy(), parallel=True, axes=axes, sets_result=sets, reads_result=not sets)

    def keep_stashes(self, place: Place, cell: Place) -> None:
        """Those of the first cell, which no matrix excludes."""
        for name, path in cell.known.stashes[len(place.known.stashes) :]:
            first = Template(name).safe_substitute({axis: values[0] for axis, values in AXES.items()})
            place.known.stashes.append((first, path))

    def fan_out(self, place: Place) -> Lines:
        """A matrix as a scripted pipeline writes it."""
        cell = self.cell(place, ("ARCH",))
        body = block('withEnv(["ARCH=${ARCH}"])', self.node(cell))
        self.keep_stashes(place, cell)
        branch = [f"    {line}" for line in ("[ARCH, {", *(f"    {line}" for line in body), "}]")]
        return [f"parallel({list(AXES['ARCH'])}.collectEntries {{ ARCH ->", *branch, "})"]

    def parallel(self, place: Place) -> Lines:
        def branch(inside: Place) -> Lines:
            body = self.node(inside) if self.chance(0.4) else self.steps(inside)
            return block(f"{self.name('branch')}:", body)

        branches = self.side_by_side(place, branch)
        lines = [f"    {line}" for branch_lines in branches for line in [*branch_lines[:-1], "},"]]
        return ["parallel(", *lines[:-1], "    }", ")"]


class Scripted(Steps):
    def jenkinsfile(self) -> Lines:
        place = Place(Known())
        if self.chance(0.5):
            body = block(f"node('{self.rng.choice(LABELS)}')", self.guarded(place.inner(workspace=next(self.numbers))))
        else:
            body = self.guarded(place)
        parameters = "booleanParam(name: 'FULL', defaultValue: true), string(name: 'TARGET', defaultValue: 'staging')"
        return [f"properties([parameters([{parameters}])])", *self.declarations, "", *body]

    def guarded(self, place: Place) -> Lines:
        stages = [line for _ in range(self.rng.randint(2, 4)) for line in self.stage(place)]
        if self.chance(0.7):
            return stages
        handler = block("catch (e)", self.steps(place.uncertain(), 1), ["throw e"])
        return chain(block("try", stages), handler, block("finally", self.steps(place.uncertain(), 1)))

    def stage(self, place: Place) -> Lines:
        head = f"stage('{self.name('Stage ')}')"
        return block(head, self.stage(place), self.stage(place)) if self.chance(0.1) else block(head, self.steps(place))


class Declarative(Steps):
    skips_unstable = False

    def jenkinsfile(self) -> Lines:
        place, agent = Place(Known(), scripted=False), ["agent none"]
        if self.chance(0.6):
            place, agent = self.agent(place)
        self.skips_unstable = self.chance(0.15)
        parameters = [
            "booleanParam(name: 'FULL', defaultValue: true)",
            "string(name: 'TARGET', defaultValue: 'staging')",
        ]
        options = ["skipStagesAfterUnstable()"] * self.skips_unstable + [self.limit()] * self.chance(0.15)
        inside = replace(place, limited=len(options) > self.skips_unstable)
        pipeline = block(
            "pipeline",
            agent,
            block("parameters", parameters),
            block("options", options) if options else [],
            self.environment(place),
            self.stages(inside, self.rng.randint(2, 4)),
            self.post(place) if self.chance(0.5) else [],
        )
        return [*self.declarations, *[""] * bool(self.declarations), *pipeline]

    def agent(self, place: Place) -> tuple[Place, Lines]:
        lines = ["agent any" if self.chance(0.2) else f"agent {{ label '{self.rng.choice(LABELS)}' }}"]
        if in_container := self.chance(0.2):
            lines = [f"agent {{ docker {{ image '{self.rng.choice(IMAGES)}' }} }}"]
        return replace(place, workspace=next(self.numbers), in_container=in_container), lines

    def environment(self, place: Place) -> Lines:
        name, value = self.setting(place)
        if place.workspace and self.chance(0.08):
            return ["environment { T_KEY = credentials('deploy-key') }"]
        return [f'environment {{ {name} = "{value}" }}'] if self.chance(0.25) else []

    def stages(self, place: Place, number: int) -> Lines:
        return block("stages", *(self.stage(place) for _ in range(number)))

    def stage(self, place: Place) -> Lines:
        head = f"stage('{self.name('Stage ')}')"
        nests = self.budget > 2 and place.depth < 2
        fans_out = nests and not place.parallel and self.chance(0.3)
        directives: Lines = []
        if not fans_out and self.chance(0.3 if place.workspace else 0.9):
            place, directives = self.agent(place)
        directives += self.environment(place)
        if self.chance(0.35):
            directives += self.when(place)
            place = replace(place.uncertain(), depth=place.depth)
        if not fans_out and self.chance(0.1):
            directives.append("options { retry(2) }")
        elif self.chance(0.15):
            directives.append(f"options {{ {self.limit()} }}")
            place = replace(place, limited=True)
        if fans_out and self.chance(0.35):
            body = self.matrix(place)
        elif fans_out:
            body = block("parallel", *self.side_by_side(place, self.stage, not self.skips_unstable))
        elif nests and self.chance(0.2):
            body = self.stages(place.inner(), 2)
        else:
            body = block("steps", self.steps(place.inner()))
        return block(head, directives, body, self.post(place) if self.chance(0.25) else [])

    def when(self, place: Place) -> Lines:
        options = ["branch 'main'", "branch 'release/*'", "not { branch 'main' }", "changeRequest()"]
        options += ["environment name: 'TARGET', value: 'staging'"]
        options += [f"environment name: '{axis}', value: '{AXES[axis][0]}'" for axis in place.axes] * 3
        options += [f"expression {{ {self.condition(replace(place, workspace=0))} }}" for _ in range(5)]
        if self.chance(0.25):
            return block("when", block(self.rng.choice(["anyOf", "allOf"]), self.rng.sample(options, 2)))
        return block("when", ["beforeAgent true"] * self.chance(0.3), [self.rng.choice(options)])

    def matrix(self, place: Place) -> Lines:
        def axis(name: str, values: Iterable[str]) -> Lines:
            return block("axis", [f"name '{name}'", "values " + ", ".join(f"'{value}'" for value in values)])

        axes = tuple(AXES)[: self.rng.randint(1, 2)]
        cell = self.cell(place, axes, not self.skips_unstable)
        directives = block("axes", *(axis(name, AXES[name]) for name in axes))
        if len(axes) > 1 and self.chance(0.5):
            directives += block("excludes", block("exclude", *(axis(name, AXES[name][1:]) for name in axes)))
        if not place.workspace or self.chance(0.6):
            cell, agent = self.agent(cell)
            directives += agent
        stages = self.stages(cell, self.rng.randint(1, 2))
        self.keep_stashes(place, cell)
        return block("matrix", directives, stages)

    def post(self, place: Place) -> Lines:
        conditions = self.rng.sample(POST_CONDITIONS[: None if place.reads_result else 2], self.rng.randint(1, 2))
        return block("post", *(block(name, self.steps(place.uncertain().inner(), 1)) for name in conditions))


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(key)} = {_toml(item)}" for key, item in value.items()) + " }"
    return json.dumps(value)


def _table(header: str, values: dict[str, Any]) -> Lines:
    return [header, *(f"{key} = {_toml(value)}" for key, value in values.items())]


def _scenario(made: Steps, name: str, failures: int, hangs: bool = False) -> Lines:
    rng = made.rng
    flipped = {"event": "manual", "params": {"FULL": False, "TARGET": "production"}}
    starts: list[dict[str, Any]] = [{}, {"branch": "release/2.0"}, {"event": "pull_request", "branch": "fix"}, flipped]
    lines = ["", *_table("[[scenario]]", {"name": name, **(rng.choice(starts) if failures else {})})]
    for command in rng.sample(list(made.commands), min(failures, len(made.commands))):
        cell = "".join(f" {rng.choice(AXES[axis])}" for axis in made.commands[command])
        once = {"times": 1} if made.chance(0.3) else {}
        lines += _table("[[scenario.on]]", {"match": f"^{command}{cell}( |$)", "exit": rng.choice([1, 2]), **once})
    if hangs:
        lines += _table("[[scenario.on]]", {"match": f"^{rng.choice(made.may_hang)}( |$)", "hangs": True})
    outputs = {command: {"stdout": f"{rng.choice(OUTPUTS)}\n"} for command in made.printers}
    for command, effects in {**made.effects, **outputs}.items():
        lines += _table("[[scenario.on]]", {"match": f"^{command}( |$)", **effects})
    return lines


def generate(seed: int, number: int) -> dict[str, str]:
    """The files of one case, which depend on nothing but the arguments."""
    rng = random.Random(f"{seed}:{number}")
    made = Declarative(rng) if number % 2 else Scripted(rng)
    jenkinsfile = made.jenkinsfile()
    case = [f'about = "Random pipeline {number} of seed {seed}"']
    case += _scenario(made, "none-fails", 0) + _scenario(made, "one-fails", 1) + _scenario(made, "several-fail", 3)
    case += _scenario(made, "one-hangs", 0, hangs=True) if made.may_hang else []
    return {"Jenkinsfile": "\n".join(jenkinsfile) + "\n", "case.toml": "\n".join(case) + "\n"}


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args(arguments)
    for number in range(options.count):
        folder = options.out / f"random-{options.seed}-{number:03}"
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in generate(options.seed, number).items():
            (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
