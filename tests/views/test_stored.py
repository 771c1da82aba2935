import json

import jsonschema
import pytest

from jtrans.errors import InputError
from jtrans.ir.expr import Lit
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Stage
from jtrans.resources import data_file
from jtrans.span import Span
from jtrans.views import stored
from tools.write_schemas import schemas


@pytest.mark.parametrize("name", ["ir.schema.json", "audit.schema.json"])
def test_the_schema_is_current(name):
    text = data_file("schemas", name).read_text("utf-8")
    is_current = text == schemas()[name]
    assert is_current, "run `python -m tools.write_schemas`"
    jsonschema.Draft202012Validator.check_schema(json.loads(text))


def test_stored_ir_loads_back_with_its_spans_and_comments(pipeline):
    assert repr(stored.loads(stored.dumps(pipeline))) == repr(pipeline)


def test_deep_nesting_is_validated_without_blowing_up():
    body = ()
    for _ in range(30):
        body = (Stage(Lit("inner"), body, span=Span.point("Jenkinsfile")),)
    pipeline = Pipeline("Jenkinsfile", body)
    assert stored.loads(stored.dumps(pipeline)) == pipeline


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"version": 1', '"version": 2', "version"),
        ('"type": "Run"', '"type": "Walk"', "Walk"),
        ('"type": "Run"', '"type": "Lit"', "Lit"),
        ('"stdout"', '"output"', "output"),
        ('"BRANCH_NAME"', '"BRANCH"', "BRANCH"),
        ('"line": 3', '"line": "3"', "integer"),
    ],
)
def test_json_that_is_not_ir_is_refused(pipeline, old, new, reason):
    with pytest.raises(InputError, match=reason):
        stored.loads(stored.dumps(pipeline).replace(old, new, 1))


@pytest.mark.parametrize("text", ["[]", "null", "[" * 100_000, b"\xff\xfe\x00"], ids=["list", "null", "deep", "binary"])
def test_other_text_is_refused(text):
    with pytest.raises(InputError):
        stored.loads(text)


def test_broken_json_is_refused_with_its_place():
    with pytest.raises(InputError) as caught:
        stored.loads('{\n  "version": }', "ir.json")
    assert (caught.value.file, caught.value.line, caught.value.column) == ("ir.json", 2, 14)
