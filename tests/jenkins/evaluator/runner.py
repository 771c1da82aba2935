"""Evaluates Groovy, and runs the IR in Python, so that a test can say what a pipeline does."""

import re
from dataclasses import dataclass, field

from jtrans.config.model import Config
from jtrans.ir import steps
from jtrans.ir.expr import Axis, Concat, Lit, Op, Param, Unknown, Var
from jtrans.ir.walk import find_all
from jtrans.jenkins import evaluate


def pipeline_of(source, root=None, libraries=None, **settings):
    return evaluate(source, "Jenkinsfile", root=root, config=Config(**settings), libraries=libraries or {})


def manual(pipeline):
    """The manual findings, with those of the unknown values in its statements."""
    found = [*pipeline.findings, *(unknown.finding for unknown in find_all(pipeline.body, Unknown))]
    return [finding for finding in found if finding.level == "manual"]


def commands(source, **scenario):
    """What `node { source }` runs, and `FAILED` if it ends so."""
    pipeline = pipeline_of(f"node {{\n{source}\n}}")
    assert not [finding for finding in pipeline.findings if finding.level == "manual"]
    return Run(**scenario).of(pipeline)


class Failure(Exception):
    pass


def _item(items, index):
    return items[int(index)] if -len(items) <= int(index) < len(items) else ""


OPERATIONS = {
    "not": lambda a: a != "true",
    "nonempty": bool,
    "equals": lambda a, b: a == b,
    "contains": lambda a, b: b in a,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "less": lambda a, b: float(a) < float(b),
    "less_equal": lambda a, b: float(a) <= float(b),
    "matches": lambda a, b: bool(re.fullmatch(b, a)),
    "finds": lambda a, b: bool(re.search(b, a)),
    "regex_group": lambda a, b, n: (re.search(b, a) or {int(n): ""})[int(n)] or "",
    "list_contains": lambda a, b: b in a,
    "default": lambda a, b: a or b,
    "trim": str.strip,
    "lower": str.lower,
    "upper": str.upper,
    "length": len,
    "replace": str.replace,
    "substring": lambda a, start, end=None: a[int(start) : end and int(end)],
    "add": lambda a, b: int(a) + int(b),
    "subtract": lambda a, b: int(a) - int(b),
    "multiply": lambda a, b: int(a) * int(b),
    "list": lambda *items: list(items),
    "tokenize": lambda a, b: re.findall(f"[^{re.escape(b)}]+", a),
    "split": lambda a, b: a.split(b),
    "regex_replace": lambda a, b, new: re.sub(b, re.sub(r"\$(\d)", r"\\g<\1>", new), a),
    "lines": str.splitlines,
    "size": len,
    "item": _item,
    "join": lambda a, b: b.join(a),
    "append": lambda a, b: [*a, b],
    "extend": lambda a, b: [*a, *b],
    "sort": sorted,
    "unique": lambda a: list(dict.fromkeys(a)),
    "reverse": lambda a: a[::-1],
    "range": lambda a, b: [str(n) for n in range(int(a), int(b) + 1)],
}


@dataclass
class Run:
    params: dict = field(default_factory=dict)
    failing: tuple = ()
    """The first words of the commands that fail."""
    output: str = ""
    log: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)

    def of(self, pipeline):
        try:
            self.block(pipeline.body)
        except Failure:
            self.log.append("FAILED")
        return self.log

    def value(self, expr):
        match expr:
            case Lit(text):
                return text
            case Concat(parts):
                return "".join(map(self.value, parts))
            case Param(name):
                return self.params.get(name, "")
            case Var(name) | Axis(name):
                return self.variables.get(name, "")
            case Op("if", (condition, then, otherwise)):
                return self.value(then if self.holds(condition) else otherwise)
            case Op("and" | "or" as name, args):
                result = (all if name == "and" else any)(map(self.holds, args))
            case Op(name, args):
                result = OPERATIONS[name](*map(self.value, args))
            case _:
                return "?"
        return str(result).lower() if isinstance(result, int) else result

    def holds(self, condition):
        return self.value(condition) == "true"

    def block(self, block):
        for statement in block:
            self.statement(statement)

    def fails(self, block):
        try:
            self.block(block)
        except Failure:
            return True
        return False

    def statement(self, it):
        match it:
            case steps.Run():
                self.command(it)
            case steps.Echo():
                self.log.append(self.value(it.text))
            case steps.Assign():
                self.variables[it.variable] = self.value(it.value)
            case steps.Checkout():
                pass
            case steps.Fail():
                raise Failure
            case steps.If():
                self.block(it.then if self.holds(it.condition) else it.otherwise)
            case steps.Try():
                self.attempt(it)
            case steps.Retry():
                if all(self.fails(it.body) for _ in range(int(self.value(it.attempts)))):
                    raise Failure
            case steps.While():
                while self.block(it.before) or self.holds(it.condition):
                    self.block(it.body)
            case steps.ForEach() | steps.ParallelEach():
                for item in self.value(it.items):
                    self.variables[getattr(it, "variable", None) or it.axis] = item
                    self.block(it.body)
            case steps.Parallel():
                if [branch for branch in it.branches if self.fails([branch])]:
                    raise Failure
            case _:
                self.block(it.body)

    def command(self, step):
        self.log.append(script := self.value(step.script))
        failed = script.split()[0] in self.failing
        if step.status:
            self.variables[step.status] = str(int(failed))
        elif failed:
            raise Failure
        elif step.stdout:
            self.variables[step.stdout] = self.output

    def attempt(self, it):
        self.variables[it.failed] = "true" if (failed := self.fails(it.body)) else ""
        try:
            if failed and it.handler is None:
                raise Failure
            if failed:
                self.block(it.handler)
        finally:
            self.block(it.cleanup)
