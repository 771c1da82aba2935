"""Runs generated shell in each shell that the machine has."""

import os
import shutil
import subprocess

import pytest
from hypothesis import settings
from hypothesis import strategies as st

from jtrans.shell.values import Values

SHELLS = {"dash": ["dash", "-e"], "bash": ["bash", "-eo", "pipefail"], "busybox": ["busybox", "ash", "-e"]}
AVAILABLE = [name for name in SHELLS if shutil.which(name)]
every_shell = pytest.mark.parametrize("shell", AVAILABLE)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=int(os.environ.get("EXAMPLES", 12)))
SHOW = "show() { for word; do printf '%s\\0' \"$word\"; done; }"

_PIECES = [*"ab A0,./-=#~!&|;<>(){}[]*?%'\"`$\\\n\t", "é", "日", "$(echo x)", "EOF", "\nEé", "\\n", "\\c", "-n"]
texts = st.lists(st.sampled_from(_PIECES), max_size=8).map("".join)


def new_values(facts=None):
    return Values(lambda atom: atom.name, facts)


def run(shell, values, lines, env=None, cwd=None):
    text = "\n".join([SHOW, *values.helpers.values(), *lines])
    env = {"PATH": os.environ["PATH"], **(env or {})}
    command = [*SHELLS[shell], "-c", text]
    return subprocess.run(command, env=env, cwd=cwd, capture_output=True, stdin=subprocess.DEVNULL, timeout=60)


def shown(shell, values, lines, env=None, cwd=None):
    """The words that `lines` give to `show`."""
    done = run(shell, values, lines, env, cwd)
    assert (done.returncode, done.stderr) == (0, b""), lines
    return done.stdout.decode().split("\0")[:-1]
