"""Seeded random programs must do the same under jtrans as under real Groovy."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.jenkins.evaluator.programs import known_program, run_time_program
from tests.jenkins.evaluator.runner import Run, pipeline_of

pytestmark = pytest.mark.skipif(not shutil.which("groovy"), reason="Groovy is not installed")

SEED = int(os.environ.get("JTRANS_SEED", "1"))
KNOWN = [known_program(random.Random(f"{SEED} known {number}")) for number in range(400)]
RUN_TIME = [run_time_program(random.Random(f"{SEED} run time {number}")) for number in range(75)]
SCENARIOS = [
    {"params": {"A": a, "B": b, "C": a != b, "WORD": word, "LIST": items}, "failing": failing, "output": "y"}
    for a, b, word, items, failing in [
        (False, False, "", "", []),
        (True, False, "x", "x,y", []),
        (False, True, "y", "a,x", ["c1"]),
        (True, True, "x", "y", ["c2"]),
        (True, False, "q", "x,x,a", ["c3"]),
        (False, True, "", "y,x", ["c2", "c3"]),
    ]
]
PARAMETERS = """properties([parameters([booleanParam(name: 'A'), booleanParam(name: 'B'), booleanParam(name: 'C'),
    string(name: 'WORD', defaultValue: ''), string(name: 'LIST', defaultValue: '')])])"""


@pytest.fixture(scope="module")
def groovy_logs(tmp_path_factory):
    programs = tmp_path_factory.mktemp("groovy") / "programs.json"
    programs.write_text(json.dumps({"programs": KNOWN + RUN_TIME, "scenarios": SCENARIOS}))
    script = Path(__file__).with_name("reference.groovy")
    # Debian's launcher looks for a default JDK, which need not be installed.
    java_home = Path(shutil.which("java")).resolve().parents[1]
    environment = {"JAVA_HOME": str(java_home), **os.environ, "JAVA_OPTS": "-XX:TieredStopAtLevel=1"}
    done = subprocess.run(["groovy", script, programs], capture_output=True, text=True, env=environment)
    assert done.returncode == 0, (done.stdout + done.stderr)[:3000]
    return dict(zip(KNOWN + RUN_TIME, json.loads(done.stdout), strict=True))


def differences(programs, scenarios, groovy_logs):
    for program in programs:
        pipeline = pipeline_of(f"{PARAMETERS}\nnode {{\n{program}\n}}")
        for scenario, expected in zip(scenarios, groovy_logs[program], strict=False):
            texts = {name: str(value).lower() for name, value in scenario["params"].items()}
            actual = Run(texts, scenario["failing"], scenario["output"]).of(pipeline)
            if actual != expected:
                yield f"{program}\n  in {scenario}\n  Groovy: {expected}\n  jtrans: {actual}"
                break


def test_known_values_are_groovys(groovy_logs):
    found = sorted(differences(KNOWN, SCENARIOS[:1], groovy_logs), key=len)
    assert not found, "\n".join(found[:20])


def test_branches_loops_and_failures_run_as_in_groovy(groovy_logs):
    found = sorted(differences(RUN_TIME, SCENARIOS, groovy_logs), key=len)
    assert not found, f"{len(found)} differ:\n" + "\n".join(found[:3])
