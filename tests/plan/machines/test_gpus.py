import json

import pytest

from jtrans.ir.expr import Lit
from jtrans.ir.machine import Agent, Container, Gpu, Scope
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Node, Run
from jtrans.plan.machines import with_gpus
from jtrans.span import Span

AT = Span.point("Jenkinsfile")


def node(label="", script="make", args=None, pod=None, inner=()):
    inside = Container(Lit("image"), AT, Lit(args or ""), "main" if pod else "") if args or pod else None
    run = Run(Lit(script), scope=Scope(container=inside), span=AT)
    return Node(Agent(Lit(label), json.dumps(pod) if pod else ""), (run, *inner), span=AT)


def completed(statement):
    return with_gpus(Pipeline("Jenkinsfile", (statement,))).body[0]


def need(**given):
    gpu = completed(node(**given)).agent.gpu
    return gpu and (gpu.vendor, gpu.model, gpu.count)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("linux && a100", ("nvidia", "a100", None)),
        ("GPU", ("", "", None)),
        ("gpu-t4", ("nvidia", "t4", None)),
        ("8xh100", ("nvidia", "h100", 8)),
        ("linux-4gpu", ("", "", 4)),
        ("rocm && gfx90a", ("amd", "gfx90a", None)),
        ("musa-s5000", ("mthreads", "s5000", None)),
        ("docker && !gpu", None),
        ("gpu || cpu", None),
        ("nogpu", None),
        ("cuda-build-cpu", None),
        ("rack-t4-east", None),
        ("barracuda", None),
        ("amd64", None),
    ],
)
def test_labels(label, expected):
    assert need(label=label) == expected


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("--gpus all", ("nvidia", "", None)),
        ("--gpus=2", ("nvidia", "", 2)),
        ("--gpus '\"device=0,1,3\"'", ("nvidia", "", 3)),
        ("--runtime nvidia", ("nvidia", "", None)),
        ("--device=/dev/kfd --device=/dev/dri", ("amd", "", None)),
        ("--runtime=runsc --device /dev/fuse", None),
    ],
)
def test_container_arguments(args, expected):
    assert need(args=args) == expected


@pytest.mark.parametrize(
    ("script", "needed"),
    [
        ("docker run \\\n  --gpus all image test", True),
        ("nvidia-docker run image", True),
        ("ci/build.py --nvidiadocker test", True),
        ("nvidia-smi\nmake", True),
        ("nvidia-smi || true", False),
        ("if nvidia-smi; then A='--gpus all'; fi\ndocker run $A image", False),
        ("# docker run --gpus all image", False),
        ("submit.py --gpus 8", False),
    ],
)
def test_scripts(script, needed):
    assert bool(need(script=script)) == needed


@pytest.mark.parametrize(
    ("resource", "vendor", "flag"),
    [
        ("nvidia.com/gpu", "nvidia", "--gpus 2"),
        ("amd.com/gpu", "amd", "--device /dev/kfd"),
        ("mthreads.com/gpu", "mthreads", "--runtime mthreads"),
        ("gpu.intel.com/i915", "intel", "--device /dev/dri"),
    ],
)
def test_a_pods_container_gets_its_devices(resource, vendor, flag):
    result = completed(node(pod={"containers": [{"name": "main", "resources": {"limits": {resource: "2"}}}]}))
    assert result.agent.gpu == Gpu(vendor, "", 2, (f"{resource}: 2",))
    assert flag in result.body[0].scope.container.args.text
    assert completed(result) == result


def test_a_limit_of_zero_is_no_gpu():
    assert need(pod={"containers": [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": 0}}}]}) is None


def test_an_inner_agent_keeps_its_gpu_to_itself():
    outer = completed(node(label="small", inner=(node(args="--gpus all"),)))
    assert outer.agent.gpu is None
    assert outer.body[1].agent.gpu.vendor == "nvidia"


def test_a_malformed_pod_is_no_crash():
    pod = {"containers": [3, {"name": "main", "env": "x", "resources": [], "volumeMounts": [{}]}], "volumes": 1}
    assert need(pod=pod) is None
