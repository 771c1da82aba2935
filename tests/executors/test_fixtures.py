"""The outputs of the fixtures that need no container run the commands that Jenkins would."""

from pathlib import Path

import pytest

import jtrans
from tests.behaviour import harness
from tests.behaviour.cases import fails, passes
from tests.behaviour.harness.world import Build, World
from tests.executors import act

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORD = 'work "${0##*/}" "$@"'
SCRIPT = f"#!/bin/sh\n{RECORD}\n"
PROGRAMS = dict.fromkeys(["announce", "aws", "cluster", "helm", "jarsigner", "kubectl", "make", "twine"], RECORD)
BUILD = (
    "mkdir -p reports dist; touch dist/a.tar.gz; echo '<testsuite><testcase name=\"t\"/></testsuite>' >reports/a.xml"
)
CELLS = [("gcc", "none"), ("gcc", "address"), ("clang", "none"), ("clang", "address"), ("clang", "memory")]
PORTS = {"server": 8080, "worker": 8081, "gateway": 8082}


def failing(words):
    return {"make": f'{RECORD}; [ "$*" != "{words}" ]'}


CASES = [
    passes("declarative-plain", "make all", "tests: run --quick", files={"tests/run": SCRIPT}),
    passes(
        "declarative-matrix",
        {f"make CC={compiler} SANITIZE={sanitizer}" for compiler, sanitizer in CELLS},
        programs={"make": f'[ "$1" = check ] || {RECORD}'},
    ),
    passes(
        "declarative-parameters",
        "deploy --region west 'a b; $(c)'",
        parameters={"VERSION": "a b; $(c)", "REGION": "west", "MIGRATE": False},
        files={"migrate": SCRIPT, "deploy": SCRIPT},
    ),
    passes("declarative-post", "make test", "make dist", "make stop-servers", programs={"make": f"{RECORD}; {BUILD}"}),
    fails("declarative-post", "make test", "make dump-logs", "make stop-servers", programs=failing("test")),
    passes(
        "run-time-values",
        "make --question",
        "make VERSION=v1.2",
        "announce v1.2 --build 7",
        programs=failing("--question")
        | {"git": 'if [ "$1" = describe ]; then echo v1.2; else PATH=${PATH#*:} git "$@"; fi'},
    ),
    passes(
        "scripted-helpers",
        "fetch fonts",
        "fetch icons",
        {f"make -C {name} test PORT={port}" for name, port in PORTS.items()},
        files={"fetch": f'{SCRIPT}mkdir -p assets; touch "assets/$1"'},
        programs={"make": f"test -f assets/icons && {RECORD}"},
    ),
    passes("scripted-load", "make all", "make install PREFIX=out"),
    fails(
        "scripted-try-nodes",
        "cluster up",
        "make end-to-end",
        "cluster logs",
        "cluster down",
        programs=failing("end-to-end"),
    ),
    passes("shared-library", "make lint", "make test", "helm upgrade --install billing chart --values values.yaml"),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.source} {case.result}")
def test_a_fixture_runs_as_on_jenkins(case, target, tmp_path):
    check(case, target, tmp_path)


@act.installed
def test_a_clean_up_follows_a_handler_that_was_not_needed(tmp_path):
    """Unlike GitLab, gitlab-ci-local starts no job after an `on_failure` one that did not run."""
    check(passes("scripted-try-nodes", "cluster up", "make end-to-end", "cluster down"), "github", tmp_path)


def check(case, target, tmp_path):
    root = FIXTURES / case.source
    libraries = {folder.name: folder for folder in root.glob("libraries/*")}
    converted = jtrans.convert_file(root / "Jenkinsfile", target, root=root, libraries=libraries)
    build = Build(**case.options | {"programs": PROGRAMS | case.options.get("programs", {})})
    world = World(tmp_path, converted, build)
    result = harness.PLATFORMS[target](world)
    commands = [str(call).replace("work ", "", 1) for call in world.calls()]
    assert (case.grouped(commands), result) == (case.commands, case.result), "".join(world.log)
