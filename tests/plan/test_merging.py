import random
import subprocess
from dataclasses import replace
from functools import reduce

import pytest
from ruamel.yaml import YAML

import jtrans
from jtrans.config.model import Config, Runner
from jtrans.ir.expr import Axis
from jtrans.ir.steps import If, Run
from jtrans.ir.walk import find, read, walk, written
from jtrans.plan.graph import outputs_read
from jtrans.plan.merging.diffs import diff_line, express
from jtrans.plan.model import Plan
from jtrans.plan.planner import PASSES
from jtrans.plan.planning import Planning
from jtrans.targets.github.context import GitHub
from jtrans.targets.translation import Options

NAMES = ("red", "green", "blue")


def branches(bodies, label="linux", extra=""):
    """`bodies` are by the branch's name; a pair is a label and a body."""
    pairs = {name: body if isinstance(body, tuple) else (label, body) for name, body in bodies.items()}
    entries = ",\n".join(f"'{name}': {{ node('{at}') {{ {body} }} }}" for name, (at, body) in pairs.items())
    return f"stage('Check') {{ parallel({entries}{extra}) }}\n"


def running(*scripts, step="sh"):
    escaped = (script.replace("\\", "\\\\").replace("'", "\\'") for script in scripts)
    bodies = (f"{step} 'prepare --everything'; {step} '''{script}'''" for script in escaped)
    return branches(dict(zip(NAMES, bodies, strict=False)))


def jobs_of(source, most_cells=256, config=None):
    pipeline = jtrans.convert(source, "github").pipeline
    target, language = replace(GitHub.capabilities, most_cells=most_cells), GitHub(pipeline, Options("github"))
    planning = Planning(pipeline, target, language, config or Config())
    return reduce(lambda plan, step: step.run(plan, planning), PASSES, Plan(pipeline.body)).jobs


def columns(job):
    return dict(zip(job.matrix.axes, zip(*job.matrix.cells, strict=True), strict=True))


def test_words_are_cut_only_at_punctuation():
    pieces = diff_line(("7z a pkg_cpu.7z python3.10", "7z a pkg_gpu.7z python3.11"))
    assert [piece for piece in pieces if isinstance(piece, tuple)] == [("cpu", "gpu"), ("python3.10", "python3.11")]


def test_a_column_can_be_made_of_others():
    assert express(("2-a", "3-b"), [("a", "b"), ("2", "3")]) == [("2", "3"), "-", ("a", "b")]
    assert express(("2-a", "3-c"), [("a", "b"), ("2", "3")]) is None


def test_one_axis_serves_every_place_and_the_title():
    (job,) = jobs_of(branches({f"Paint {c}": f"sh 'paint --colour {c}'; sh 'cat out/{c}.log'" for c in NAMES}))
    assert (job.id, columns(job), job.matrix.named) == ("paint", {"MATRIX_COLOUR": NAMES}, False)
    assert find(job.title, Axis) == [Axis("MATRIX_COLOUR")]


def test_titles_that_the_values_do_not_give_become_the_first_axis():
    (job,) = jobs_of(running("make lint", "make docs", "make test"))
    assert columns(job) == {"MATRIX_NAME": NAMES, "MATRIX_TARGET": ("lint", "docs", "test")}
    assert (job.id, job.title, job.matrix.named) == ("check", Axis("MATRIX_NAME"), True)


def test_a_variable_of_the_whole_job_is_its_own_axis():
    (job,) = jobs_of(branches({c: f"withEnv(['SHADE={c}']) {{ sh 'paint' }}" for c in NAMES}))
    assert columns(job) == {"SHADE": NAMES}


def test_an_axis_takes_no_name_that_the_pipeline_uses():
    (job,) = jobs_of(branches({c: f"sh 'paint --colour {c} $MATRIX_COLOUR'" for c in NAMES}))
    assert job.matrix.axes == ("MATRIX_COLOUR_2",)


@pytest.mark.parametrize(
    "scripts",
    [
        ("A=1 tool run", "B=1 tool run", "C=1 tool run"),
        ("tool 'a b'", "tool a b", 'tool "a b"'),
        ("tool $A", "tool $B", "tool $C"),
        ("tool $FLAGS_a", "tool $FLAGS_b", "tool $FLAGS_c"),
        ("tool a*", "tool b?", "tool c"),
        ("tool a && next", "tool a || next", "tool a | next"),
        ("tool 1>log", "tool 2>log", "tool 3>log"),
        ("tool ~a/x", "tool ~b/x", "tool ~c/x"),
        ("cd out", "ls out", "exec out"),
        ("export A=1", "export B=1", "export C=1"),
        ("git push origin", "git status origin", "git fetch origin"),
        ("IFS=:; tool a b", "IFS=:; tool c", "IFS=:; tool d e f"),
        ("#!/usr/bin/env python3\nprint(1)", "#!/usr/bin/env python3\nprint(2)", "#!/usr/bin/env python3\nprint(3)"),
    ],
)
def test_code_is_never_a_value(scripts):
    assert [job.matrix for job in jobs_of(running(*scripts))] == [None] * 3


@pytest.mark.parametrize(
    ("step", "script", "merges"),
    [
        ("bat", r"copy out\{}\a.dll pkg", True),
        ("bat", "tool %{}%", False),
        ("bat", "goto {}", False),
        ("bat", "tool {0} /{0}/x {0}&b", True),
        ("powershell", "Copy-Item out/{} pkg", True),
        ("powershell", "Copy-Item -{} pkg", False),
        ("powershell", "$x = {}", False),
    ],
)
def test_windows_scripts(step, script, merges):
    assert (len(jobs_of(running(*map(script.format, NAMES), step=step))) == 1) == merges


def test_each_cell_gets_the_words_that_its_branch_had():
    chance, merged = random.Random(7), 0
    words = ["a", "b", "-x", "--n=1", "--n=2", "out/a.o", "out/b.o", "'a  b'", "'a c'", '"x y"', "K=v", " ", "3.10"]
    for _ in range(24):
        start = chance.choices(words, k=5)
        rows = [start[:2] + chance.choices(words, k=chance.randrange(3)) + start[2:] for _ in NAMES]
        scripts = ["printf '<%s>' " + " ".join(row) for row in rows]
        (text,) = jtrans.convert(running(*scripts), "github").files.values()
        for job in YAML(typ="safe").load(text)["jobs"].values():
            for cell in job.get("strategy", {}).get("matrix", {}).get("include", ()):
                cell = {key.upper().removeprefix("MATRIX_"): value for key, value in cell.items()}
                script = job["steps"][-1]["run"].strip().split("\n")[-1]
                env = {f"MATRIX_{key}": value for key, value in cell.items()}
                assert output_of(script, env) == output_of(scripts[NAMES.index(cell["NAME"])], {})
                merged += 1
    assert merged >= 6


def output_of(script, env):
    return subprocess.run(["/bin/sh", "-c", script], env=env, capture_output=True, check=True).stdout


def test_labels_may_differ_but_not_the_kind_of_machine():
    labels = {"a": "farm-a", "b": "farm-b", "c": "farm-c", "d": "gpu", "e": "windows"}
    jobs = jobs_of(branches({name: (label, "sh 'prepare'; sh 'make'") for name, label in labels.items()}))
    assert [job.matrix and columns(job) for job in jobs] == [{"MATRIX_RUNNER": ("a", "b", "c")}, None, None]


def test_a_stage_with_a_runner_of_its_own_stays_apart():
    config = Config(stage_runners={"blue": Runner(labels=("big",))})
    jobs = jobs_of(branches({c: f"sh 'prepare'; sh 'paint {c}'" for c in NAMES}), config=config)
    assert [job.matrix and job.matrix.cells for job in jobs] == [(("red",), ("green",)), None]


def test_stashes_and_needs_lead_to_the_merged_job():
    source = branches({c: f"sh 'paint {c}'; stash name: 'art-{c}', includes: '{c}.png'" for c in NAMES})
    first, last = jobs_of(source + "node { unstash 'art-red'; unstash 'art-green'; unstash 'art-blue'; sh 'hang' }")
    assert last.needs == (first.id,)
    assert [stash.jobs for stash in last.downloads] == [(first.id,)] * 3
    assert [(bool(find(stash.name, Axis)), stash.jobs) for stash in first.uploads] == [(True, (last.id,))]


def test_cells_never_make_the_same_stash():
    source = branches({c: f"sh 'paint {c}'; stash name: 'art', includes: 'a.png'" for c in NAMES})
    assert not any(job.matrix for job in jobs_of(source + "node { unstash 'art'; sh 'hang' }"))


def test_flags_are_the_only_outputs_of_a_matrix():
    flag = branches({c: f"sh 'paint {c}'; junit 'report.xml'" for c in NAMES})
    first, *later = jobs_of(flag + "node { if (currentBuild.result == 'UNSTABLE') { sh 'complain' } }")
    assert len(first.matrix.cells) == 3
    assert {output.job for job in later for output in outputs_read(job)} == {first.id}
    value = branches({c: f"said = sh(script: 'paint {c}', returnStdout: true)" for c in NAMES})
    jobs = jobs_of(f'def said\n{value}node {{ sh "hang ${{said}}" }}')
    assert {job.matrix for job in jobs if job.outputs} == {None}


def test_fail_fast_moves_into_the_matrix():
    bodies = {c: f"sh 'paint {c}'" for c in NAMES}
    (job,) = jobs_of(branches(bodies, extra=", failFast: true"))
    assert (job.matrix.fail_fast, job.fail_fast) == (True, False)
    job, other = jobs_of(branches(bodies | {"other": "sh 'a | b'"}, extra=", failFast: true"))
    assert (job.matrix.fail_fast, job.fail_fast, other.fail_fast) == (True, True, True)


def test_a_step_that_one_branch_adds_runs_in_its_cell_alone():
    bodies = {f"Paint {c}": "; ".join(f"sh '{tool} {c}'" for tool in ("mix", "coat", "dry", "sand")) for c in NAMES}
    bodies["Paint blue"] += "; sh 'varnish'"
    (job,) = jobs_of(branches(bodies))
    (test,) = (statement for statement in walk(job.body) if isinstance(statement, If))
    assert [run.script.text for run in test.then if isinstance(run, Run)] == ["varnish"]
    assert (test is job.body[-1], test.condition.args[1].text) == (True, "blue")


def test_an_added_step_reads_the_variables_of_the_merged_job():
    start = "def id = sh(script: 'new-id', returnStdout: true).trim(); sh \"mark ${id}\"; "
    bodies = {f"Paint {c}": start + "; ".join(f"sh '{tool} {c}'" for tool in ("mix", "coat", "dry")) for c in NAMES}
    bodies["Paint blue"] += '; sh "varnish ${id}"'
    (job,) = jobs_of(branches(bodies))
    assert isinstance(job.body[-1], If) and read(job.body[-1].then) == written(job.body)


def test_more_branches_than_a_matrix_holds_make_several():
    jobs = jobs_of(branches({f"Part {n}": f"sh 'test --part {n}'" for n in range(40)}), most_cells=16)
    assert [cell for job in jobs for cell in job.matrix.cells] == [(str(n),) for n in range(40)]
    assert len({job.id for job in jobs}) == len(jobs) == 4


def test_the_report_still_knows_every_branch():
    result = jtrans.convert(running("make lint", "make docs", "make test"), "gitlab")
    assert {result.stage_jobs[name] for name in ("Check", *NAMES)} == {("check",)}
