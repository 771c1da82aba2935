import pytest

from jtrans.ir.build import choose, concat, lift, op
from jtrans.ir.expr import Context, Env, Lit, Param
from jtrans.ir.machine import Container
from jtrans.plan.machines import docker_words
from jtrans.plan.machines.arguments import flags_of
from jtrans.span import Span


def container(args):
    return Container(Lit("image"), Span.point("Jenkinsfile"), lift(args))


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("  -u root\n -t ", ["-u", "root", "-t"]),
        ("-e A='x y' -e \"B=it's\"", ["-e", "A=x y", "-e", "B=it's"]),
        ("--entrypoint=''", ["--entrypoint="]),
        ("--entrypoint ''", ["--entrypoint", ""]),
        ("--gpus '\"device=0,1\"'", ["--gpus", '"device=0,1"']),
        ("-u $(id -u)", ["-u", "$(id", "-u)"]),
        ("-e PRICE=$$5", ["-e", "PRICE=$5"]),
    ],
)
def test_words(args, words):
    assert docker_words(container(args), ()) == list(map(Lit, words))


def test_variables_are_expanded_after_splitting():
    words = docker_words(container("-v $HOME/.m2:${WORKSPACE}/m2 -e A=$OPTS"), (("OPTS", Lit("x y")),))
    assert words[1] == concat(Env("HOME"), "/.m2:", Context("WORKSPACE"), "/m2")
    assert words[3:] == [Lit("A=x y")]


def test_only_a_part_that_may_hold_options_is_split_at_run_time():
    extra, optional = Param("EXTRA"), choose(op("nonempty", Param("GPU")), " --gpus all", "")
    words = docker_words(container(concat("-u ", Param("USER"), " ", extra, " --init", optional)), ())
    assert words[:2] == [Lit("-u"), Param("USER")]
    assert words[2:] == [op("tokenize", extra, " "), op("tokenize", concat("--init", optional), " ")]


@pytest.mark.parametrize(
    ("args", "flags"),
    [
        ("-itu root --rm -w /src", ["--user root"]),
        ("-p8000:80 --net=host", ["--publish 8000:80", "--network host"]),
        ("--privileged=false --init", ["--init"]),
        ("--ulimit=memlock=-1", ["--ulimit memlock=-1"]),
        ("--mount type=bind,src=/a,dst=/b,readonly", ["--volume /a:/b:ro"]),
        ("--mount type=tmpfs,dst=/b", ["--mount type=tmpfs,dst=/b"]),
        ("-v $WORKSPACE:$WORKSPACE", []),
    ],
)
def test_flags(args, flags):
    assert list(map(str, flags_of(container(args), ()))) == flags
