"""Values that one place works out, and keeps in variables for later steps or jobs."""

from __future__ import annotations

from collections.abc import Mapping

from jtrans.ir.build import TRUE, is_condition
from jtrans.ir.expr import Expr
from jtrans.ir.steps import Assign, Block, If, Statement
from jtrans.span import Span


def assigning(names: Mapping[Expr, str], span: Span) -> Block:
    """A condition's variable is a flag."""
    return tuple(
        raising(name, value, span) if is_condition(value) else Assign(name, value, span=span)
        for value, name in names.items()
    )


def raising(flag: str, condition: Expr, span: Span) -> Statement:
    return If(condition, (Assign(flag, TRUE, span=span),), span=span)
