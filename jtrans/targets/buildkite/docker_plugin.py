"""The options of `docker run` as settings of Buildkite's docker plugin."""

from __future__ import annotations

from typing import Any

from jtrans.ir.build import EMPTY, concat, parts_of
from jtrans.ir.expr import Env, Expr
from jtrans.ir.labels import known_text
from jtrans.ir.machine import Container
from jtrans.plan.machines.arguments import WORKSPACE, Flag, job_flags, mount_of, under, variable_of
from jtrans.plan.model import Job
from jtrans.targets import machines
from jtrans.targets.layout import Inline
from jtrans.targets.site import Placement, Site

AGENT_TOKEN = "BUILDKITE_AGENT_ACCESS_TOKEN"

_SINGLE = {
    "--cpus": "cpus", "--gpus": "gpus", "--init": "init", "--ipc": "ipc", "--memory": "memory",
    "--memory-swap": "memory-swap", "--network": "network", "--pid": "pid", "--platform": "platform",
    "--privileged": "privileged", "--runtime": "runtime", "--shm-size": "shm-size", "--storage-opt": "storage-opt",
    "--user": "user", "--userns": "userns", "--entrypoint": "entrypoint",
}  # fmt: skip
_LISTS = {
    "--add-host": "add-host", "--cap-add": "add-caps", "--cap-drop": "drop-caps", "--device": "devices",
    "--env": "environment", "--env-file": "env-file", "--group-add": "additional-groups", "--publish": "publish",
    "--security-opt": "security-opts", "--sysctl": "sysctls", "--tmpfs": "tmpfs", "--ulimit": "ulimits",
    "--volume": "volumes",
}  # fmt: skip


def can_take(job: Job, container: Container, site: Site) -> bool:
    for flag in job_flags(job, container):
        if variable := variable_of(flag):
            fits = machines.is_portable(variable[1]) and variable[0] != "PATH"
        elif flag.name == "--entrypoint":
            fits = flag.value == EMPTY
        elif flag.name == "--network" and ":" in flag.text:
            fits = False
        else:
            fits = (flag.name in _SINGLE or flag.name in _LISTS) and _value(flag, site) is not None
        if not fits:
            return False
    return True


def _value(flag: Flag, site: Site) -> str | bool | None:
    if flag.value is None:
        return True
    mount = mount_of(flag)
    if mount is None:
        return None if machines.is_on_machine(flag.value) else site.native(flag.value)
    # The plugin takes `.` for the checkout, and can expand the agent's variables in a volume.
    inside = under(mount.source, WORKSPACE)
    source = mount.source if inside is None else concat(".", inside)
    whole = concat(source, ":", mount.target, ":" if mount.mode != EMPTY else "", mount.mode)
    texts = [_volume_part(part, site) for part in parts_of(whole)]
    is_safe = not _has_variables(whole) or not set(known_text(whole, "")) & set("$`\"'\\ ;&|<>()")
    return "".join(filter(None, texts)) if None not in texts and is_safe else None


def _volume_part(part: Expr, site: Site) -> str | None:
    if isinstance(part, Env):
        return f"$${{{part.name}}}"
    return None if machines.is_on_machine(part) else site.native(part)


def _has_variables(value: Expr) -> bool:
    return any(isinstance(part, Env) for part in parts_of(value))


def settings(job: Job, container: Container, site: Site, placement: Placement, variables: list[str]) -> dict[str, Any]:
    flags = job_flags(job, container)
    # Jenkins gives a script no terminal and no input. With them, a pager or a prompt waits for good.
    keys: dict[str, Any] = {"image": site.native(container.image), "tty": False, "interactive": False}
    keys |= {"always-pull": True} if container.always_pull else {}
    for flag in (flag for flag in flags if not variable_of(flag)):
        if flag.name in _LISTS:
            keys.setdefault(_LISTS[flag.name], Inline()).append(_value(flag, site))
        else:
            keys[_SINGLE[flag.name]] = _value(flag, site)
        if flag.name == "--volume" and flag.value and _has_variables(flag.value):
            keys["expand-volume-vars"] = True
    if "entrypoint" in keys:
        keys["shell"] = Inline(["/bin/sh", "-e", "-c"])
    if job.container and "user" not in keys:
        keys["propagate-uid-gid"] = True
    elif not job.container:
        # A tool's image needs root's home folder, and the agent has to clean up what root wrote.
        keys["chown"] = True
    if AGENT_TOKEN in variables:
        keys["mount-buildkite-agent"] = True
    placement.env += machines.container_variables(container, flags, job.env)
    names = [*keys.pop("environment", ()), "CI", *variables, *(name for name, _ in placement.env)]
    names = [name for name in dict.fromkeys(names) if name != AGENT_TOKEN]
    keys["environment"] = Inline(names) if len(", ".join(names)) < 90 else names
    return keys
