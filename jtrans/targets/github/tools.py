"""Jenkins' tools as set-up actions."""

from __future__ import annotations

import re
from typing import Any

from jtrans.ir.machine import System, Tool
from jtrans.plan.machines.tool_homes import home_of
from jtrans.plan.machines.tools import TEMURIN_VERSIONS, conflicts, from_runner, installed_tools, is_switched, tools_of
from jtrans.plan.model import Job
from jtrans.records import record
from jtrans.slugs import slug
from jtrans.targets import machines
from jtrans.targets.layout import InlineMap
from jtrans.targets.site import Placement, Site


@record
class SetUp:
    action: str
    version_input: str
    versions: str = r".+"
    """The versions that the action can install, as a regular expression."""
    inputs: tuple[tuple[str, bool], ...] = ()
    """These turn off the action's own cache, checks or wrapper, and what it would replace in the runner's home."""
    overwrites: tuple[tuple[str, str], ...] = ()
    """Variables that the action sets and Jenkins does not, each with the value to go back to if the job has none."""


_PROGRAMS = {"maven": "mvn", "nodejs": "node", "python": "python3"}
SET_UPS = {
    "jdk": SetUp("actions/setup-java", "java-version", inputs=(("overwrite-settings", False),)),
    "maven": SetUp("stCarolas/setup-maven", "maven-version", r"\d+\.\d+\.\d+"),
    "gradle": SetUp(
        "gradle/actions/setup-gradle",
        "gradle-version",
        r"\d+\.\d+(\.\d+)?",
        (("cache-disabled", True), ("validate-wrappers", False)),
    ),
    "sbt": SetUp("sbt/setup-sbt", "", r".*", (("disk-cache", False),)),
    "nodejs": SetUp("actions/setup-node", "node-version"),
    "go": SetUp("actions/setup-go", "go-version", inputs=(("cache", False),), overwrites=(("GOTOOLCHAIN", "auto"),)),
    "python": SetUp("actions/setup-python", "python-version", r"3.*", overwrites=(("PKG_CONFIG_PATH", ""),)),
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
            placement.steps += [*steps, *_restore(set_up, job, site)] if steps[-1] not in placement.steps else []
        else:
            machines.say(site, from_runner(tool, job))


def _remember_home(tool: Tool) -> dict[str, Any]:
    """The next set-up action of its kind takes its place on the PATH."""
    program = _PROGRAMS.get(tool.kind, tool.kind)
    home = "$JAVA_HOME" if tool.kind == "jdk" else f'$(dirname "$(dirname "$(command -v {program})")")'
    return {"run": f'echo "{home_of(tool).name}={home}" >> "$GITHUB_ENV"'}


def _restore(set_up: SetUp, job: Job, site: Site) -> list[dict[str, Any]]:
    """What an action exports hides the job's own `env` from then on."""
    own = dict(job.env)
    values = {name: (name in own and site.native(own[name])) or default for name, default in set_up.overwrites}
    return [
        {"run": f'echo "{name}=${name}" >> "$GITHUB_ENV"', "shell": "bash", "env": InlineMap({name: value})}
        for name, value in values.items()
        if value
    ]


def _release(tool: Tool) -> str:
    """Gradle's action wants a release's exact name: `8.5` and not `8.5.0`, but `9.1.0` and not `9.1`."""
    if tool.kind != "gradle":
        return tool.version
    major, minor, patch = [*tool.version.split("."), "0"][:3]
    return f"{major}.{minor}" if int(major) < 9 and patch == "0" else f"{major}.{minor}.{patch}"


def _step(tool: Tool, set_up: SetUp, site: Site) -> dict[str, Any]:
    inputs: dict[str, Any] = {}
    if tool.kind == "jdk":
        inputs["distribution"] = "temurin" if tool.version.partition(".")[0] in TEMURIN_VERSIONS else "zulu"
    if tool.version and set_up.version_input:
        inputs[set_up.version_input] = machines.literal(site, _release(tool))
    inputs |= dict(set_up.inputs)
    if tool.kind == "nodejs" and not site.options.config.enterprise_server:
        # From v5 on it caches by itself, and fails where there is no lock file.
        inputs["package-manager-cache"] = False
    step = {"uses": site.uses(set_up.action), **({"with": inputs} if inputs else {})}
    if tool.kind == "dotnet":
        # It would install into the system's own .NET, which needs root and changes the runner for every job.
        step["env"] = {"DOTNET_INSTALL_DIR": f"${{{{ runner.tool_cache }}}}/dotnet/{slug(tool.version)}"}
    return step
