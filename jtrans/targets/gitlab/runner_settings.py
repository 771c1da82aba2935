"""What a GitLab job cannot say about its container, as lines for the runner's `config.toml`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from jtrans.findings import Finding
from jtrans.ir.build import EMPTY
from jtrans.ir.labels import known_text
from jtrans.ir.machine import Container, Registry
from jtrans.plan.machines import rules
from jtrans.plan.machines.arguments import Flag
from jtrans.plan.machines.pods import Pod, PodContainer, mappings
from jtrans.plan.model import Job
from jtrans.targets.machines import compact, spelled, with_variables

_SINGLE = {
    "--cpu-shares": "cpu_shares", "--cpus": "cpus", "--cpuset-cpus": "cpuset_cpus", "--gpus": "gpus",
    "--hostname": "hostname", "--ipc": "ipcmode", "--memory": "memory", "--memory-reservation": "memory_reservation",
    "--memory-swap": "memory_swap", "--network": "network_mode", "--oom-kill-disable": "oom_kill_disable",
    "--privileged": "privileged", "--runtime": "runtime", "--shm-size": "shm_size", "--userns": "userns_mode",
}  # fmt: skip
_LISTS = {
    "--add-host": "extra_hosts", "--cap-add": "cap_add", "--cap-drop": "cap_drop", "--device": "devices",
    "--device-cgroup-rule": "device_cgroup_rules", "--dns": "dns", "--dns-search": "dns_search",
    "--group-add": "group_add", "--security-opt": "security_opt", "--volume": "volumes",
}  # fmt: skip
_TABLES = {
    "--label": ("container_labels", "="),
    "--sysctl": ("sysctls", "="),
    "--tmpfs": ("tmpfs", ":"),
    "--ulimit": ("ulimit", "="),
}
RUNNER_FLAGS = (*_SINGLE, *_LISTS, *_TABLES)
_SIZES = {"REQUEST": "requests", "LIMIT": "limits"}


def _bytes(text: str) -> int | str:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt]?)i?b?", text.lower())
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " ")) if match else text


_CONVERSIONS: dict[str, Callable[[str], Any]] = {"--shm-size": _bytes, "--cpu-shares": _bytes}


def _toml(flags: list[Flag]) -> str:
    settings: dict[str, Any] = {}
    for flag in flags:
        text = with_variables(flag.value or EMPTY)
        if flag.name in _LISTS:
            settings.setdefault(_LISTS[flag.name], []).append(text)
        elif flag.name in _TABLES:
            key, mark = _TABLES[flag.name]
            name, _, value = text.partition(mark)
            settings.setdefault(key, {})[name] = value
        else:
            settings[_SINGLE[flag.name]] = flag.value is None or _CONVERSIONS.get(flag.name, str)(text)
    return ", ".join(f"`{key} = {_value(value)}`" for key, value in settings.items())


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{compact(key)} = {compact(item)}" for key, item in value.items()) + " }"
    return compact(value)


def advice(*flags: Flag) -> str:
    lines = _toml(list(flags))
    expansion = ", with each variable written out" if "$" in lines else ""
    return f"in the runner's config.toml, under `[runners.docker]`, set {lines}{expansion}"


def for_docker(container: Container, flags: list[Flag]) -> Finding:
    words = " ".join(map(spelled, flags))
    message = f"a GitLab job cannot give its container `{words}`, so the runner has to"
    return rules.CONTAINER_SETTING.at(container.span, message, advice(*flags), subject=words)


def for_registry(container: Container, registry: Registry) -> Finding:
    host = re.sub(r"^\w+://|/.*", "", known_text(registry.url, "…")) or "https://index.docker.io/v1/"
    login = compact({"auths": {host: {"auth": "BASE64 OF USER:PASSWORD"}}})
    return rules.REGISTRY_LOGIN.at(
        container.span,
        f"the runner pulls an image from `{host}`, for which Jenkins used the credential `{registry.credential}`",
        f"create the CI/CD variable `DOCKER_AUTH_CONFIG` with the value `{login}`",
        subject=registry.credential,
    )


def for_pod(
    job: Job, pod: Pod, own: PodContainer, sidecars: list[PodContainer]
) -> tuple[dict[str, str], Finding | None]:
    """The job's variables that size its pod, and the runner's settings for those and for the rest of the pod."""
    variables = {
        f"KUBERNETES_{resource.upper()}_{suffix}": str(own.resources(side)[resource])
        for resource in ("cpu", "memory")
        for suffix, side in _SIZES.items()
        if resource in own.resources(side)
    }
    patch = pod.patch(own, "build")
    for index, sidecar in enumerate(sidecars):
        patch["containers"] = patch.get("containers", []) + pod.patch(sidecar, f"svc-{index}").get("containers", [])
    patch = {key: value for key, value in patch.items() if value}
    if not patch and not sidecars:
        return {}, None
    steps = ['use a runner with `executor = "kubernetes"`']
    steps += [f"`{name[11:].lower()}_overwrite_max_allowed = {compact(size)}`" for name, size in variables.items()]
    if _has_more_than_sizes(patch):
        steps.append('`environment = ["FF_USE_ADVANCED_POD_SPEC_CONFIGURATION=true"]`')
        steps.append(
            f"a `[[runners.kubernetes.pod_spec]]` with `patch_type = 'strategic'` and `patch = '''{compact(patch)}'''`"
        )
    what = [f"`{name}: {count or 1}`" for container in (own, *sidecars) for name, _, count in container.gpus]
    what += ["its sidecars on `localhost`"] if sidecars else []
    what += [f"`{key}`" for key in patch if key != "containers"]
    what += [f"`{key}`" for container in mappings(patch.get("containers")) for key in container if key != "name"]
    message = f"a GitLab job cannot describe its pod, so the runner has to provide {', '.join(dict.fromkeys(what))}"
    return variables, rules.POD_SETTING.at(job.span, f"{message} (for `{own.image or 'the agent'}`)", ", ".join(steps))


def _has_more_than_sizes(patch: dict[str, Any]) -> bool:
    first, *others = mappings(patch.get("containers")) or [{}]
    own = PodContainer(first)
    resources = set(own.resources("requests")) | set(own.resources("limits"))
    is_plain = first.get("name") in (None, "build") and set(first) <= {"name", "resources"}
    return bool(others or set(patch) - {"containers"} or resources - {"cpu", "memory"}) or not is_plain
