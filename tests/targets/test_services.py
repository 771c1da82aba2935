"""Runners, triggers, caches and tools, where the real service differs from what a simulator would show."""

import os
import re
import subprocess

import pytest
import yaml

import jtrans
from jtrans import Config

every_target = pytest.mark.parametrize("target", ["github", "gitlab", "buildkite"])


class Converted:
    def __init__(self, source, target="github", **settings):
        self.result = jtrans.convert(source, target, config=Config(**settings))
        self.text = next(iter(self.result.files.values()))
        self.data = yaml.safe_load(self.text)
        self.found = {finding.code: finding for finding in self.result.findings}
        self.labels = [", ".join(runner.labels) for runner in self.result.runners]


@every_target
@pytest.mark.parametrize("label", ["rack && nogpu", "no-gpu", "rack && !gpu"])
def test_a_label_that_says_no_gpu_outranks_devices(target, label):
    converted = Converted(f"node('{label}') {{ sh 'docker run --gpus all a/b make' }}", target)
    assert [runner.gpu for runner in converted.result.runners] == [""]
    mapped = Converted(f"node('{label}') {{ sh 'nvidia-smi' }}", target, runners={label: jtrans.Runner(("a",), gpu="")})
    assert mapped.result.status == "complete"


def test_each_job_sets_up_its_own_version_of_a_tool():
    converted = Converted("['17', '11'].each { v -> node('n' + v) { sh \"${tool('jdk' + v)}/bin/java -version\" } }")
    assert converted.result.status == "complete"
    assert re.findall(r"java-version: '(\d+)'", converted.text) == ["17", "11"]


@pytest.mark.parametrize(
    ("own", "head", "fork"),
    [
        ("git@git.example.com:org/app.git", "git://git.example.com/org/app.git", ""),
        ("ssh://git@git.example.com:22/org/app", "https://git.example.com/org/app.git", ""),
        ("https://git.example.com/org/app.git", "git://git.example.com/xorg/app.git", "xorg/app"),
        ("git@git.example.com:org/app.git", "", ""),
    ],
)
def test_buildkite_tells_a_fork_by_owner_and_name(own, head, fork):
    [step] = Converted("""node { sh 'echo "$CHANGE_FORK|$CHANGE_URL"' }""", "buildkite").data["steps"]
    env = {"BUILDKITE_REPO": own, "BUILDKITE_PULL_REQUEST_REPO": head, "BUILDKITE_PULL_REQUEST": "7"}
    script = "\n".join(step["commands"]).replace("$$", "$")
    done = subprocess.run(["sh", "-ec", script], env=os.environ | env, capture_output=True, text=True)
    assert done.stdout == f"{fork}|https://git.example.com/org/app/pull/7\n"


def test_github_runs_no_schedule_on_another_branch_than_jenkins():
    source = "if (env.BRANCH_NAME == 'next') { properties([pipelineTriggers([cron('0 4 * * *')])]) }\nnode { sh 'ls' }"
    converted = Converted(source)
    assert "schedule" not in converted.data[True] and "`next`" in converted.found["schedule-branch"].message
    assert Converted(source, default_branch="next").data[True]["schedule"] == [{"cron": "0 4 * * *"}]
