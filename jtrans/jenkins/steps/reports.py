"""Publishers of reports on coverage, analysis and speed. The files are kept with the run; Jenkins' pages are not."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from jtrans.ir.build import EMPTY, op
from jtrans.ir.expr import Lit
from jtrans.ir.steps import Result
from jtrans.jenkins.evaluator.values import Value
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.catalogue import declare, step
from jtrans.jenkins.steps.internals import Inert
from jtrans.jenkins.steps.text import joined, outline, resolve
from jtrans.jenkins.steps.use import Use
from jtrans.jenkins.steps.verdicts import Files, Missing, given, keep, positive, unchecked, unchecked_limits

_EVERYTHING = Lit("**")
_FAILING = (
    r"failed(Total|New)\w+|failThreshold\w+|(new)?[fF]ailureThreshold|\w+FailedThreshold\w*"
    r"|failBuildOnError|failBuildOnInvalidReports|failOnError|modeEvaluation"
)
_WARNING = r"unstable(Total|New|Threshold)\w+|(newT|t)hreshold|\w+Unstable\w*Threshold\w*|unstableOnWarning"


class _Publisher(NamedTuple):
    kind: str
    argument: str
    """It names the files."""
    default: str
    """A `/` at the end marks a folder."""
    missing: Missing = ""
    switch: str = ""
    """An argument that turns `missing` on or, with a `!` before it, off."""


_PUBLISHERS = {
    "$ScoveragePublisher": _Publisher("scoverage", "reportDir", "target/scoverage-report/", "error"),
    "javadoc $JavadocArchiver": _Publisher("html", "javadocDir", "target/site/apidocs/", "FAILURE"),
    "checkstyle $CheckStylePublisher": _Publisher("checkstyle", "pattern", "**/checkstyle-result.xml"),
    "pmd $PmdPublisher": _Publisher("pmd", "pattern", "**/pmd.xml"),
    "findbugs $FindBugsPublisher": _Publisher("findbugs", "pattern", "**/findbugsXml.xml"),
    "dry $DryPublisher": _Publisher("cpd", "pattern", "**/cpd.xml"),
    "androidLint $LintPublisher": _Publisher("android-lint", "pattern", "**/lint-results*.xml"),
    "publishCppcheck": _Publisher("cppcheck", "pattern", "**/cppcheck-result.xml", "FAILURE", "!allowNoReport"),
    "dependencyCheckPublisher $DependencyCheckPublisher": _Publisher(
        "dependency-check", "pattern", "**/dependency-check-report.xml", "UNSTABLE", "!skipNoReportFiles"
    ),
    "sloccountPublish": _Publisher("sloccount", "pattern", "**/sloccount.sc"),
    "publishValgrind": _Publisher("valgrind", "pattern", "**/*.memcheck", "FAILURE", "failBuildOnMissingReports"),
    "livingDocs": _Publisher("cucumber", "featuresDir", "./"),
    "gatlingArchive": _Publisher("gatling", "", "**/gatling/**"),
}


def _check_limits(use: Use) -> None:
    """The analysis plugins name their limits alike."""
    unchecked_limits(use, given(use, _FAILING), given(use, _WARNING))
    for gate in use.symbols("qualityGates"):
        usual = "UNSTABLE" if gate.flag("unstable", True) else "FAILURE"
        criticality = "FAILURE" if use.flag("stopBuild") else gate.known("criticality", usual)
        result: Result = "UNSTABLE" if criticality in ("NOTE", "UNSTABLE") else "FAILURE"
        unchecked(use, "qualityGates", result, stage_only=criticality in ("NOTE", "ERROR"))


def _page_only(use: Use) -> Value:
    message = f"`{use.name}` made a page in Jenkins from the log or from other reports, and is left out"
    use.report(rules.REPORT_PAGE, message, "read the job's log, or the reports among the run's artifacts")
    use.remark(f"Jenkins made a report page here, with {use.name}.")
    _check_limits(use)
    return Inert()


def _publish(publisher: _Publisher, use: Use) -> Value:
    named, switch = use.expanded(publisher.argument, publisher.default), publisher.switch
    files = Files(_EVERYTHING, named) if publisher.default.endswith("/") else Files(named)
    if use.name == "livingDocs":
        files = Files(Lit("**/cucumber*.json"), named)
    is_required = not switch or use.flag(switch.lstrip("!")) != switch.startswith("!")
    keep(use, publisher.kind, files, publisher.missing if is_required else "")
    _check_limits(use)
    return Inert()


for _names, _entry in _PUBLISHERS.items():
    declare(_names, partial(_publish, _entry), f"Keeps the {_entry.kind} report.", _entry.argument, "*", "workspace")

declare(
    "warnings openTasks plot logParser $WarningsPublisher $AnalysisPublisher $TasksPublisher $LogParserPublisher"
    " $PlotBuilder $SauceOnDemandTestPublisher saucePublisher publishIssues",
    _page_only,
    "A comment.",
    ignores="*",
)


@step("publishHTML", "target reportDir reportFiles reportName includes", "*", "workspace")
def _html(use: Use) -> None:
    """Keeps the report's folder. If it is missing, the result is FAILURE, unless that is allowed."""
    target = use.symbol(use.value("target")) if use.has("target") else use
    folder, title = use.build.env.expand(target.text("reportDir")), outline(target.text("reportName"))
    if resolve(EMPTY, folder) == EMPTY and not target.has("includes"):
        keep(use, "html", Files(target.text("reportFiles", "index.html")), title=title)
    else:
        files = Files(target.text("includes", _EVERYTHING), folder)
        keep(use, "html", files, "" if target.flag("allowMissing") else "FAILURE", title)


@step("cobertura $CoberturaPublisher", "coberturaReportFile", "*", "workspace")
def _cobertura(use: Use) -> None:
    """Keeps the report, and fails without one."""
    required, excused = use.flag("failNoReports", True), use.flag("onlyStable")
    files = Files(use.expanded("coberturaReportFile", "**/coverage.xml"))
    keep(use, "cobertura", files, "error" if required else "", excused="UNSTABLE" if excused else "FAILURE")
    targets = given(use, r"\w+CoverageTargets")
    # Each has three shares: for a sunny icon, for a healthy build, and for a stable one.
    healthy = [key for key in targets if not re.fullmatch(r"[^,]*,[ 0.]*,.*", outline(use.text(key)))]
    stable = [key for key in targets if not re.fullmatch(r".*,[ 0.]*", outline(use.text(key)))]
    healthy += given(use, "autoUpdateHealth") if targets else []
    stable += given(use, "autoUpdateStability") if targets else []
    unchecked_limits(use, healthy * use.has("failUnhealthy") + stable * use.has("failUnstable"), stable)


@step("jacoco $JacocoPublisher", "execPattern", "*", "workspace")
def _jacoco(use: Use) -> None:
    """Keeps the jacoco report."""
    keep(use, "jacoco", Files(use.expanded("execPattern", "**/*.exec")))
    counts = bool(given(use, "changeBuildStatus"))
    failing, warning = (positive(use, rf"{bound}\w+Coverage") * counts for bound in ("minimum", "maximum"))
    unchecked_limits(use, failing + given(use, "buildOverBuild"), warning)


@step("clover $CloverPublisher", "cloverReportDir", "*", "workspace")
def _clover(use: Use) -> None:
    """Keeps the clover report."""
    has_limit = any(positive(target, r"\w+Coverage") for target in use.symbols("failingTarget"))
    keep(use, "clover", Files(_EVERYTHING, use.expanded("cloverReportDir", "target/site/clover")))
    unchecked_limits(use, [], ["failingTarget"] * has_limit)


@step("$RcovPublisher", "reportDir", "*", "workspace")
def _rcov(use: Use) -> None:
    """Keeps the report's folder. If it is missing, the result is FAILURE."""
    has_limit = any(positive(target, "unstable") for target in use.symbols("targets"))
    keep(use, "html", Files(_EVERYTHING, use.expanded("reportDir", "coverage")), "FAILURE")
    unchecked_limits(use, [], ["targets"] * has_limit)


@step("perfReport performanceReport", "sourceDataFiles", "*", "workspace")
def _performance(use: Use) -> None:
    """Keeps the jmeter report. If it is missing, the result is FAILURE, unless that is allowed."""
    use.describes("constraints parsers")
    files = Files(op("replace", use.expanded("sourceDataFiles", "**/*.jtl"), ";", ","))
    keep(use, "jmeter", files, "FAILURE" if use.flag("failBuildIfNoResultFile", True) else "")
    _check_limits(use)


@step("recordIssues scanForIssues recordCoverage publishCoverage", "tools tool adapters", "*", "workspace")
def _by_tool(use: Use) -> Value:
    """Keeps the files that its tools name."""
    use.describes("filters sourceFileResolver tools tool")
    tools = [tool.expect("pattern", "*") for tool in use.symbols("tools tool adapters")]
    kinds = [outline(tool.text("parser", tool.name)).lower().removesuffix("adapter") for tool in tools]
    kind = kinds[0].removesuffix("report") if len(set(kinds)) == 1 else "analysis"
    patterns = joined(",", (tool.text("pattern path") for tool in tools))
    limits = [*use.symbols("globalThresholds"), *(limit for tool in tools for limit in tool.symbols("thresholds"))]
    if patterns == EMPTY:
        return _page_only(use)
    keep(use, kind, Files(patterns), "error" if use.flag("failNoReports") else "")
    _check_limits(use)
    warning = [key for limit in limits for key in positive(limit, "unstableThreshold")]
    failing = [
        key
        for limit in limits
        if use.has("failUnhealthy") or limit.has("failUnhealthy")
        for key in positive(limit, "unhealthyThreshold")
    ]
    failing += warning * use.has("failUnstable") + given(use, "failBuildIfCoverageDecreasedInChangeRequest")
    unchecked_limits(use, failing, warning)
    return Inert()
