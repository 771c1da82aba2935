"""A Buildkite step's agents, and the plugins that give it a container or a pod."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from jtrans.config.model import Config
from jtrans.ir.build import TRUE
from jtrans.ir.expr import Axis, Expr, Lit, Param
from jtrans.ir.labels import known_text
from jtrans.ir.machine import Container
from jtrans.ir.walk import subexpressions
from jtrans.plan.machines import rules
from jtrans.plan.machines.gpus import gpu_in_label
from jtrans.plan.machines.pods import AGENT_CONTAINER, Pod, PodContainer, pod_of
from jtrans.plan.machines.runners import Machine, entered_names, stays_in_pod
from jtrans.plan.model import Job
from jtrans.targets import machines
from jtrans.targets.buildkite import docker_plugin
from jtrans.targets.buildkite.caches import cache_plugins
from jtrans.targets.site import Placement, Site

_GENERAL_LABEL = re.compile(r"linux|unix|windows|macos|docker|x86(_64)?|x64|amd64|arm64|aarch64", re.I)


def can_host(job: Job, container: Container, site: Site) -> bool:
    # The login plugin only takes a user name that is written in the pipeline.
    needs_login = container.registry is not None and bool(container.registry.credential)
    if needs_login or not machines.can_pull(job, container, site):
        return False
    if container.name and (pod := pod_of(job.agent)):
        return not pod.container(container.name).is_docker_daemon
    return docker_plugin.can_take(job, container, site)


def can_place(job: Job, site: Site) -> bool:
    """One step can have the agents of all of its matrix's cells, or of all the values of its label."""
    is_mixed = machines.has_mixed_systems(job, site.options.config)
    return not is_mixed and machines.has_native_labels(job, site, _agents, _any_value)


def place(job: Job, site: Site, variables: list[str]) -> Placement:
    """`variables` are those of the step that its command needs inside a container."""
    placement = Placement()
    agents, machine = machines.place_on_runner(job, site, placement, _agents, _any_value)
    if agents:
        placement.keys["agents"] = agents
    image = machines.image_of(job, site, machine, placement)
    container = job.container or (Container(Lit(image), job.span) if image else None)
    pod = pod_of(job.agent)
    if pod and stays_in_pod(job, "buildkite") and (not job.container or job.container.name):
        plugins = [{site.uses("kubernetes"): _kubernetes(job, container, pod, site, placement)}]
    else:
        image = known_text(container.image, "/") if container else ""
        plugins = cache_plugins(job, site, placement, image, machine)
        if container:
            plugins.append({site.uses("docker"): docker_plugin.settings(job, container, site, placement, variables)})
        machines.report_pod_without_cluster(job, site, placement, "", starts_sidecars=False)
    if plugins:
        placement.keys["plugins"] = plugins
    return placement


def _agents(machine: Machine, config: Config) -> dict[str, Expr]:
    """An agent is in one queue, which keeps other jobs off it. That is the most telling label; the rest are tags."""
    default = [machine.system] if machine.system != "linux" else ["arm64"] if machine.arm else []
    agents: dict[str, Expr] = {}
    names = []
    for label in machine.labels or map(Lit, default):
        key, equals, value = label.text.partition("=") if isinstance(label, Lit) else ("", "", "")
        if equals and key:
            agents[key] = Lit(value)
        else:
            names.append(label)
    if names and "queue" not in agents:
        queue = min(names, key=_generality)
        agents = {"queue": queue, **agents}
        names.remove(queue)
    for name in names:
        if isinstance(name, Lit):
            agents[re.sub(r"[$=]|^(?=\d+$)", "_", name.text)] = TRUE
        else:
            known = (part.name.lower() for part in subexpressions(name) if isinstance(part, Axis | Param))
            key = next(known, "label")
            agents[f"{key}-{len(agents)}" if key in agents else key] = name
    return agents


def _generality(label: Expr) -> tuple[bool, bool, bool]:
    text = known_text(label, "*")
    return not gpu_in_label(text), isinstance(label, Lit), bool(_GENERAL_LABEL.fullmatch(text))


def _any_value(key: str, agents: Mapping[str, Expr]) -> Expr | None:
    """`*` needs the agent to have the tag, so there is no value that leaves one out."""
    return Lit("default") if key == "queue" else None


def _kubernetes(job: Job, container: Container | None, pod: Pod, site: Site, placement: Placement) -> dict[str, Any]:
    own = pod.container(job.container.name if job.container else AGENT_CONTAINER)
    patch = _escaped(pod.patch(own, "container-0"), site)
    if container:
        (first,) = patch.pop("containers", [{}])
        patch = {"containers": [{"name": "container-0", "image": site.native(container.image), **first}], **patch}
        placement.env += machines.container_variables(container, [], job.env)
    sidecars = [_escaped(_sidecar(sidecar, pod), site) for sidecar in pod.sidecars(entered_names(job))]
    machines.report_own_commands(job, pod, placement)
    needs = "".join(f", {need}" for need in pod.from_cluster([own]) if need.startswith("the "))
    message = f"a job runs in a pod, so its queue needs the Agent Stack for Kubernetes{needs}"
    machines.say(site, rules.POD_SETTING.at(job.span, message, "install the stack in the namespace of Jenkins' pods"))
    return {key: value for key, value in {"podSpecPatch": patch, "sidecars": sidecars}.items() if value}


def _sidecar(container: PodContainer, pod: Pod) -> dict[str, Any]:
    spec = container.spec | {"volumeMounts": [mount for mount, _ in pod.mounts(container)], "workingDir": ""}
    spec["env"] = [{"name": name, "value": value} for name, value in container.env.items()] + container.cluster_env
    return {key: value for key, value in spec.items() if value not in (None, "", [], {})}


def _escaped(data: Any, site: Site) -> Any:
    if isinstance(data, dict):
        return {key: _escaped(value, site) for key, value in data.items()}
    if isinstance(data, list):
        return [_escaped(item, site) for item in data]
    return machines.literal(site, data) if isinstance(data, str) else data
