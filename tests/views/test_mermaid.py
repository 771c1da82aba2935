import re

import pytest

from jtrans.ir.expr import Lit
from jtrans.ir.machine import Agent
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Node, Parallel, Run, Stage, Try
from jtrans.span import Span
from jtrans.views.mermaid import render

HERE = Span.point("Jenkinsfile")


def stage(name):
    return Stage(Lit(name), (), span=HERE)


def test_stages_follow_each_other_and_branches_join(pipeline):
    assert render(pipeline).splitlines() == [
        "flowchart TD",
        '  start(["Jenkinsfile"])',
        '  n1["Build<br>on linux<br>3 steps"]',
        '  n3["CPU<br>on any agent<br>1 step"]',
        '  n4["GPU<br>on a100 (GPU)<br>1 step"]',
        '  n5{{"approval<br>Go?"}}',
        '  n6["Ship<br>when BRANCH_NAME == #34;main#34;<br>1 step<br>needs manual work"]',
        "  start --> n1",
        "  n1 --> n3",
        "  n1 --> n4",
        "  n3 & n4 --> n5",
        "  n5 --> n6",
        "  classDef manual stroke:#c2410c,stroke-width:3px",
        "  class n6 manual",
    ]


def test_an_agent_with_several_stages_is_a_subgraph_and_its_cleanup_is_dotted():
    body = (Try((stage("A"), stage("B")), cleanup=(Run(Lit("tidy"), span=HERE),), span=HERE),)
    text = render(Pipeline("Jenkinsfile", (Node(Agent(Lit("big")), body, span=HERE),)))
    assert 'subgraph n1["on big"]' in text
    assert 'n4["afterwards<br>1 step"]' in text
    assert "n3 -.-> n4" in text


def test_two_fans_meet_in_a_junction():
    fan = Parallel(tuple(stage(str(number)) for number in range(20)), span=HERE)
    assert render(Pipeline("Jenkinsfile", (fan, fan))).count("-->") == 41


@pytest.mark.parametrize(
    "name", ["<script>", "a|b", 'x"] --> y["', "`*a*`", "%%{init}%%", "#60;", "direction LR", "_a_"]
)
def test_a_hostile_name_stays_text(name):
    label = re.search(r'n1\["(.*)"\]', render(Pipeline("Jenkinsfile", (stage(name),))))[1]
    assert re.fullmatch(r"([A-Za-z0-9 ]|#\d+;)+", label)
    assert "direction " not in label
    assert re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label) == name
