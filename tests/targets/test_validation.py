import pytest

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


@pytest.mark.parametrize("target", VALID)
def test_a_document_is_held_to_its_own_platforms_schema(target):
    validation.validate(Document("ci.yml", VALID[target], target))
    for other in VALID.keys() - {target}:
        with pytest.raises(OutputError, match="would be invalid"):
            validation.validate(Document("ci.yml", VALID[other], target))


def test_an_invalid_document_names_the_place():
    with pytest.raises(OutputError, match=r"ci\.yml would be invalid at `a\.retry"):
        validation.validate(Document("ci.yml", {"a": Noted({"script": "x", "retry": 9})}, "gitlab"))
