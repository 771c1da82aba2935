"""An error that is caught across jobs must not fail its job, or the run would be red. It becomes a flag instead."""

from __future__ import annotations

from dataclasses import replace

from jtrans.findings import Finding
from jtrans.ir.build import EMPTY, TRUE, any_of, negate, op
from jtrans.ir.expr import Expr, Var
from jtrans.ir.steps import (
    Assign,
    Block,
    Echo,
    Fail,
    If,
    Input,
    Matrix,
    Node,
    Parallel,
    ParallelEach,
    Run,
    SetResult,
    Statement,
    Try,
    Untranslated,
)
from jtrans.ir.walk import blocks, contains, map_blocks, walk
from jtrans.plan import rules
from jtrans.plan.effects import WRAPPERS, can_fail, surely, swallows
from jtrans.plan.names import Names
from jtrans.plan.planning import Planning
from jtrans.records import record
from jtrans.span import Span


@record
class LossWatch(Try):
    """Its jobs catch their own errors, so they fail only if they lose their runner or never get going."""


def dooms(handler: Block) -> bool:
    """The build fails once this has run, so the job whose error it handles may as well be red."""
    return any(isinstance(s, SetResult) and s.result != "UNSTABLE" for s in surely(handler))


def soften_caught_errors(block: Block, planning: Planning) -> Block:
    return _Softener(planning.names, planning.findings, not contains(block, Input)).hard(block)


def _is_fallback(handler: Block) -> bool:
    return contains(handler, Node) and any(isinstance(s, Run) and s.role == "user" for s in walk(handler))


def _raised(flag: str) -> Expr:
    return op("nonempty", Var(flag))


class _Softener:
    def __init__(self, names: Names, findings: list[Finding], may_watch: bool) -> None:
        """Not every platform can open a gate after a failed job, so with one a lost runner just ends the run."""
        self.names, self.findings, self.may_watch = names, findings, may_watch

    def hard(self, block: Block) -> Block:
        result: list[Statement] = []
        for statement in block:
            if isinstance(statement, Node) or not contains((statement,), Node, Input):
                result.append(statement)
            elif isinstance(statement, Try) and swallows(statement) and not dooms(statement.handler or ()):
                flag, span = statement.failed or self.names.claim("caught"), statement.span
                handler = If(_raised(flag), self.hard(statement.handler or ()), span=span)
                body = self.afresh(statement.body, flag, span)
                if self.may_watch and contains(body, Node) and _is_fallback(statement.handler or ()):
                    body = (LossWatch(body, (Assign(flag, TRUE, span=span),), span=span),)
                body += (handler,)
                result += [Try(body, None, self.hard(statement.cleanup), span=span)] if statement.cleanup else body
            else:
                result.append(map_blocks(statement, self.hard))
        return tuple(result)

    def afresh(self, block: Block, flag: str, span: Span) -> Block:
        """The attempts of a `retry` are copies of one block, which share its flags."""
        return (Assign(flag, EMPTY, span=span), *self.soft(block, flag))

    def soft(self, block: Block, flag: str) -> Block:
        """The block, raising `flag` and skipping the rest where it would have failed."""
        result: list[Statement] = []
        guarded = False
        for statement in block:
            new = self.statement(statement, flag)
            result += [If(negate(_raised(flag)), new, span=statement.span)] if guarded else new
            guarded = guarded or can_fail((statement,))
        return tuple(result)

    def statement(self, statement: Statement, flag: str) -> Block:
        span = statement.span
        raising = Assign(flag, TRUE, span=span)
        match statement:
            case Untranslated():
                return (statement,)
            case _ if not can_fail((statement,)):
                return self.hard((statement,))
            case Input():
                message = "a `catch` lets the build go on when this `input` is declined or times out; a gate cannot"
                advice = "cancel the run instead of declining, or ask with a parameter"
                self.findings.append(rules.DECLINED_GATE.at(span, message, advice))
                return (statement,)
            case Fail():
                return (raising,) if statement.message == EMPTY else (Echo(statement.message, span=span), raising)
            case Node():
                return (replace(statement, body=(Try(statement.body, (raising,), span=span),)),)
            case Try() if contains((statement,), Node, Input):
                return self.attempt(statement, raising)
            case Parallel():
                branches = tuple(replace(b, body=self.soft(b.body, flag)) for b in statement.branches)
                return (replace(statement, branches=branches),)
            case _ if isinstance(statement, (*WRAPPERS, If, Matrix, ParallelEach)) and blocks(statement):
                return (map_blocks(statement, lambda inner: self.soft(inner, flag)),)
        return (Try((statement,), (raising,), span=span),)

    def attempt(self, statement: Try, raising: Assign) -> Block:
        span = statement.span
        escaping = own = statement.failed or self.names.claim("caught")
        result = self.afresh(statement.body, own, span)
        if statement.handler is not None:
            escaping = self.names.claim("caught")
            result += (If(_raised(own), self.soft(statement.handler, escaping), span=span),)
        cleaning = self.names.claim("caught")
        result += self.soft(statement.cleanup, cleaning)
        return (*result, If(any_of(_raised(escaping), _raised(cleaning)), (raising,), span=span))
