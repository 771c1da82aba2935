"""The tools that Jenkins installed for a job, and the images that have them."""

from __future__ import annotations

import re
from dataclasses import replace

from jtrans.config.model import Config, ToolSetting
from jtrans.findings import Finding
from jtrans.ir.expr import Op
from jtrans.ir.machine import Tool
from jtrans.ir.walk import find_all
from jtrans.plan.machines import rules
from jtrans.plan.machines.commands import BASICS, UNKNOWN, host_runs, programs, script_of, steps_in
from jtrans.plan.model import Job

TEMURIN_VERSIONS = ("8", "11", "17", "21", "25")

_BUILD_ESSENTIALS = ("git", "curl", "wget", "make", "gcc", "g++", "unzip", "ssh", "scp")
_PROGRAMS = {
    "jdk": ("java", "javac", "jar", "javadoc", "mvnw", "gradlew", "curl"),
    "maven": ("mvn", "mvnw", "java", "javac", "jar", "git", "curl"),
    "gradle": ("gradle", "gradlew", "java", "javac", "jar", "git", "curl", "unzip"),
    "nodejs": ("node", "npm", "npx", "yarn", "corepack", *_BUILD_ESSENTIALS),
    "go": ("go", "gofmt", "git", "curl", "wget", "make", "gcc"),
    "python": ("python", "python3", "pip", "pip3", *_BUILD_ESSENTIALS),
    "ruby": ("ruby", "gem", "bundle", "rake", *_BUILD_ESSENTIALS),
    "dotnet": ("dotnet", "git", "curl"),
}
_IMAGES = {
    "nodejs": "node",
    "go": "golang",
    "python": "python",
    "ruby": "ruby",
    "dotnet": "mcr.microsoft.com/dotnet/sdk",
}


def tools_of(job: Job, config: Config) -> list[Tool]:
    """The tools to provide, with what `jtrans.yml` says of them. Those that it gives a home are there already."""
    found: dict[tuple[str, str], Tool] = {}
    for step in steps_in(job.body):
        for tool in step.scope.tools:
            setting = config.tools.get(tool.name, ToolSetting())
            tool = replace(tool, kind=setting.kind or tool.kind, version=setting.version or tool.version)
            if tool.kind == "jdk":
                tool = replace(tool, version=re.sub(r"^1\.([5-9])(\D.*)?$", r"\1", tool.version))
            if not setting.home:
                found.setdefault((tool.kind, tool.version or tool.name), tool)
    named = {tool.kind for tool in found.values() if tool.name}
    return [tool for tool in found.values() if tool.name or tool.kind not in named]


def conflicts(tools: list[Tool]) -> list[Finding]:
    first: dict[str, Tool] = {}
    return [
        rules.TOOL_VERSIONS.at(
            tool.span,
            f"this job uses both `{first[tool.kind].name}` and `{tool.name}`, and its steps would all get one of them",
            "give each a `home` under `tools` in jtrans.yml, or convert with `--jobs per-stage`",
            subject=tool.name,
        )
        for tool in tools
        if first.setdefault(tool.kind, tool) is not tool and tool.kind in _PROGRAMS
    ]


def from_runner(tool: Tool, job: Job) -> Finding:
    where = "the job's image" if job.container else "the runner"
    name = (
        f"`{tool.name}` ({' '.join(filter(None, (tool.kind, tool.version))) or 'a tool'})" if tool.name else tool.kind
    )
    return rules.TOOL_FROM_RUNNER.at(
        tool.span,
        f"{name} is not installed by the pipeline, so {where} must have it on its PATH",
        "or give its `version`, `image` or `home` under `tools` in jtrans.yml",
        subject=tool.name or tool.kind,
    )


def configured_image(tools: list[Tool], config: Config) -> str:
    return next((image for tool in tools if (image := config.tools.get(tool.name, ToolSetting()).image)), "")


def image_for(job: Job, tools: list[Tool]) -> str:
    """An official image with these tools and every other program that the job runs; empty if there is none."""
    versions = {tool.kind: tool.version for tool in tools}
    main = next((kind for kind in versions if kind != "jdk"), "jdk")
    if len(versions) < len(tools) or main not in _PROGRAMS or set(versions) - {main, "jdk"}:
        return ""
    names = [name for run in host_runs(job.body) for name in programs(script_of(run))]
    homes = any(value.name == "tool_home" for value in find_all(job.body, Op))
    prefix = rf"^(\./(?=mvnw|gradlew)|\$\{{?\w+_HOME\}}?/bin/{f'|{UNKNOWN}/bin/' if homes else ''})"
    if {re.sub(prefix, "", name) for name in names} - BASICS - set(_PROGRAMS[main]):
        return ""
    if main in _IMAGES:
        plain = re.fullmatch(r"\d+(\.\d+){0,2}", versions[main]) and "jdk" not in versions
        return f"{_IMAGES[main]}:{versions[main]}" if plain else ""
    return _java_image(main, versions[main], versions.get("jdk"))


def _java_image(kind: str, version: str, jdk: str | None) -> str:
    """Only tags that are certain to exist: not every version of a build tool is published with every JDK."""
    java = (jdk or "").partition(".")[0]
    if java not in TEMURIN_VERSIONS:
        exact = kind != "jdk" and jdk is None and re.fullmatch(r"\d+(\.\d+){0,2}", version)
        return f"{kind}:{version}" if exact else ""
    if kind == "jdk":
        return f"eclipse-temurin:{java}"
    minor = ".".join(version.split(".")[:2])
    if kind == "maven":
        return f"maven:{minor or 3}-eclipse-temurin-{java}" if minor in ("", "3", "3.9") else ""
    major = version.partition(".")[0]
    published = {"7": ("8", "11", "17"), "8": ("8", "11", "17", "21"), "9": ("17", "21", "25")}
    if not version:
        return f"gradle:jdk{java}"
    return f"gradle:{major}-jdk{java}" if version == major and java in published.get(major, ()) else ""
