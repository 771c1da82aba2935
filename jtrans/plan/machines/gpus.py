"""Which agents need a GPU, and how that is known."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from jtrans.ir.build import concat, op
from jtrans.ir.expr import Expr, Lit, Op, Param
from jtrans.ir.labels import LabelChoice, cases, choices, known_text
from jtrans.ir.machine import Agent, Container, Gpu
from jtrans.ir.pipeline import Pipeline
from jtrans.ir.steps import Block, Node, Parameter, Run, Statement, Step
from jtrans.ir.walk import find, rewrite, substitute
from jtrans.plan.machines.arguments import Flag, docker_words
from jtrans.plan.machines.commands import map_own_steps, own_steps, text_of
from jtrans.plan.machines.pods import Pod, pod_of
from jtrans.plan.machines.tool_homes import with_switched_tools
from jtrans.shell.lexer import HOLE
from jtrans.shell.summary import summary

_MODELS = {
    "nvidia": r"[abhv]100|[bh]200|gh200|[ah]800|h20|a10g?|a[34]0|a[456]000|l40s?|l4|t4|p100|k80"
    r"|[rg]tx-?\d{3,4}|sm_?\d\d",
    "amd": r"mi\d{2,3}[ax]?|gfx\d{2,4}[a-z]?|navi\d\d|vega\d*",
    "mthreads": r"s[345]000",
}
_VENDORS = {
    "nvidia": r"nvidia|cuda|tesla|jetson|dgx|g4dn",
    "amd": r"rocm|radeon|amd-?gpu",
    "mthreads": r"mthreads|musa",
    "intel": r"xpu",
}
# These also name other things, so alone they are no evidence.
_AMBIGUOUS_MODEL = re.compile(r"[lt]4|a[134]0|h20|b[12]00|vega|s\d000")
_WITHOUT_GPU = re.compile(r"(?<![a-z])(no|non|without)[-_]?gpu")
_NO_GPU = re.compile(r"(?<![a-z])(no|non|without)[-_]?(gpu|cuda|rocm)|(?<![a-z])cpu(?![a-z])(?!.*gpu)")
_FLAGS = {
    "nvidia": r"--gpus[= ]+[^\s\\]+|--runtime[= ]+[\"']?nvidia|--device[= ]+[\"']?(/dev/nvidia\w*|nvidia\.com/gpu\S*)"
    r"|NVIDIA_VISIBLE_DEVICES=(all|[\d,]+)",
    "amd": r"--device[= ]+[\"']?(/dev/kfd|amd\.com/gpu\S*)|--runtime[= ]+[\"']?amd",
    "mthreads": r"--runtime[= ]+[\"']?mthreads|--device[= ]+[\"']?/dev/mtgpu\S*|MTHREADS_VISIBLE_DEVICES=[^\s\\]+",
    "": r"--device[= ]+[\"']?/dev/dri[\w/]*",
}
_NVIDIA_DOCKER = {"nvidia": r"(?<![\w/.])nvidia-?docker(?![\w.-])(?! build)"}
_MONITORS = {"nvidia-smi": "nvidia", "rocm-smi": "amd", "amd-smi": "amd", "rocminfo": "amd", "mthreads-gmi": "mthreads"}
_STARTERS = ("docker", "podman", "nerdctl")
_LOOKS_FOR_GPU = re.compile(r"-smi|/dev/(nvidia|kfd)|lspci")


def with_gpus(pipeline: Pipeline) -> Pipeline:
    """Completes each agent: its GPU, its label's parameters, its pod's `docker run` options and its tools' paths."""
    parameters = {parameter.name: parameter for parameter in pipeline.parameters}

    def completed(statement: Statement) -> Statement:
        if not isinstance(statement, Node):
            return statement
        pod = pod_of(statement.agent)
        gpu = statement.agent.gpu or merged(list(_evidence(statement.agent, pod, statement.body)))
        agent = replace(statement.agent, gpu=gpu, label=_with_known_values(statement.agent.label, parameters))
        body = _with_pod_args(statement.body, pod) if pod else statement.body
        return replace(statement, agent=agent, body=with_switched_tools(body))

    return replace(pipeline, body=rewrite(pipeline.body, completed))


@lru_cache(maxsize=1024)
def gpu_in_label(name: str) -> Gpu | None:
    text = name.lower()
    if _NO_GPU.search(text):
        return None
    vendor = next((vendor for vendor, words in _VENDORS.items() if re.search(rf"(?<![a-z])({words})", text)), "")
    models = (
        (maker, re.search(rf"(?<![a-z\d])(?:\dx)?({words})(?![a-z\d])", text)) for maker, words in _MODELS.items()
    )
    maker, model = next(((maker, match[1]) for maker, match in models if match), ("", ""))
    if not vendor and "gpu" not in text and (not model or (_AMBIGUOUS_MODEL.fullmatch(model) and model != text)):
        return None
    count = re.search(r"(?<![a-z\d.])([1-8])(?:[-_x]?gpus?|x(?=[a-z]\d))|gpus?[-_]?x([1-8])(?!\d)", text)
    return Gpu(vendor or maker, model, int(count[1] or count[2]) if count else None, (f"label {name.strip()}",))


def asks_for_gpu(flags: list[Flag]) -> bool:
    return any(_matches(_FLAGS, " ".join(map(str, flags))))


def merged(found: list[Gpu]) -> Gpu | None:
    if not found:
        return None
    return Gpu(
        next((gpu.vendor for gpu in found if gpu.vendor), ""),
        next((gpu.model for gpu in found if gpu.model), ""),
        max((gpu.count for gpu in found if gpu.count), default=None),
        tuple(dict.fromkeys(item for gpu in found for item in gpu.evidence)),
    )


def gpus_in_choice(choice: LabelChoice) -> list[Gpu]:
    return [gpu for name in choice.required if (gpu := gpu_in_label(known_text(name, "*")))]


def _says_no_gpu(choice: LabelChoice) -> bool:
    is_said = any(_WITHOUT_GPU.search(known_text(name, " ").lower()) for name in choice.required)
    return (is_said or Lit("gpu") in choice.excluded) and not gpus_in_choice(choice)


def _evidence(agent: Agent, pod: Pod | None, body: Block) -> Iterator[Gpu]:
    # A helper may give every container the same devices, and the label knows better.
    if all(_says_no_gpu(choice) for _, label in cases(agent.label) for choice in choices(label)):
        return
    for _, label in cases(agent.label):
        alternatives = [gpus_in_choice(choice) for choice in choices(label)]
        if all(alternatives):
            yield from (gpu for found in alternatives for gpu in found)
    if pod:
        yield from _pod_evidence(pod)
    steps = list(own_steps(body))
    scopes = {step.scope.container: step.scope.env for step in reversed(steps) if step.scope.container}
    for container, env in reversed(scopes.items()):
        words = (w.args[0] if isinstance(w, Op) and w.name == "tokenize" else w for w in docker_words(container, env))
        yield from _matches(_FLAGS, " ".join(map(text_of, words)))
    for step in steps:
        yield from _script_evidence(step) if isinstance(step, Run) else ()


def _script_evidence(step: Run) -> Iterator[Gpu]:
    """A script that asks whether there is a GPU, or goes on without one, needs none."""
    found = summary(step)
    tests = (c for c in found.commands if "condition" in c.uses or c.program in ("command", "which"))
    if any(_LOOKS_FOR_GPU.search(command.line) for command in tests):
        return
    yield from _matches(_NVIDIA_DOCKER, found.text)
    for command in found.commands:
        if command.program in _MONITORS and not command.uses and not command.elsewhere:
            yield Gpu(_MONITORS[command.program], evidence=(command.program,))
    if any(c.program in _STARTERS and {"run", "create"} & {*c.arguments[:2]} for c in found.commands):
        values = (text_of(value) for name, value in step.scope.env if name in found.reads)
        yield from _matches(_FLAGS, "\n".join([found.text, *values]))


def _pod_evidence(pod: Pod) -> Iterator[Gpu]:
    resources = [gpu for container in pod.containers for gpu in container.gpus]
    for name, vendor, count in resources:
        total = sum(other or 0 for same, _, other in resources if same == name) or None
        yield Gpu(vendor, "", total, (f"{name}: {count}" if count else name,))
    if (runtime := str(pod.spec.get("runtimeClassName"))) in _VENDORS:
        yield Gpu(runtime, evidence=(f"runtimeClassName: {runtime}",))
    for key, value in pod.selector.items():
        if value not in ("false", "0", "none") and (gpu := gpu_in_label(f"{key} {value}")):
            yield replace(gpu, evidence=(f"nodeSelector {key}: {value}",))


def _matches(patterns: Mapping[str, str], text: str) -> Iterator[Gpu]:
    for vendor, pattern in patterns.items():
        for match in re.finditer(pattern, text, re.M):
            said = re.sub("[\"']", "", match[0]).replace(HOLE, "…").strip()
            yield Gpu(vendor, count=_count(said), evidence=(said,))


def _count(flag: str) -> int | None:
    match = re.fullmatch(r"--gpus[= ]+(?:(?:count=)?(\d+)|device=([\w,-]+))", flag)
    return None if not match else int(match[1]) if match[1] else len(match[2].split(","))


def _with_pod_args(body: Block, pod: Pod) -> Block:
    found = dict.fromkeys(step.scope.container for step in own_steps(body))
    containers = [container for container in found if container and container.name]
    entered = {container.name for container in containers}
    completed = {container: _in_pod(container, pod, entered) for container in containers}

    def change(step: Step) -> Step:
        inside = step.scope.container
        return replace(step, scope=replace(step.scope, container=completed[inside])) if inside in completed else step

    return map_own_steps(body, change)


def _in_pod(container: Container, pod: Pod, entered: set[str]) -> Container:
    own = pod.container(container.name)
    args = pod.docker_args(own, entered)
    env: dict[str, Expr] = {name: Lit(value) for name, value in own.env.items() if name.isidentifier()}
    has_args = known_text(container.args, " ").startswith(args)
    return replace(
        container,
        args=container.args if has_args else concat(args, " ", container.args),
        env=tuple((env | dict(container.env)).items()),
    )


def _with_known_values(label: Expr, parameters: Mapping[str, Parameter]) -> Expr:
    """Spells out each declared value of a parameter that is more than one name: `a && b`, or empty for any agent."""
    if len(cases(label)) > 1:
        return label
    result = label
    for value in dict.fromkeys(find(label, Param)):
        parameter = parameters.get(value.name)
        for text in dict.fromkeys(parameter.choices or (parameter.default,)) if parameter else ():
            given = substitute(label, {value: Lit(text)})
            if re.search(r"[&|!()]", text) or given == Lit(""):
                # Not `choose`, which would fold the case of an empty value away.
                result = Op("if", (op("equals", value, text), given, result))
    return result
