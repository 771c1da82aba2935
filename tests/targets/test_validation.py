import copy
import random

import pytest
from jsonschema import Draft7Validator

from jtrans.errors import OutputError
from jtrans.targets import validation
from jtrans.targets.layout import Noted
from jtrans.targets.translation import Document

VALID = {
    "github": {
        "on": {"push": {"branches": ["main"]}, "workflow_dispatch": {"inputs": {"A": {"type": "boolean"}}}},
        "jobs": {"a": {"runs-on": ["x"], "env": {"A": "b"}, "steps": [{"uses": "a/b@v1"}, {"run": "x", "if": "y"}]}},
    },
    "gitlab": {
        "stages": ["s"],
        "a": {"script": ["x"], "rules": [{"if": "$A", "when": "manual"}], "retry": 1, "cache": {"paths": ["p"]}},
    },
    "buildkite": {
        "env": {"A": "b"},
        "steps": [{"command": "x", "key": "a", "retry": {"automatic": {"limit": 2}}}, "wait", {"block": "Go"}],
    },
}


def damage(data, rng):
    key = rng.choice(list(data)) if isinstance(data, dict) else rng.randrange(len(data))
    if isinstance(data[key], dict | list) and rng.random() < 0.8:
        damage(data[key], rng)
    elif isinstance(data, dict) and rng.random() < 0.4:
        data[key + "x"] = data.pop(key)
    else:
        data[key] = rng.choice([None, True, 99, "text", [], {}, ["a"], {"a": 1}])


@pytest.mark.parametrize("target", VALID)
def test_the_shortcut_agrees_with_the_standard_validator(target):
    rng, verdicts = random.Random(1), set()
    for _ in range(150):
        damage(data := copy.deepcopy(VALID[target]), rng)
        verdicts.add(verdict := Draft7Validator(validation._schema(target)).is_valid(data))
        assert validation._quick_validator(target).is_valid(data) == verdict, data
    assert verdicts == {True, False}


def test_an_invalid_document_names_the_place():
    with pytest.raises(OutputError, match=r"ci\.yml would be invalid at `a\.retry"):
        validation.validate(Document("ci.yml", {"a": Noted({"script": "x", "retry": 9})}, "gitlab"))
