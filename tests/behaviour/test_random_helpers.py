"""Random helpers do the same as shell functions as they do written out."""

import random
import tempfile
from pathlib import Path

import pytest

import jtrans
from jtrans.shell import functions
from tests.behaviour.harness import PLATFORMS, every_target
from tests.behaviour.harness.world import Build, World

VALUES = ["'a'", "'b'", "'1'", "'2'", "''", "'two words'", "'work'", "'x;work y'", "'*'", "'-n'", "params.P", "shared"]
SIMPLE = [
    'sh "work ${x} ${y}"',
    "sh \"work '${x}' lib-${y}.tar\"",
    'sh "X=${x} work 1 a"',
    'sh "test ${x} != 1"',
    'sh "flaky 3"',
    'echo "at ${x} and ${y}"',
    'out = sh(script: "say ${x}", returnStdout: true).trim()',
    'if (sh(script: "test ${y} = a", returnStatus: true) == 0) { out = x }',
    'if (fileExists("mark")) { out = sh(script: "say seen", returnStdout: true).trim() }',
    "sh 'if [ -e mark ]; then rm mark; else touch mark; fi'",
    'sh "work out=${out} ${shared}"',
    "shared = out",
    'if (x == "b") { error "no ${y}" }',
    "writeFile file: 'f', text: y; sh 'work \"$(cat f)\"'",
]
AROUND = [
    'try { BODY } catch (e) { sh "work caught ${shared}" }',
    "try { BODY } finally { sh 'work finally' }",
    "retry(2) { BODY }",
    "dir('sub') { BODY }",
    "withEnv(['X=set']) { BODY }",
    "timeout(time: 90, unit: 'SECONDS') { BODY }",
    "if (params.P != 'q') { BODY }",
    "catchError(buildResult: 'UNSTABLE') { BODY }",
    "sh(script: 'say i j', returnStdout: true).tokenize().each { BODY }",
]


def statements(chance, simple, count, depth=2):
    lines = []
    for _ in range(count):
        if depth and chance.random() < 0.3:
            lines.append(chance.choice(AROUND).replace("BODY", statements(chance, simple, 2, depth - 1)))
        else:
            lines.append(simple())
    return "\n".join(lines)


def source_of(seed):
    chance = random.Random(seed)
    values = chance.sample(VALUES, 4)

    def call(helper, more=()):
        text = f"{helper}({chance.choice([*values, *more])}, {chance.choice([*values, *more])})"
        return chance.choice([text, text, f"shared = {text}", f'sh "work got ${{{text}}}"'])

    def helper(name, simple):
        body = statements(chance, simple, chance.randint(2, 4))
        return f"def {name}(x, y) {{\ndef out = ''\necho 'one'; echo 'two'; echo 'three'\n{body}\nreturn out\n}}\n"

    return (
        "properties([parameters([string(name: 'P', defaultValue: 'p')])])\nshared = 'start'\n"
        + helper("inner", lambda: chance.choice(SIMPLE))
        + helper("outer", lambda: chance.choice([*SIMPLE, *[call("inner", ["x", "y"])] * 5]))
        + f"node {{\n{statements(chance, lambda: call(chance.choice(['inner', 'outer'])), 5)}\n}}\n"
    )


def behaviour(converted, target):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve(), converted, Build(parameters={"P": "p  q"}))
        result = PLATFORMS[target](world)
        return result, world.calls(), [line for line in "".join(world.log).splitlines() if line.startswith("at ")]


@every_target
@pytest.mark.parametrize("seed", range(8))
def test_functions_change_nothing(seed, target, monkeypatch):
    source = source_of(seed)
    shared = jtrans.convert(source, target)
    monkeypatch.setattr(functions, "_is_shorter", lambda *_: False)
    assert behaviour(shared, target) == behaviour(jtrans.convert(source, target), target)
