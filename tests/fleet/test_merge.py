from dataclasses import replace

import pytest

from jtrans.config.model import JobSetting
from jtrans.fleet.model import GpuNeed, LibraryNeed, SecretNeed, Totals
from jtrans.fleet.order import order
from jtrans.fleet.ranking import rank

A, B, C = (("code", subject) for subject in "abc")


def test_the_blocker_that_frees_most_goes_before_the_most_common():
    ranks = rank({"1": [A, B], "2": [A, B], "3": [A, B, C], "4": [C, C], "5": [], "6": [A, C]})
    assert [(r.cause, r.frees, r.frees_with_earlier, len(r.pipelines)) for r in ranks] == [
        (C, 1, 1, 3),
        (A, 0, 2, 4),
        (B, 0, 5, 3),
    ]


def test_blockers_are_ranked_by_subject_and_by_code(audit):
    assert audit.summary == Totals(repositories=5, pipelines=5, complete=1, partial=3, failed=1)
    assert (audit.blockers[0].subject, audit.blockers[0].frees) == ("ship", 1)
    assert (audit.blockers_by_code[0].code, audit.blockers_by_code[0].frees) == ("unknown-step", 2)
    assert audit.blockers[-1].frees_with_earlier == 4


def test_needs_are_merged(audit):
    assert audit.secrets == (SecretNeed("PYPI", "pypi", "text", False, ("api/Jenkinsfile", "model/Jenkinsfile")),)
    assert [len(runner.pipelines) for runner in audit.runners] == [5]
    assert audit.gpus == (GpuNeed("nvidia", "a100", 2, ("model/Jenkinsfile",)),)
    assert audit.libraries == (
        LibraryNeed("common", True, ("api/Jenkinsfile",)),
        LibraryNeed("ops", False, ("shop/Jenkinsfile.a|b",)),
    )


def test_a_pipeline_comes_after_those_it_needs_and_a_cycle_moves_as_one(survey):
    found = order(
        [
            survey("alone/Jenkinsfile", downstream=("alone", "elsewhere")),
            survey("base/Jenkinsfile"),
            survey("ping/Jenkinsfile", downstream=("pong",)),
            survey("pong/Jenkinsfile", downstream=("ping", "base")),
            survey("top/Jenkinsfile", upstream=("ping",)),
        ]
    )
    cycle = ("ping/Jenkinsfile", "pong/Jenkinsfile")
    assert found.waves == (("base/Jenkinsfile",), cycle, ("top/Jenkinsfile",))
    assert found.cycles == (cycle,)
    assert [link.job for link in found.links if link.other is None] == ["elsewhere"]


@pytest.mark.parametrize(
    ("job", "pipeline"),
    [
        ("shop", "shop/Jenkinsfile"),
        ("team/Shop/main", "shop/Jenkinsfile"),
        ("../shop/feature%2Fx", "shop/Jenkinsfile"),
        ("shop_deploy", "shop/Jenkinsfile.deploy"),
        ("shop/deploy", "shop/Jenkinsfile.deploy"),
        ("nightly", "app/nightly/Jenkinsfile"),
        ("renamed", "blog/deploy.jenkinsfile"),
        ("deploy", None),
        ("shop/unheard-of", None),
        ("/", None),
    ],
)
def test_a_job_is_matched_only_where_one_file_fits(survey, job, pipeline):
    caller = replace(
        survey("app/Jenkinsfile", downstream=(job,)), jobs={"renamed": JobSetting("org/blog", "deploy.yml")}
    )
    others = ["shop/Jenkinsfile", "shop/Jenkinsfile.deploy", "blog/deploy.jenkinsfile"]
    others += ["app/nightly/Jenkinsfile", "blog/Jenkinsfile.nightly"]
    assert order([caller, *map(survey, others)]).links[0].other == pipeline
