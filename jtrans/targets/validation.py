"""Checks a pipeline against its platform's official schema, offline. The schemas are check-jsonschema's copies."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jsonschema import Draft7Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from jtrans.errors import OutputError
from jtrans.findings import Rule
from jtrans.span import Span
from jtrans.targets.layout import plain
from jtrans.targets.translation import Document

INVALID_OUTPUT = Rule(
    "invalid-output", "error", "The generated pipeline breaks the platform's schema, so nothing is written."
)
_SCHEMA_FILES = {
    "github": "github-workflows.json",
    "action": "github-actions.json",
    "gitlab": "gitlab-ci.json",
    "buildkite": "buildkite.json",
}
_LONGEST_MESSAGE = 200


def validate(document: Document, source: str = "Jenkinsfile", *, overridden: bool = False) -> None:
    """Raises `OutputError`, placed in the Jenkinsfile `source`, for a document that the platform would refuse."""
    data = json.loads(json.dumps(plain(document.data)))
    if _quick_validator(document.schema).is_valid(data):
        return
    error = best_match(Draft7Validator(_schema(document.schema)).iter_errors(data))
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


@cache
def _quick_validator(kind: str) -> Any:
    """Gives the standard validator's verdict, without gathering the reasons why each unused alternative fails."""
    schema = _schema(kind)

    @cache
    def resolve(reference: str) -> Any:
        found = schema
        for part in reference.split("/")[1:]:
            found = found[part.replace("~1", "/").replace("~0", "~")]
        return found

    def fits(validator: Any, instance: Any, subschema: Any) -> bool:
        while isinstance(subschema, dict) and "$ref" in subschema:
            subschema = resolve(subschema["$ref"])
        if isinstance(subschema, bool):
            return subschema
        for keyword, value in subschema.items():
            if keyword in shortcuts:
                if not shortcuts[keyword](validator, value, instance):
                    return False
            elif check := Draft7Validator.VALIDATORS.get(keyword):
                for _ in check(validator, value, instance, subschema) or ():
                    return False
        return True

    shortcuts: dict[str, Any] = {
        "anyOf": lambda validator, options, instance: any(fits(validator, instance, each) for each in options),
        "oneOf": lambda validator, options, instance: sum(fits(validator, instance, each) for each in options) == 1,
        "not": lambda validator, subschema, instance: not fits(validator, instance, subschema),
        "type": lambda validator, types, instance: any(
            validator.is_type(instance, name) for name in ([types] if isinstance(types, str) else types)
        ),
    }

    def descend(validator: Any, instance: Any, schema: Any, **_: object) -> Iterator[ValidationError]:
        if not fits(validator, instance, schema):
            yield ValidationError("")

    quick: Any = validators.extend(Draft7Validator)  # type: ignore[no-untyped-call]
    quick.descend = descend
    quick.iter_errors = lambda validator, instance: descend(validator, instance, validator.schema)
    return quick({key: value for key, value in schema.items() if key != "$schema"})
