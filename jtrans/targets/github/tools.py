"""Jenkins' tools as set-up actions."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from jtrans.ir.machine import System, Tool
from jtrans.plan.machines.tool_homes import home_of
from jtrans.plan.machines.tools import TEMURIN_VERSIONS, conflicts, from_runner, installed_tools, is_switched, tools_of
from jtrans.plan.model import Job
from jtrans.targets import machines
from jtrans.targets.site import Placement, Site


@dataclass(frozen=True, slots=True)
class SetUp:
    action: str
    version_input: str
    versions: str = r".+"
    """The versions that the action can install, as a regular expression."""
    inputs: tuple[tuple[str, bool], ...] = ()
    """These turn off the action's own cache or wrapper, and what it would replace in the runner's home folder."""


_PROGRAMS = {"maven": "mvn", "nodejs": "node", "python": "python3"}
SET_UPS = {
    "jdk": SetUp("actions/setup-java", "java-version", inputs=(("overwrite-settings", False),)),
    "maven": SetUp("stCarolas/setup-maven", "maven-version", r"\d+\.\d+(\.\d+)?"),
    "gradle": SetUp("gradle/actions/setup-gradle", "gradle-version", r"\d+\.\d+(\.\d+)?", (("cache-disabled", True),)),
    "sbt": SetUp("sbt/setup-sbt", "", r".*"),
    "nodejs": SetUp("actions/setup-node", "node-version"),
    "go": SetUp("actions/setup-go", "go-version", inputs=(("cache", False),)),
    "python": SetUp("actions/setup-python", "python-version", r"3.*"),
    "dotnet": SetUp("actions/setup-dotnet", "dotnet-version"),
    "ruby": SetUp("ruby/setup-ruby", "ruby-version"),
    "terraform": SetUp("hashicorp/setup-terraform", "terraform_version", r".*", (("terraform_wrapper", False),)),
}


def add_tools(job: Job, site: Site, placement: Placement, system: System, in_tool_image: bool) -> None:
    tools = tools_of(job, site.options.config)
    placement.problems += conflicts(job, site.options.config)
    placement.env += installed_tools(job, site.options.config, system)
    if in_tool_image:
        return
    # Jenkins does not pass PATH into a Docker container, so there the image's own tools run.
    in_docker = job.container is not None and not job.container.name
    for tool in sorted(tools, key=lambda tool: tool.kind != "jdk"):
        set_up = SET_UPS.get(tool.kind)
        if set_up and not in_docker and re.fullmatch(set_up.versions, tool.version):
            steps = [_step(tool, set_up, site), *([_remember_home(tool)] if is_switched(tool, job) else [])]
            placement.steps += steps if steps[-1] not in placement.steps else []
        else:
            machines.say(site, from_runner(tool, job))


def _remember_home(tool: Tool) -> dict[str, Any]:
    """The next set-up action of its kind takes its place on the PATH."""
    program = _PROGRAMS.get(tool.kind, tool.kind)
    home = "$JAVA_HOME" if tool.kind == "jdk" else f'$(dirname "$(dirname "$(command -v {program})")")'
    return {"run": f'echo "{home_of(tool).name}={home}" >> "$GITHUB_ENV"'}


def _step(tool: Tool, set_up: SetUp, site: Site) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    if tool.kind == "jdk":
        inputs["distribution"] = "temurin" if tool.version.partition(".")[0] in TEMURIN_VERSIONS else "zulu"
    if tool.version and set_up.version_input:
        inputs[set_up.version_input] = machines.literal(site, tool.version)
    inputs |= dict(set_up.inputs)
    return {"uses": site.uses(set_up.action), **({"with": inputs} if inputs else {})}
