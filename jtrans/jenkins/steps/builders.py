"""Steps that are one call of a build tool."""

from __future__ import annotations

import re

from jtrans.ir.build import EMPTY, concat, op
from jtrans.ir.expr import Expr, Lit
from jtrans.jenkins.steps.catalogue import step
from jtrans.jenkins.steps.text import lines, option, outline, quote, words
from jtrans.jenkins.steps.use import Use

_DOTNET_OPTIONS = {
    "configuration": "--configuration",
    "framework": "--framework",
    "runtime": "--runtime",
    "outputDirectory": "--output",
    "versionSuffix": "--version-suffix",
    "filter": "--filter",
    "logger": "--logger",
    "resultsDirectory": "--results-directory",
    "collect": "--collect",
    "verbosity": "--verbosity",
}
_DOTNET_FLAGS = {"noRestore": "--no-restore", "noBuild": "--no-build", "force": "--force", "noLogo": "--nologo"}


def _run_in(use: Use, folder: Expr, script: Expr, program: str) -> None:
    use.needs(program)
    use.build.within(lambda: use.run(script, f"Run {program}"), folder=use.build.path_to(folder))


@step("cmake ctest cpack", "arguments workingDir", "installation", "workspace")
def _cmake_tool(use: Use) -> None:
    """The program of that name."""
    _run_in(use, use.expanded("workingDir"), words(use.name, use.text("arguments")), use.name)


@step("cmakeBuild", "buildDir sourceDir buildType generator cmakeArgs cleanBuild steps", "installation", "workspace")
def _cmake_build(use: Use) -> None:
    """`cmake`, and `cmake --build` for each of its steps."""
    source, build = use.build.absolute_path_to(use.expanded("sourceDir")), use.expanded("buildDir")
    kind = concat("CMAKE_BUILD_TYPE=", use.expanded("buildType")) if use.has("buildType") else EMPTY
    commands = [
        words(
            "cmake", option("-G", use.expanded("generator")), option("-D", kind), use.text("cmakeArgs"), quote(source)
        )
    ]
    for entry in use.symbols("steps"):
        arguments = entry.expect("args withCmake").text("args")
        separator = "--" if arguments != EMPTY and not entry.flag("withCmake") else ""
        commands.append(words("cmake --build .", separator, arguments))
    clean = option("rm -rf", build) if use.flag("cleanBuild") and build != Lit(".") else EMPTY
    _run_in(use, EMPTY, lines(clean, option("mkdir -p", build), option("cd", build), *commands), "cmake")


@step(
    "dotnetBuild dotnetClean dotnetPack dotnetPublish dotnetRestore dotnetTest",
    f"project workDirectory optionsString properties {' '.join(_DOTNET_OPTIONS)} {' '.join(_DOTNET_FLAGS)}",
    "sdk showSdkInfo shutDownBuildServers charset",
    "workspace",
)
def _dotnet(use: Use) -> None:
    """The `dotnet` command of that name."""
    script = words(
        f"dotnet {use.name.removeprefix('dotnet').lower()}",
        quote(use.text("project")) if use.has("project") else "",
        *(option(flag, use.text(key)) for key, flag in _DOTNET_OPTIONS.items()),
        *(flag for key, flag in _DOTNET_FLAGS.items() if use.flag(key)),
        *(quote(concat("-p:", name, "=", use.host.convert.text(value))) for name, value in use.pairs("properties")),
        use.text("optionsString"),
    )
    _run_in(use, use.text("workDirectory"), script, "dotnet")


@step("bzt", "params", needs="workspace")
def _taurus(use: Use) -> None:
    """`bzt`."""
    _run_in(use, EMPTY, words("bzt", use.required("params")), "bzt")


@step("dependencyCheck", "additionalArguments", "odcInstallation debug", "workspace")
def _dependency_check(use: Use) -> None:
    """`dependency-check.sh`, with the plugin's defaults for what the arguments leave out."""
    given = op("replace", use.text("additionalArguments"), "\n", " ")
    defaults = {"--scan": ".", "--format": "XML"}
    missing = [
        option(flag, value)
        for flag, value in defaults.items()
        if not re.search(rf"{flag}|(^|\s){flag[1:3]}\b", outline(given))
    ]
    _run_in(use, EMPTY, words("dependency-check.sh", *missing, given), "dependency-check.sh")
