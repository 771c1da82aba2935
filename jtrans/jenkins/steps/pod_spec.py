"""Kubernetes pod specs, and how the Kubernetes plugin merges a template into its parent."""

from __future__ import annotations

from typing import Any, TypeAlias

from jtrans.jenkins.steps.yaml_data import YamlError, documents

Spec: TypeAlias = dict[str, Any]

_MERGED_BY = {
    "containers": "name",
    "initContainers": "name",
    "volumes": "name",
    "env": "name",
    "imagePullSecrets": "name",
    "volumeMounts": "mountPath",
}


def read_spec(text: str) -> Spec:
    pod = next(iter(documents(text)), None) or {}
    spec = (pod.get("spec") or {}) if isinstance(pod, dict) else None
    if not isinstance(spec, dict):
        raise YamlError("it is not a map with a `spec`")
    return merge({}, spec)


def merge(parent: Spec, child: Spec) -> Spec:
    """The child wins. Containers, variables, volumes and mounts are matched by name or path."""
    merged = dict(parent)
    for key, value in child.items():
        old = parent.get(key)
        if key in _MERGED_BY:
            entries = {str(entry.get(_MERGED_BY[key])): entry for entry in old or ()}
            for entry in value if isinstance(value, list) else ():
                if isinstance(entry, dict):
                    name = str(entry.get(_MERGED_BY[key]))
                    entries[name] = entry if key in ("env", "volumes") else merge(entries.get(name, {}), entry)
            if entries:
                merged[key] = list(entries.values())
        elif isinstance(value, dict) and isinstance(old, dict):
            merged[key] = merge(old, value)
        elif value not in (None, "", {}):
            merged[key] = value
    return merged


def container_named(spec: Spec, name: str) -> Spec | None:
    return next((entry for entry in spec.get("containers", ()) if entry.get("name") == name), None)
