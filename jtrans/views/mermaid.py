"""A pipeline as a Mermaid flowchart."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import count

from jtrans.ir.pipeline import Pipeline
from jtrans.views.outline import Box, outline
from jtrans.views.text import printable

# Labels are read as Markdown and HTML, and `direction TB` counts anywhere in a line. So all but plain words is encoded.
_SPECIAL = re.compile(r"[^\w ,./=()?-]|(?<![^\W_])[_.-]|[_.-](?![^\W_])|(?<=direction) |(?<=www)\.|(?<=\d)\)|^ ")
_SHAPES = {"gate": ('{{"', '"}}'), "steps": ('(["', '"])')}


def render(pipeline: Pipeline) -> str:
    chart = _Chart()
    chart.lines.append(f'  start(["{_escape(printable(pipeline.source))}"])')
    chart.sequence(outline(pipeline.body), ["start"], "  ")
    lines = ["flowchart TD", *chart.lines, *chart.edges]
    if chart.manual:
        lines += ["  classDef manual stroke:#c2410c,stroke-width:3px", f"  class {','.join(chart.manual)} manual"]
    return "".join(f"{line}\n" for line in lines)


def _escape(text: str) -> str:
    return _SPECIAL.sub(lambda match: f"#{ord(match[0])};", text) or " "


class _Chart:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.edges: list[str] = []
        self.manual: list[str] = []
        self.numbers = count(1)

    def sequence(self, boxes: Iterable[Box], before: list[str], indent: str) -> list[str]:
        """Draws the boxes after the nodes `before`, and gives the nodes that they end with."""
        for box in boxes:
            before = self._box(box, before, indent)
        return before

    def _box(self, box: Box, before: list[str], indent: str) -> list[str]:
        name = f"n{next(self.numbers)}"
        if box.kind == "parallel" and box.children:
            if len(before) > 1:  # a junction saves an edge from each branch to each next one
                self.lines.append(f'{indent}{name}((" "))')
                before = self._follow(before, name, "-->")
            return [end for branch in box.children for end in self._box(branch, before, indent)]
        texts = [_escape(text) for text in (box.label, *box.notes, *["needs manual work"] * box.manual)]
        if box.children:
            self.lines.append(f'{indent}subgraph {name}["{", ".join(texts)}"]')
            ends = self.sequence(box.children, before, indent + "  ")
            self.lines.append(f"{indent}end")
            return ends
        opening, closing = _SHAPES.get(box.kind, ('["', '"]'))
        self.lines.append(f"{indent}{name}{opening}{'<br>'.join(texts)}{closing}")
        self.manual += [name] * box.manual
        return self._follow(before, name, "-.->" if box.kind == "recovery" else "-->")

    def _follow(self, before: list[str], name: str, arrow: str) -> list[str]:
        self.edges.append(f"  {' & '.join(before)} {arrow} {name}")
        return [name]
