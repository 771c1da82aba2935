"""Merges the `overrides` of jtrans.yml into a generated pipeline, so that a fix outlives regeneration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from jtrans.config.model import Config
from jtrans.errors import ConfigError
from jtrans.project import rules
from jtrans.span import Span
from jtrans.targets.layout import MERGE, Noted, Shared, plain
from jtrans.targets.translation import Document

_NAMING_KEYS = ("id", "key", "name", "label", "group", "block")


def with_overrides(document: Document, config: Config, source: str) -> Document:
    if not (changes := config.overrides.get(document.schema)):
        return document
    return replace(document, data=_merge(document.data, changes, source, document.schema))


def _merge(old: Any, change: Any, source: str, where: str) -> Any:
    """Mappings merge and null removes. A mapping over a list changes the items that it names."""
    if isinstance(old, Noted):
        return replace(old, value=_merge(old.value, change, source, where))
    if isinstance(old, Shared):
        return _merge(old.value, change, source, where)
    if not isinstance(change, Mapping):
        return change
    if isinstance(old, list) and old and all(isinstance(plain(item), dict) for item in old):
        return _merge_items(old, change, source, where)
    merged = dict(plain(old) if MERGE in old else old) if isinstance(old, dict) else {}
    for key, value in change.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = _merge(merged.get(key), value, source, f"{where}.{key}")
    return merged


def _merge_items(items: list[Any], changes: Mapping[str, Any], source: str, where: str) -> list[Any]:
    for name, change in changes.items():
        names = [[str(data[key]) for key in _NAMING_KEYS if key in data] for data in map(plain, items)]
        if not any(name in own for own in names):
            message = f"the override of `{where}` names `{name}`, which the pipeline does not have"
            help = f"use one of: {', '.join(own[0] for own in names if own)}"
            raise ConfigError(rules.BAD_OPTION.at(Span.point(source), message, help))
        items = [
            _merge(item, change, source, f"{where}.{name}") if name in own else item
            for item, own in zip(items, names, strict=True)
            if change is not None or name not in own
        ]
    return items
