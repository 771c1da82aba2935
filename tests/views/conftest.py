import pytest

from jtrans.findings import Finding
from jtrans.ir import build
from jtrans.ir.expr import Context, Lit, Param, Secret, SecretFile, Unknown, Var
from jtrans.ir.machine import Agent, Container, Gpu, Scope
from jtrans.ir.pipeline import Pipeline, Schedule
from jtrans.ir.steps import Echo, If, Input, Node, Parallel, Parameter, Run, Stage, Try, Untranslated
from jtrans.span import Span

HERE = Span("Jenkinsfile", 3, 5, 3, 9)


def stage(name, *body):
    return Stage(Lit(name), body, span=HERE)


def sh(script, **fields):
    return Run(build.lift(script), span=HERE, **fields)


@pytest.fixture
def pipeline():
    finding = Finding("unknown-step", "manual", HERE, "`ship` is unknown", calls=(HERE,), subject="ship")
    key = SecretFile(Secret("deploy", "key"))
    scope = Scope(env=(("KEY", key),), folder=Lit("app"), container=Container(Lit("gcc"), HERE))
    compiling = stage(
        "Build",
        sh(build.concat("make ", Param("GOAL"), "\nmake docs"), scope=scope, comments=("Both at once",)),
        sh("cat VERSION", scope=scope, stdout="version"),
        Try((sh("make check"),), handler=(), cleanup=(Echo(Var("version"), span=HERE),), span=HERE),
    )
    tests = Parallel(
        (
            stage("CPU", Node(Agent(), (sh("pytest"),), span=HERE)),
            stage("GPU", Node(Agent(Lit("a100"), gpu=Gpu("nvidia", count=2)), (sh("pytest"),), span=HERE)),
        ),
        span=HERE,
    )
    ship = stage("Ship", Untranslated("ship()", finding, span=HERE), Echo(Unknown(finding, "x"), span=HERE))
    return Pipeline(
        "Jenkinsfile",
        (
            Node(Agent(Lit("linux")), (compiling,), span=HERE),
            tests,
            Input(Lit("Go?"), span=HERE),
            If(build.op("equals", Context("BRANCH_NAME"), "main"), (ship,), span=HERE),
        ),
        parameters=(Parameter("GOAL", "string", HERE, default="all"),),
        schedules=(Schedule("0 3 * * *", HERE),),
        downstream=("docs",),
        keep_days=7,
        findings=(finding,),
    )
