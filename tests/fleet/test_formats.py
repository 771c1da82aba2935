import json

import jsonschema
import pytest
from markdown_it import MarkdownIt

from jtrans.fleet.merge import merge
from jtrans.resources import data_file


def test_json_validates_against_its_schema(audit):
    data = json.loads(audit.to_json())
    jsonschema.validate(data, json.loads(data_file("schemas", "audit.schema.json").read_bytes()))
    assert data["order"]["waves"] == [["web/Jenkinsfile"], ["api/Jenkinsfile"]]


@pytest.mark.parametrize("form", ["to_text", "to_markdown", "to_html", "to_json"])
def test_no_form_lets_a_control_character_through(audit, form):
    assert getattr(audit, form)().replace("\n", "").isprintable()


def test_text_has_every_list_and_ends_with_the_totals(audit):
    lines = audit.to_text().splitlines()
    titles = {"Pipelines", "Errors", "Blockers", "Secrets", "Runners", "GPUs", "Libraries", "Order of migration"}
    assert titles | {"Other jobs"} <= set(lines)
    assert ["web/Jenkinsfile", "partial", "unknown-step", "a|b"] in [line.split() for line in lines]
    assert lines[-1] == "5 pipelines in 5 repositories: 1 complete (20%), 3 partial, 1 failed"


def test_a_terminal_gets_its_width_and_shorter_lists(survey):
    audit = merge([survey("app/Jenkinsfile", [f"unknown-step [red]step{n}" for n in range(30)])])
    narrow = audit.to_text(width=60)
    assert max(map(len, narrow.splitlines())) <= 60
    assert "... and 10 more" in narrow
    assert "[red]step29" in audit.to_text()
    assert "\x1b[33mpartial" in audit.to_text(colour=True)


def test_names_stay_text_in_their_markdown_cells(audit):
    html = MarkdownIt("commonmark").enable("table").render(audit.to_markdown())
    assert "<td><code>shop/Jenkinsfile.a|b</code></td>\n<td>partial</td>" in html
    assert "<code>&lt;script&gt;" in html
    assert "<script" not in html
