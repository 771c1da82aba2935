"""Where code runs: its file, its `this`, and its local variables."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jtrans.groovy import ast
from jtrans.jenkins.evaluator.values import Cell, Closure, HostObject, MapValue, Value

if TYPE_CHECKING:
    from jtrans.jenkins.evaluator.classes import UserClass


@dataclass(eq=False)
class SourceFile:
    name: str
    tree: ast.Script
    classes: dict[str, Value] = field(default_factory=dict)
    """What each class name has turned out to mean in this file."""


@dataclass(eq=False)
class Script(HostObject):
    """A Jenkinsfile, a loaded file, or a file of a library that has no class."""

    source: SourceFile
    binding: MapValue
    name: str = ""
    """Its name as a library's global variable."""
    fields: dict[str, Cell] = field(default_factory=dict)
    methods: dict[str, list[ast.Method]] = field(default_factory=dict)
    type_name = "Script"


@dataclass(slots=True, eq=False)
class Activation:
    """One call of a method or a closure, or one run of a script."""

    source: SourceFile
    this: Value
    owner_class: UserClass | None = None
    closure: Closure | None = None
    delegate: Value = None
    strategy: int = 0


class Frame:
    """The local variables of one block."""

    __slots__ = ("activation", "parent", "variables")

    def __init__(self, activation: Activation, parent: Frame | None = None) -> None:
        self.activation, self.parent = activation, parent
        self.variables: dict[str, Cell] = {}

    def inner(self) -> Frame:
        return Frame(self.activation, self)

    def find(self, name: str) -> Cell | None:
        frame: Frame | None = self
        while frame:
            if name in frame.variables:
                return frame.variables[name]
            frame = frame.parent
        return None

    def receivers(self) -> list[Value]:
        """The objects that a bare name or call may belong to, in the order that Groovy asks them."""
        return _receivers(self.activation)


def _receivers(activation: Activation) -> list[Value]:
    if activation.closure is None:
        return [activation.this]
    owners = _receivers(activation.closure.frame.activation)
    if activation.delegate is None or activation.strategy == 2:
        return owners
    if activation.strategy == 0:
        return [*owners, activation.delegate]
    return [activation.delegate] if activation.strategy == 3 else [activation.delegate, *owners]
