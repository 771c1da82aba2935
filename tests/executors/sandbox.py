"""Runs another project's executor on a `World`, with no network and an empty home folder."""

import os
import re
import shutil
import subprocess
from functools import cache

import pytest

from tests.behaviour.harness.world import write_files

_WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@cache
def _can_leave_the_network():
    return (
        bool(shutil.which("unshare"))
        and not subprocess.run([*_WITHOUT_NETWORK, "true"], capture_output=True).returncode
    )


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    missing = missing or ([] if _can_leave_the_network() else ["a network namespace"])
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def execute(world, command, files, workspace):
    """Commits the files, runs the command beside them, and gives its status. `workspace` matches a job's folder."""
    repository, home = world.folder / "project", world.folder / "home"
    (home / "tmp").mkdir(parents=True)
    write_files(repository, {path: text.encode() for path, text in (world.build.files | files).items()})
    for path, text in world.build.files.items():
        (repository / path).chmod(0o755 if text.startswith("#!") else 0o644)
    env = {"PATH": f"{world.folder}/bin:{os.environ['PATH']}", "HOME": str(home), "TMPDIR": f"{home}/tmp"}
    env |= {"WORLD": str(world.folder), "UNIT": "\x1f"}
    git = [shutil.which("git"), "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for words in (
        f"init --initial-branch {world.build.branch}",
        "remote add origin https://example.com/team/project.git",
        "add --all",
        "commit --message first",
    ):
        subprocess.run([*git, *words.split()], cwd=repository, env=env, check=True, capture_output=True)
    log = world.folder / "log"
    with log.open("wb") as output:
        done = subprocess.run(
            [*_WITHOUT_NETWORK, *map(str, command)],
            cwd=repository,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            timeout=180,
        )
    world.log.append(log.read_text(errors="replace"))
    calls = world.folder / "calls"
    calls.write_bytes(re.sub(rf"(^|\x1e)[^\x1f]*?{workspace}".encode(), rb"\1/workspace", calls.read_bytes()))
    return done.returncode
