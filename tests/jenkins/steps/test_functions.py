import json
import os
import subprocess

import pytest

from jtrans.config.model import Config
from jtrans.ir.steps import Run
from jtrans.ir.walk import walk
from jtrans.jenkins import evaluate
from jtrans.jenkins.steps import functions

AWKWARD = 'a "b" \\ $(c) %s\nsecond line'
CURL = 'curl() { printf "%s\\0" "$@"; case $* in *" -T -") cat ;; esac; }'


def run(call, folder, **env):
    script = "\n".join([CURL, *(text for _, text in call.helpers), call.script.text])
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **env}
    return subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True, check=True).stdout


def runs(source):
    pipeline = evaluate(source, "Jenkinsfile", root=None, config=Config(), libraries={})
    return [statement for statement in walk(pipeline.body) if isinstance(statement, Run)]


def test_a_chat_message_is_valid_json(tmp_path):
    def posted(call):
        return json.loads(run(call, tmp_path, WEBHOOK_URL="hook").split("\0")[-2])

    assert posted(functions.call_of(functions.slack_webhook("notify"), "#ci", "good", AWKWARD)) == {
        "channel": "#ci",
        "attachments": [{"color": "good", "text": AWKWARD, "fallback": AWKWARD}],
    }
    assert posted(functions.call_of(functions.text_webhook("notify", "content"), AWKWARD)) == {"content": AWKWARD}


def test_a_mail_goes_to_each_address_and_its_subject_stays_one_header(tmp_path):
    call = functions.call_of(functions.SEND_MAIL, "a@example.org; b@example.org", "x\nBcc: c", AWKWARD, "", "CI <ci@h>")
    output = run(call, tmp_path, SMTP_URL="server")
    for address in ("a@example.org", "b@example.org"):
        head = f"From: CI <ci@h>\nTo: {address}\nSubject: x Bcc: c\nContent-Type: text/plain; charset=UTF-8"
        assert f"--mail-rcpt\0{address}\0-T\0-\0{head}\n\n{AWKWARD}\n" in output


@pytest.mark.parametrize("definitions", [functions.SEND_MAIL, functions.slack_webhook("notify")])
def test_nothing_is_sent_without_the_secret(definitions, tmp_path):
    assert run(functions.call_of(definitions, "a@example.org", "b", "c"), tmp_path) == ""


@pytest.mark.parametrize(("ref", "local", "head"), [("main", "work", "work"), ("main", "", "HEAD"), ("v1", "", "HEAD")])
def test_git_checkout_takes_a_branch_or_a_tag(ref, local, head, tmp_path):
    origin, copy = tmp_path / "origin", tmp_path / "copy"
    copy.mkdir()
    commit = "git -c user.name=t -c user.email=t@example.org commit -qm first"
    setup = f"git init -qb main origin && cd origin && touch file && git add file && {commit} && git tag v1"
    subprocess.run(["sh", "-ec", setup], cwd=tmp_path, check=True)
    run(functions.call_of(functions.GIT_CHECKOUT, str(origin), ref, local), copy)
    assert (copy / "file").exists()
    assert subprocess.check_output(["git", "rev-parse", "--abbrev-ref", "HEAD"], cwd=copy, text=True).strip() == head


def test_only_checkouts_that_are_repeated_outside_containers_call_a_function():
    clones = 'for (n in {}) {{ dir(n) {{ git "https://example.org/${{n}}.git" }} }}'.format
    three, two = clones("['a', 'b', 'c']"), clones("['a', 'b']")
    assert runs(f"node {{ {three} }}")[0].script.text == "git_checkout https://example.org/a.git master master"
    assert not any(step.helpers for step in runs(f"node {{ {two}; docker.image('i').inside {{ {three} }} }}"))
