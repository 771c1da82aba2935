import ast
import re
from dataclasses import replace
from pathlib import Path

import pytest

import jtrans
from jtrans.config.model import TARGETS
from jtrans.ir.expr import Output
from jtrans.ir.steps import Lock
from jtrans.plan import planner
from jtrans.plan.check import ESTABLISHED_BY, BrokenPlanError, checked_plan
from jtrans.targets import backends
from jtrans.targets.translation import Options

TWO_JOBS = "node('a') { sh 'make' }\nnode('b') { sh 'ship' }"


def prepared(target):
    return backends.prepare(jtrans.convert(TWO_JOBS, target).pipeline, Options(target))


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda first, second: [second, first], "which is not before it"),
        (lambda first, second: [first, first], "two jobs are called"),
        (lambda first, second: [replace(first, title=Output(second.id, "x")), second], "which it does not wait for"),
        (lambda first, second: [replace(first, body=(Lock(first.title, (), span=first.span),))], "has a lock"),
    ],
)
def test_the_checker_names_the_pass_that_broke_the_plan(spoil, problem):
    def spoiling(jobs, planning):
        return spoil(*jobs)

    with pytest.raises(BrokenPlanError, match=f"after spoiling: .*{problem}"):
        checked_plan(prepared("github")[1], [planner.on_jobs(spoiling)])


def test_every_invariant_belongs_to_a_pass():
    names = {step.name for target in TARGETS for step in planner.passes(prepared(target)[0].passes)}
    assert set(ESTABLISHED_BY) <= names


def test_planning_names_no_target():
    """A comment may, to say where a limit comes from."""
    files = list(Path(planner.__file__).parent.rglob("*.py"))
    naming = [
        file.name for file in files if re.search("(?i)" + "|".join(TARGETS), ast.unparse(ast.parse(file.read_text())))
    ]
    assert files
    assert naming == []
