from dataclasses import replace

from jtrans.ir.build import TRUE, concat, op
from jtrans.ir.expr import Lit, Op, Param, Var
from jtrans.ir.machine import Scope
from jtrans.ir.steps import Assign, If, Run
from jtrans.ir.walk import find, find_all, has, map_values, read_counts, substitute_all, walk, written
from jtrans.span import Span

SPAN = Span.point("Jenkinsfile")
SCOPE = Scope(env=(("A", op("trim", Var("a"))), ("B", Param("B"))))
RUN = Run(concat("go ", Var("b"), Var("a")), scope=SCOPE, span=SPAN)


def test_finds_in_order_and_with_repeats():
    for _ in range(2):
        assert find(RUN, Var) == [Var("a"), Var("b"), Var("a")]
        find(RUN, Var).clear()
    assert find_all([RUN, RUN], Var) == [Var("a"), Var("b")]


def test_a_changed_copy_does_not_keep_the_answers_of_the_original():
    test = If(TRUE, (Assign("a", Lit("1"), span=SPAN), RUN), span=SPAN)
    assert written([test]) == ["a"] and has(RUN, Param) and len(list(walk([test]))) == 3
    copy = replace(test, then=(replace(RUN, scope=Scope(), stdout="out"),))
    assert written([copy]) == ["out"] and not has(copy.then[0], Param) and len(list(walk([copy]))) == 2


def test_kinds_leave_the_rest_unvisited():
    seen = []
    assert map_values(RUN, lambda value: seen.append(value) or value, Param) is RUN
    assert seen == [Param("B")]


def test_substitution_folds_and_keeps_a_scope_shared():
    first, second = substitute_all((RUN, replace(RUN, script=Lit("other"))), {Var("a"): Lit(" x ")})
    assert first.scope is second.scope and first.scope.env[0] == ("A", Lit("x")) and not has(first, Op)


def test_each_read_counts():
    assert read_counts((RUN, RUN)) == {"a": 4, "b": 2}
