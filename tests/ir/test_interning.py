"""Equal nodes are one object, however they were made."""

import copy
import dataclasses
import pickle
import weakref

from jtrans.ir import interning
from jtrans.ir.expr import Concat, Env, Lit, Op, Var
from jtrans.ir.machine import Scope


def test_every_way_to_make_a_node_gives_the_same_one():
    scope = Scope(env=(("A", Op("trim", (Concat((Lit("a"), Var("b"))),))),))
    assert pickle.loads(pickle.dumps(scope)) is scope
    assert copy.deepcopy(scope) is scope
    assert dataclasses.replace(Scope(), env=scope.env) is scope
    assert Var("b") != Env("b")


def test_a_sweep_frees_what_nothing_holds_and_keeps_the_rest():
    kept = Op("trim", (Var("kept by the test"),))
    inner = weakref.ref(Op("trim", (Var("dropped by the test"),)).args[0])
    interning._sweep()
    assert inner() is None
    assert Op("trim", (Var("kept by the test"),)) is kept
