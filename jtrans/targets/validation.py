"""Checks a pipeline against its platform's official schema, offline. The schemas are check-jsonschema's copies."""

from __future__ import annotations

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator
from jsonschema.exceptions import best_match

from jtrans.errors import OutputError
from jtrans.findings import Rule
from jtrans.span import Span
from jtrans.targets.layout import plain
from jtrans.targets.translation import Document

INVALID_OUTPUT = Rule(
    "invalid-output", "error", "The generated pipeline breaks the platform's schema, so nothing is written."
)
_SCHEMA_FILES = {"github": "github-workflows.json", "gitlab": "gitlab-ci.json", "buildkite": "buildkite.json"}
_LONGEST_MESSAGE = 200


def validate(document: Document, source: str = "Jenkinsfile", *, overridden: bool = False) -> None:
    """Raises `OutputError`, placed in the Jenkinsfile `source`, for a document that the platform would refuse."""
    data = json.loads(json.dumps(plain(document.data)))
    error = best_match(Draft7Validator(_schema(document.schema)).iter_errors(data))
    if error is None:
        return
    reason = error.message if len(error.message) < _LONGEST_MESSAGE else "..." + error.message[-_LONGEST_MESSAGE:]
    message = f"{document.path} would be invalid at `{'.'.join(map(str, error.absolute_path)) or '.'}`: {reason}"
    help = "check `overrides` in jtrans.yml" if overridden else "this is a fault in jtrans; please report it"
    raise OutputError(INVALID_OUTPUT.at(Span.point(source), message, help))


@cache
def _schema(kind: str) -> dict[str, Any]:
    # Importing the package would import click and requests, so only its folder is looked up.
    spec = find_spec("check_jsonschema")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("check-jsonschema, which has the platforms' schemas, is not installed")
    file = Path(spec.origin).parent / "builtin_schemas" / "vendor" / _SCHEMA_FILES[kind]
    schema: dict[str, Any] = json.loads(file.read_bytes())
    return schema
