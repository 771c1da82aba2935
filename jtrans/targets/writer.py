"""Writes a backend's data as YAML: the one place that owns quoting and layout.

Events go straight to ruamel.yaml's emitter, which is several times faster than going through its representer.
"""

from __future__ import annotations

import io
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import events
from ruamel.yaml.emitter import Emitter

from jtrans.targets import scalars
from jtrans.targets.layout import MERGE, Inline, InlineMap, Noted, Shared, plain

_INDENT = 2


def dump(data: dict[str, Any], target: str = "github") -> str:
    stream = io.StringIO()
    builder = _Events(data, bare_on=target == "github")
    emitter = _Emitter(stream, builder.preambles)
    for event in builder.events:
        emitter.emit(event)
    # Groovy's strings are UTF-16, so an escape can leave half a pair, which UTF-8 cannot hold.
    return stream.getvalue().encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Preamble(NamedTuple):
    """What stands above a key or a list item."""

    comments: tuple[str, ...] = ()
    spaced: bool = False


def _unmarked(value: Any) -> tuple[Any, _Preamble, str | None]:
    """A value, what stands above it, and the name of its anchor if it is shared."""
    comments: tuple[str, ...] = ()
    spaced, name = False, None
    while isinstance(value, Noted | Shared):
        if isinstance(value, Noted):
            comments, spaced = (*comments, *value.comments), spaced or value.spaced
        elif name is None:
            name = value.name
        value = value.value
    return value, _Preamble(comments, spaced), name


class _Events:
    def __init__(self, data: dict[str, Any], bare_on: bool) -> None:
        self.preambles: dict[int, _Preamble] = {}
        """By the id of the event that they precede."""
        self.events: list[Any] = [events.StreamStartEvent(), events.DocumentStartEvent()]
        self._bare_on = bare_on
        self._identities: dict[int, str] = {}
        self._uses: Counter[str] = Counter()
        self._anchors: dict[str, str] = {}
        self._names: Counter[str] = Counter()
        self._count(data)
        self._node(data, flow=False, top=True)
        self.events += [events.DocumentEndEvent(), events.StreamEndEvent()]

    def _identity(self, value: Any) -> str:
        """Equal values have one identity; but a mapping differs from an equal one that it merges in."""
        if id(value) not in self._identities:
            merges = isinstance(value, dict) and MERGE in value
            base = self._identity(_unmarked(value[MERGE])[0]) if merges else ""
            self._identities[id(value)] = json.dumps(plain(value)) + base
        return self._identities[id(value)]

    def _count(self, marked: Any) -> None:
        """Counts shared values. What is inside a repeat is never written, so it does not count."""
        value, _, name = _unmarked(marked)
        if name is not None:
            self._uses[identity := self._identity(value)] += 1
            if self._uses[identity] > 1:
                return
        if isinstance(value, dict):
            for key in sorted(value, key=lambda key: key != MERGE):
                self._count(value[key])
        elif isinstance(value, list | tuple):
            for item in value:
                self._count(item)

    def _repeats(self, value: Any, name: str | None) -> bool:
        return name is not None and self._uses[self._identity(value)] > 1

    def _new_anchor(self, value: Any, name: str) -> str:
        anchor = stem = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-") or "shared"
        while anchor in self._names:
            self._names[stem] += 1
            anchor = f"{stem}-{self._names[stem]}"
        self._names[anchor] = 1
        self._anchors[self._identity(value)] = anchor
        return anchor

    def _node(self, marked: Any, *, flow: bool, top: bool = False, in_list: bool = False) -> None:
        value, _, name = _unmarked(marked)
        anchor = None
        if name is not None and self._repeats(value, name):
            if known := self._anchors.get(self._identity(value)):
                self.events.append(events.AliasEvent(known))
                return
            anchor = self._new_anchor(value, name)
        flow = flow or isinstance(value, Inline | InlineMap)
        if isinstance(value, dict):
            self._mapping(value, anchor, flow, top)
        elif isinstance(value, list | tuple):
            self._sequence(value, anchor, flow)
        elif isinstance(value, str):
            self._scalar(value, scalars.style_of(value, flow=flow), anchor)
        else:
            self._scalar("" if value is None and not (flow or in_list or anchor) else json.dumps(value), "", anchor)

    def _scalar(self, text: str, style: str, anchor: str | None = None) -> None:
        self.events.append(events.ScalarEvent(anchor, None, (True, True, True), text, style=style))

    def _entries(self, mapping: dict[Any, Any]) -> Iterator[tuple[Any, Any]]:
        """A merge comes first, as some parsers let it override earlier keys. One that shares nothing is spelt out."""
        if MERGE in mapping:
            merged, _, name = _unmarked(mapping[MERGE])
            if self._repeats(merged, name):
                yield MERGE, mapping[MERGE]
            else:
                yield from (entry for entry in self._entries(merged) if entry[0] == MERGE or entry[0] not in mapping)
        yield from (entry for entry in mapping.items() if entry[0] != MERGE)

    def _mapping(self, mapping: dict[Any, Any], anchor: str | None, flow: bool, top: bool) -> None:
        self.events.append(events.MappingStartEvent(anchor, None, True, flow_style=flow))
        after_section = False
        for number, (key, marked) in enumerate(self._entries(mapping)):
            value, preamble, _ = _unmarked(marked)
            bare = key == MERGE or not isinstance(key, str) or (top and self._bare_on and key == "on")
            self._scalar(str(key), "" if bare else scalars.style_of(key, flow=flow, key=True))
            section = top and (isinstance(value, dict | list) or bool(preamble.comments))
            self._precede(len(self.events) - 1, preamble, number > 0, spaced=section or after_section)
            after_section = section
            self._node(marked, flow=flow)
        self.events.append(events.MappingEndEvent())

    def _sequence(self, items: list[Any] | tuple[Any, ...], anchor: str | None, flow: bool) -> None:
        self.events.append(events.SequenceStartEvent(anchor, None, True, flow_style=flow))
        for number, item in enumerate(items):
            start, (_, preamble, _) = len(self.events), _unmarked(item)
            self._node(item, flow=flow, in_list=True)
            # The first key shares the dash's line, so its comments go above the dash.
            if start + 1 < len(self.events) and (inner := self.preambles.pop(id(self.events[start + 1]), None)):
                preamble = _Preamble(preamble.comments + inner.comments, preamble.spaced)
            self._precede(start, preamble, number > 0)
        self.events.append(events.SequenceEndEvent())

    def _precede(self, index: int, preamble: _Preamble, later: bool, spaced: bool = False) -> None:
        spaced = later and (spaced or preamble.spaced)
        if spaced or preamble.comments:
            self.preambles[id(self.events[index])] = _Preamble(preamble.comments, spaced)


class _Emitter(Emitter):
    """Indents lists under their key, never folds a line, and takes each scalar's style as given."""

    def __init__(self, stream: io.StringIO, preambles: dict[int, _Preamble]) -> None:
        super().__init__(stream, indent=_INDENT, width=sys.maxsize, allow_unicode=True)
        self._preambles = preambles
        self._keeps_blank_lines = False

    def increase_indent(self, flow: bool = False, sequence: bool | None = None, indentless: bool = False) -> None:
        super().increase_indent(flow, sequence, indentless=False)

    def expect_block_mapping_key(self, first: Any = False) -> None:
        self._write_preamble()
        super().expect_block_mapping_key(first)

    def expect_block_sequence_item(self, first: bool = False) -> None:
        self._write_preamble()
        super().expect_block_sequence_item(first)

    def _write_preamble(self) -> None:
        if preamble := self._preambles.pop(id(self.event), None):
            if self.column:
                self.write_line_break()
            if preamble.spaced and not self._keeps_blank_lines:
                self.write_line_break()
            for line in scalars.comment_lines(preamble.comments):
                self.stream.write(" " * (self.indent or 0) + line)
                self.write_line_break()

    def check_simple_key(self) -> bool:
        return len(self.event.value) < self.MAX_SIMPLE_KEY_LENGTH

    def process_tag(self) -> None:
        """Nothing is tagged."""

    def process_scalar(self) -> None:
        text, style = self.event.value, self.event.style
        self._keeps_blank_lines = style == "|" and text.endswith("\n\n")
        if style == "|":
            self._write_literal(text)
        elif style == '"':
            self.write_double_quoted(text, split=False)
        elif style == "'":
            self.write_indicator("'" + text.replace("'", "''") + "'", True)
        elif text:
            self.write_indicator(text, True)

    def _write_literal(self, text: str) -> None:
        self.write_indicator(scalars.literal_header(text), True)
        margin = " " * (self.indent or 0)
        self.stream.write(
            "".join(f"\n{margin}{line}" if line else "\n" for line in text.removesuffix("\n").split("\n"))
        )
        self.write_line_break()
