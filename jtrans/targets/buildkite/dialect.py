"""What Buildkite fills in when a pipeline is uploaded."""

from __future__ import annotations

import re
from functools import partial

from jtrans.ir.build import parts_of
from jtrans.ir.expr import Axis, Env, Expr, Lit, Op, Param
from jtrans.ir.pipeline import Pipeline
from jtrans.targets.buildkite.capabilities import CAPABILITIES
from jtrans.targets.buildkite.conditions import comparison
from jtrans.targets.buildkite.facts import FACTS, KNOWN_AT_UPLOAD, escape, looks_secret
from jtrans.targets.buildkite.matrix import placeholder
from jtrans.targets.conditions import Printer
from jtrans.targets.dialect import Dialect
from jtrans.targets.translation import Options


class Buildkite(Dialect):
    capabilities = CAPABILITIES
    # The upload cannot expand a name that starts with an underscore.
    reserved_prefixes = ("BUILDKITE", "_", "BK")
    facts = FACTS

    def __init__(self, pipeline: Pipeline, options: Options) -> None:
        super().__init__(pipeline, options)
        self.condition = Printer(partial(comparison, self), Op("nonempty", (Env("BUILDKITE_BRANCH"),)))

    def parameter_name(self, name: str) -> str:
        """A matrix's value can only reach its cell through `env`."""
        own = super().parameter_name(name)
        return f"{own}_VALUE" if looks_secret(own) and name not in self.parameters else own

    def native(self, value: Expr, /) -> str | None:
        text = ""
        for part in parts_of(self.expanded(value)):
            match part:
                case Lit():
                    text += escape(part.text)
                case _ if text.endswith("\\"):
                    return None
                case Param(name) | Op("default", (Param(name), _)) if looks_secret(self.parameter_name(name)):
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

    def rule(self, condition: Expr, /) -> str | None:
        return self.condition(self.expanded(condition))
