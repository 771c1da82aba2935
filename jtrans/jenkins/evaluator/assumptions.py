"""What is known to hold on the path under evaluation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from jtrans.ir.build import FALSE, TRUE, concat, is_condition, negate, op, terms_of
from jtrans.ir.expr import Concat, Expr, Lit, Op
from jtrans.jenkins.evaluator import limits
from jtrans.jenkins.evaluator.budget import Budget
from jtrans.jenkins.evaluator.store import Cell, Record, Store, Table


class Truths:
    """Immutable. `truths` maps conditions to `TRUE` or `FALSE`, and `values` expressions to the text they equal."""

    __slots__ = ("simplified", "truths", "values")

    def __init__(self, truths: dict[Expr, Expr], values: dict[Expr, Expr]) -> None:
        self.truths, self.values = truths, values
        self.simplified: dict[tuple[Expr, bool], Expr] = {}

    def given(self, condition: Expr, options: Mapping[Expr, Sequence[str]]) -> Truths:
        if isinstance(condition, Lit):
            return self
        truths, values = self.truths.copy(), self.values.copy()
        if len(truths) > limits.MAX_FACTS:
            truths = dict(list(truths.items())[-limits.MAX_FACTS // 2 :])
        for term, holds in _literals(condition, True):
            truths[term] = TRUE if holds else FALSE
            match term:
                case Op("equals", (subject, Lit() as text)) if holds:
                    values[subject] = text
                case Op("equals" | "nonempty", (subject, *_)) if subject in options:
                    left = [text for text in options[subject] if not _ruled_out(op("equals", subject, text), truths)]
                    if len(left) == 1:
                        values[subject] = Lit(left[0])
        return Truths(truths, values)

    def simplify(self, expr: Expr, substitute: bool = False) -> Expr:
        """With `substitute`, an expression that is known to equal a text becomes it; in a condition it always does."""
        if not self.truths or isinstance(expr, Lit):
            return expr
        if substitute and self.values and expr in self.values:
            return self.values[expr]
        if not isinstance(expr, Concat | Op):
            return expr
        if (known := self.simplified.get((expr, substitute))) is None:
            known = self.simplified[expr, substitute] = self._simplify(expr, substitute)
        return known

    def _simplify(self, expr: Concat | Op, substitute: bool) -> Expr:
        if isinstance(expr, Concat):
            parts = tuple([self.simplify(part, substitute) for part in expr.parts])
            return expr if parts == expr.parts else concat(*parts)
        tests = is_condition(expr)
        if tests and expr in self.truths:
            return self.truths[expr]
        if expr.name == "default":
            filled = self.simplify(op("nonempty", expr.args[0]))
            if isinstance(filled, Lit):
                return self.simplify(expr.args[0 if filled == TRUE else 1], substitute)
        args = tuple([self.simplify(arg, substitute or tests) for arg in expr.args])
        if args == expr.args:
            return expr
        simpler = op(expr.name, *args)
        if tests and negate(simpler) in self.truths:
            return negate(self.truths[negate(simpler)])
        return self.truths.get(simpler, simpler) if tests else simpler


def _ruled_out(condition: Expr, truths: Mapping[Expr, Expr]) -> bool:
    return truths.get(condition) == FALSE or truths.get(negate(condition)) == TRUE


def _literals(condition: Expr, holds: bool) -> Iterator[tuple[Expr, bool]]:
    if isinstance(condition, Op) and condition.name == "not":
        yield from _literals(condition.args[0], not holds)
    elif len(terms := terms_of(condition, "and" if holds else "or")) > 1:
        for term in terms:
            yield from _literals(term, holds)
    else:
        yield condition, holds


class Assumptions(Record):
    def __init__(self, budget: Budget, store: Store) -> None:
        super().__init__(store)
        self.budget = budget
        self.known = Truths({}, {})
        self.depth = 0
        """The number of undecided branches and run-time loops around this point."""
        self.unmarked: Table[Cell, Any] = Table(store)
        """Cells written since the last statement that may fail, with the values that they had there."""
        self.options: Table[Expr, Sequence[str]] = Table(store)

    def assume(self, condition: Expr) -> None:
        self.budget.spend(len(self.known.truths) // 50)
        self.known = self.known.given(condition, self.options)

    def decide(self, condition: Expr) -> Expr:
        if self.known.truths and not isinstance(condition, Lit):
            return self.simplify(condition)
        return condition

    def simplify(self, expr: Expr, substitute: bool = False) -> Expr:
        before = len(self.known.simplified)
        simpler = self.known.simplify(expr, substitute)
        self.budget.spend(1 + len(self.known.simplified) - before)
        return simpler

    def declare_options(self, atom: Expr, options: Sequence[str]) -> None:
        """Says that a parameter or an axis has one of these values."""
        self.options[atom] = tuple(dict.fromkeys(options))
