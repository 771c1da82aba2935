"""Shortened conditions mean the same."""

import random
from itertools import product

from jtrans.ir.build import all_of, any_of, negate, op
from jtrans.ir.expr import Lit, Var
from jtrans.ir.walk import substitute
from jtrans.plan.factoring import factored

VARIABLES = [Var(name) for name in "abc"]
A, B, C = (op("nonempty", variable) for variable in VARIABLES)


def test_what_every_path_tests_is_tested_once():
    paths = any_of(all_of(A, negate(B), C), all_of(negate(A), C))
    assert factored(paths) == all_of(C, any_of(negate(B), negate(A)))


def test_the_meaning_stays():
    chance, terms = random.Random(1), [A, B, C, negate(A), negate(B), negate(C)]
    for _ in range(200):
        condition = any_of(*(all_of(*chance.sample(terms, chance.randint(1, 3))) for _ in range(3)))
        for values in product([Lit(""), Lit("x")], repeat=3):
            given = dict(zip(VARIABLES, values, strict=True))
            assert substitute(factored(condition), given) == substitute(condition, given)
