"""Builds HTML. Only what `tag` has made is markup; any other text is escaped."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from jtrans.views.text import printable

_VOID = frozenset({"input", "meta"})


class Markup(str):
    __slots__ = ()


def tag(name: str, /, *children: str | int | Iterable[str], **attributes: str | int | bool) -> Markup:
    """`name` may end in classes, as in `div.card.wide`. An attribute's underscores become hyphens."""
    name, *classes = name.split(".")
    pairs = {"class": " ".join(classes) or False} | {key.replace("_", "-"): value for key, value in attributes.items()}
    opening = name + "".join(
        f" {key}" if value is True else f' {key}="{_text(value)}"' for key, value in pairs.items() if value is not False
    )
    content = "".join(_content(child) for child in children)
    return Markup(f"<{opening}>" if name in _VOID else f"<{opening}>{content}</{name}>")


def _content(child: str | int | Iterable[str]) -> str:
    if isinstance(child, Markup):
        return child
    return _text(child) if isinstance(child, str | int) else "".join(map(_content, child))


def _text(value: str | int) -> str:
    return escape("\n".join(map(printable, str(value).split("\n"))))
