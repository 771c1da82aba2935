"""The IR as JSON, and back. Each node names its class in `type`, and fields that have their default are left out."""

from __future__ import annotations

import dataclasses
import json
from typing import Any

from jsonschema import Draft202012Validator

from jtrans.errors import InputError
from jtrans.findings import Finding
from jtrans.ir import expr, machine, pipeline, steps
from jtrans.ir.pipeline import Pipeline
from jtrans.resources import data_file
from jtrans.span import Span
from jtrans.views.rules import INVALID_IR

VERSION = 1
NODE_TYPES: dict[str, type] = {
    kind.__name__: kind
    for module in (pipeline, steps, machine, expr)
    for kind in vars(module).values()
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and kind not in (steps.Statement, steps.Step)
} | {"Finding": Finding}


def dumps(ir: Pipeline) -> str:
    """JSON that validates against `schemas/ir.schema.json`."""
    return json.dumps({"version": VERSION, "pipeline": _encode(ir)}, indent=2) + "\n"


def loads(text: str | bytes, file: str = "<json>") -> Pipeline:
    """Reads what `dumps` wrote. Anything else raises `InputError`."""
    try:
        data = json.loads(text)
        if problem := _problem(data):
            raise _refusal(Span.point(file), problem)
        ir: Pipeline = _decode(data["pipeline"])
    except json.JSONDecodeError as error:
        raise _refusal(Span.point(file, error.lineno, error.colno), error.msg) from None
    except (ValueError, RecursionError) as error:
        raise _refusal(Span.point(file), str(error)) from None
    return ir


def _encode(value: Any) -> Any:
    if isinstance(value, Span):
        return value._asdict()
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if not dataclasses.is_dataclass(value):
        return value
    pairs = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
    return {"type": type(value).__name__} | {
        field.name: _encode(item) for field, item in pairs if item != field.default
    }


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_decode(item) for item in value)
    if not isinstance(value, dict):
        return value
    kind = NODE_TYPES[value["type"]] if "type" in value else Span
    return kind(**{name: _decode(item) for name, item in value.items() if name != "type"})


def _problem(data: Any) -> str:

    if isinstance(data, dict) and data.get("version", VERSION) != VERSION:
        return f"its version is not {VERSION}"
    schema = json.loads(data_file("schemas", "ir.schema.json").read_bytes())
    error = next(Draft202012Validator(schema).iter_errors(data), None)
    return f"at {error.json_path}, {error.message[:200]}" if error else ""


def _refusal(span: Span, reason: str) -> InputError:
    advice = "write it again with `jtrans inspect --format json`"
    return InputError(INVALID_IR.at(span, f"this is not stored IR: {reason}", advice))
