"""What a backend offers to the code that places its jobs, and what it gets back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Protocol

from jtrans.findings import Finding
from jtrans.ir.expr import Expr, Secret
from jtrans.ir.machine import Variables
from jtrans.targets.translation import Options, Translation


class Site(Protocol):
    @property
    def options(self) -> Options: ...

    @property
    def translation(self) -> Translation: ...

    def native(self, value: Expr, /) -> str | None:
        """The value for a key that the platform expands before the job starts; None if it is not known by then."""

    def secret(self, secret: Secret, /) -> str:
        """Registers a secret, and gives its name on the platform."""

    def uses(self, name: str, /) -> str:
        """Registers an action or a plugin, and gives it with its version."""


@dataclass(slots=True)
class Placement:
    keys: dict[str, Any] = field(default_factory=dict)
    """Keys of the job: its runner, container, services and caches."""
    is_self_hosted: bool = False
    steps: list[dict[str, Any]] = field(default_factory=list)
    """GitHub steps that follow the checkout."""
    last_steps: list[dict[str, Any]] = field(default_factory=list)
    env: Variables = ()
    """Variables for all of the job's steps. Those that the pipeline sets win over them."""
    before: list[str] = field(default_factory=list)
    """Shell lines to run first."""
    problems: list[Finding] = field(default_factory=list)
    """Manual findings, each of which needs a placeholder that fails."""
