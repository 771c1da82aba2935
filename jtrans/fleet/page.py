"""An audit as one HTML page. It loads nothing, and only its filters need a script."""

from __future__ import annotations

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files

from jtrans.fleet import tables
from jtrans.fleet.markup import Markup, tag
from jtrans.fleet.model import STATUSES, Audit, AuditedPipeline, AuditFinding, Blocker
from jtrans.views.outline import Box
from jtrans.views.text import counted

_TITLE = "Jenkins migration audit"
_MOST_BARS = 8
_MEANINGS = {"complete": "no manual work", "partial": "some manual work", "failed": "cannot be converted"}
_LEVELS = ("error", "manual", "review", "note")


def render(audit: Audit) -> str:
    style, script = (files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "page.js"))
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    listed = [table for table in (tables.blockers(audit), *tables.needs(audit)) if table.rows]
    titles = ["Overview", "Pipelines", *(table.title for table in listed)]
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("title", _TITLE),
        tag("style", Markup(style)),
    ]
    links = tag("nav", (tag("a", title, href=f"#{_anchor(title)}") for title in titles), aria_label="Sections")
    body = [
        tag("header", tag("h1", _TITLE), tag("p", f"{tables.headline(audit)}."), links),
        tag("main", _overview(audit), _pipelines(audit), map(_table, listed)),
        tag("script", Markup(script)),
    ]
    return f"<!doctype html>\n{tag('html', tag('head', head), tag('body', body), lang='en')}\n"


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _section(title: str, *content: str | Iterable[str]) -> Markup:
    return tag("section", tag("h2", title), *content, id=_anchor(title))


def _overview(audit: Audit) -> Markup:
    figures = (
        tag(f"div.card.figure.{status}", tag("strong", getattr(audit.summary, status)), f" {status}", tag("p", meaning))
        for status, meaning in _MEANINGS.items()
    )
    charts = [
        _blocker_chart(title, blockers)
        for title, blockers in (("What to solve first", audit.blockers), ("By kind", audit.blockers_by_code))
        if blockers
    ]
    return _section("Overview", tag("div.figures", figures), _status_chart(audit), tag("div.charts", charts))


def _bar(parts: Iterable[tuple[str, int]], total: int) -> Markup:
    spans = (tag(f"span.{kind}", style=f"width:{100 * number / total:.2f}%") for kind, number in parts if number)
    return tag("div.bar", spans, aria_hidden="true")


def _status_chart(audit: Audit) -> Markup:
    rows = []
    for target in tables.targets_of(audit):
        counts = Counter(own.status for pipeline in audit.pipelines for own in pipeline.targets if own.target == target)
        words = ", ".join(f"{counts[status]} {status}" for status in STATUSES)
        bar = _bar(((status, counts[status]) for status in STATUSES), counts.total())
        rows.append(tag("li", tag("span", target), tag("span.muted", words), bar))
    return tag("div.card", tag("h3", "By platform"), tag("ul.chart", rows))


def _blocker_chart(title: str, blockers: Sequence[Blocker]) -> Markup:
    shown = blockers[:_MOST_BARS]
    longest = max(len(blocker.pipelines) for blocker in shown)
    rows = (
        tag(
            "li",
            tag("button.link", tables.cause(b), type="button", data_cause=json.dumps(tables.cause(b))),
            tag("span.muted", f"frees {b.frees} of {len(b.pipelines)}"),
            _bar([("frees", b.frees), ("shares", len(b.pipelines) - b.frees)], longest),
        )
        for b in shown
    )
    legend = tag("p.legend", tag("span.frees", "the only blocker"), tag("span.shares", "one of several"))
    return tag("div.card", tag("h3", title), legend, tag("ul.chart", rows))


def _pipelines(audit: Audit) -> Markup:
    def choice(label: str, options: Iterable[tuple[str, str]]) -> Markup:
        items = (tag("option", text, value=value) for text, value in [("All", ""), *options])
        return tag("div", tag("label", label, **{"for": label.lower()}), tag("select", items, id=label.lower()))

    causes = sorted({tables.cause(blocker) for blocker in (*audit.blockers, *audit.blockers_by_code)})
    search = tag("input", id="search", type="search", placeholder="Name, stage or finding")
    filters = [
        tag("div", tag("label", "Search", **{"for": "search"}), search),
        choice("Status", ((status, status) for status in STATUSES)),
        choice("Blocker", ((cause, json.dumps(cause)) for cause in causes)),
        tag("p.muted", id="shown", role="status"),
    ]
    form = tag("div.filters", filters, id="filters", role="search", hidden=True)
    return _section("Pipelines", form, tag("div.card.list", map(_pipeline, audit.pipelines)))


def _pipeline(pipeline: AuditedPipeline) -> Markup:
    causes = tables.causes(pipeline)
    summary = [
        tag(f"span.badge.{pipeline.status}", pipeline.status),
        tag("span.name", pipeline.name),
        tag("span.muted", tables.some(causes)),
    ]
    details = [tag("p.muted", ", ".join(f"{own.target}: {own.status}" for own in pipeline.targets))]
    if pipeline.graph:
        details.append(tag("div.graph", _boxes(pipeline.graph), tabindex=0, role="group", aria_label="Stages"))
    if pipeline.findings:
        details.append(tag("ul.findings", _findings(pipeline)))
    keys = sorted({*causes, *(finding.code for finding in pipeline.findings if finding.blocks)})
    return tag(
        "details.pipeline",
        tag("summary", summary),
        tag("div.inside", details),
        data_status=pipeline.status,
        data_causes=json.dumps(keys),
    )


def _boxes(boxes: Sequence[Box]) -> Markup:
    return tag("ol.sequence", (tag("li", _box(box)) for box in boxes))


def _box(box: Box) -> Markup:
    if box.kind == "parallel":
        return tag("ul.parallel", (tag("li", _box(branch)) for branch in box.children), aria_label="In parallel")
    kind = f"div.box.{box.kind}" + ".group" * bool(box.children) + ".manual" * box.manual
    notes = [*box.notes, *["needs manual work"] * box.manual]
    inside = _boxes(box.children) if box.children else ""
    return tag(kind, tag("b", box.label), (tag("small", note) for note in notes), inside)


def _findings(pipeline: AuditedPipeline) -> list[Markup]:
    """The worst first, and each once with all its places."""
    places: dict[AuditFinding, list[str]] = {}
    for finding in sorted(pipeline.findings, key=lambda finding: _LEVELS.index(finding.level)):
        places.setdefault(replace(finding, file="", line=0, column=0), []).append(finding.place)
    return [_finding(finding, own, len(pipeline.targets)) for finding, own in places.items()]


def _finding(finding: AuditFinding, places: list[str], targets: int) -> Markup:
    only = f" (on {', '.join(finding.targets)})" if len(finding.targets) < targets else ""
    return tag(
        "li",
        tag(f"span.badge.{finding.level}", finding.level),
        tag(
            "div",
            tag("p", _prose(finding.message)),
            tag("p.help", _prose(finding.help)) if finding.help else "",
            tag("p.muted", f"{finding.code} at {', '.join(places)}{only}"),
        ),
    )


def _prose(text: str) -> list[str]:
    return [tag("code", piece) if odd % 2 else piece for odd, piece in enumerate(re.split("`([^`]+)`", text))]


def _table(table: tables.Table) -> Markup:
    def cell(text: str, column: tables.Column) -> Markup:
        return tag(f"td.{column.kind}", _prose(text) if column.kind == "text" else text)

    head = tag("thead", tag("tr", (tag(f"th.{column.kind}", column.title, scope="col") for column in table.columns)))
    body = tag("tbody", (tag("tr", map(cell, row, table.columns)) for row in table.rows))
    label = f"{table.title}, {counted(len(table.rows), 'row')}"
    frame = tag("div.card.scroll", tag("table", head, body), tabindex=0, role="group", aria_label=label)
    return _section(table.title, tag("p.muted", _prose(table.explanation)) if table.explanation else "", frame)
