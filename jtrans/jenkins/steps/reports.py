"""Publishers of reports. The files are kept with the run; Jenkins' pages and trends are not."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial

from jtrans.ir.build import EMPTY, concat
from jtrans.ir.expr import Expr, Lit
from jtrans.ir.steps import Archive, TestReport
from jtrans.jenkins.evaluator.values import Value
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.catalogue import declare, step
from jtrans.jenkins.steps.internals import Inert
from jtrans.jenkins.steps.text import joined, outline, resolve
from jtrans.jenkins.steps.use import Use

# The step's names: the kind of report, the arguments that name its files, and the default. `/` marks a folder.
_PUBLISHERS = {
    "cobertura $CoberturaPublisher": ("cobertura", "coberturaReportFile", "**/coverage.xml"),
    "jacoco $JacocoPublisher": ("jacoco", "execPattern", "**/*.exec"),
    "clover $CloverPublisher": ("clover", "cloverReportDir", "target/site/clover/"),
    "$ScoveragePublisher": ("scoverage", "reportDir", "target/scoverage-report/"),
    "$RcovPublisher": ("html", "reportDir", "coverage/"),
    "javadoc $JavadocArchiver": ("html", "javadocDir", "target/site/apidocs/"),
    "checkstyle $CheckStylePublisher": ("checkstyle", "pattern", "**/checkstyle-result.xml"),
    "pmd $PmdPublisher": ("pmd", "pattern", "**/pmd.xml"),
    "findbugs $FindBugsPublisher": ("findbugs", "pattern", "**/findbugsXml.xml"),
    "dry $DryPublisher": ("cpd", "pattern", "**/cpd.xml"),
    "androidLint $LintPublisher": ("android-lint", "pattern", "**/lint-results*.xml"),
    "publishCppcheck": ("cppcheck", "pattern", "**/cppcheck-result.xml"),
    "dependencyCheckPublisher $DependencyCheckPublisher": (
        "dependency-check",
        "pattern",
        "**/dependency-check-report.xml",
    ),
    "sloccountPublish": ("sloccount", "pattern", "**/sloccount.sc"),
    "publishValgrind": ("valgrind", "pattern", "**/*.memcheck"),
    "nunit $NUnitPublisher": ("nunit", "testResultsPattern", "**/TestResult.xml"),
    "mstest $MSTestPublisher": ("mstest", "testResultsFile", "**/*.trx"),
    "testNG $Publisher": ("testng", "reportFilenamePattern", "**/testng-results.xml"),
    "$TapPublisher": ("tap", "testResults", "**/*.tap"),
    "robot $RobotPublisher": ("robot", "outputPath", "output.xml, log.html, report.html"),
    "cucumber $CucumberReportPublisher": ("cucumber", "fileIncludePattern", "**/*.json"),
    "livingDocs": ("cucumber", "featuresDir", "**/cucumber*.json"),
    "perfReport performanceReport": ("jmeter", "sourceDataFiles", "**/*.jtl"),
    "gatlingArchive": ("gatling", "", "**/gatling/**"),
}
_FOLDER_ARGUMENTS = ("cloverReportDir", "reportDir", "javadocDir", "outputPath", "featuresDir")
_ROBOT_FILES = {
    "outputFileName": "output.xml",
    "logFileName": "log.html",
    "reportFileName": "report.html",
    "otherFiles": "",
}
_TEST_RESULTS = ("nunit", "mstest", "testng", "tap", "robot", "cucumber", "xunit")
_FAILS = re.compile(
    r"failed(Total|New)\w+|fail(Unhealthy|Unstable|edTestsFailBuild|BuildOnError|ureOnFailedTestConfig)|failure\w*Threshold"
    r"|error(Failed)Threshold|failingTarget|changeBuildStatus|failedTestsMarkBuildAsFailure|failThreshold\w*"
)


def _check_gates(use: Use) -> None:
    """Reports the thresholds that would fail the build, as opposed to making it UNSTABLE."""
    gates = [key for key in use.arguments if _FAILS.fullmatch(key) and use.has(key) and use.text(key) != Lit("-1")]
    for gate in use.symbols("qualityGates"):
        if not gate.flag("unstable") and gate.known("criticality", "FAILURE") in ("FAILURE", "ERROR"):
            gates.append("qualityGates")
    if gates:
        message = f"`{gates[0]}` of `{use.name}` can fail the build on Jenkins, and is no longer checked"
        use.report(rules.QUALITY_GATE, message, "make the tool that writes the report enforce the limit")


def _keep(use: Use, kind: str, files: Expr, title: str = "") -> Value:
    _check_gates(use)
    if files == EMPTY:
        use.remark(f"Jenkins made a report page here, with {use.name}.")
        message = f"`{use.name}` made a page in Jenkins from the log or from other reports, and is left out"
    else:
        use.host.emit(Archive(files, EMPTY, True, kind, title, scope=use.build.file_scope(), span=use.span))
        lost = "a failed test in it" if kind in _TEST_RESULTS else "a threshold"
        message = f"this report is now kept as files; neither its absence nor {lost} changes the result"
    help = (
        "write JUnit XML and use `junit` to have tests counted"
        if kind in _TEST_RESULTS
        else "open it from the run's artifacts"
    )
    use.report(rules.REPORT_PAGE, message, help)
    return Inert()


def _under(folder: Expr) -> Expr:
    return joined("/", (resolve(EMPTY, folder), "**"))


def _publish(kind: str, key: str, default: str, use: Use) -> Value:
    given = use.build.env.expand(use.text(key)) if key else EMPTY
    if given == EMPTY or (key in _FOLDER_ARGUMENTS and given == Lit(".")):
        if kind == "robot":
            names = (use.text(argument, usual) for argument, usual in _ROBOT_FILES.items())
            return _keep(use, kind, use.build.env.expand(joined(", ", tuple(names))))
        return _keep(use, kind, concat(default, "**" if default.endswith("/") else ""))
    return _keep(use, kind, _under(given) if key in _FOLDER_ARGUMENTS else given)


for _names, (_kind, _key, _default) in _PUBLISHERS.items():
    declare(_names, partial(_publish, _kind, _key, _default), f"Keeps the {_kind} report.", _key, "*", "workspace")

declare(
    "warnings openTasks plot logParser $WarningsPublisher $AnalysisPublisher $TasksPublisher $LogParserPublisher"
    " $PlotBuilder $SauceOnDemandTestPublisher saucePublisher publishIssues",
    lambda use: _keep(use, "", EMPTY),
    "A comment.",
    ignores="*",
)


@step("publishHTML", "target reportDir reportFiles reportName includes", "*", "workspace")
def _html(use: Use) -> Value:
    """Keeps the report's folder."""
    target = use.symbol(use.value("target")) if use.has("target") else use
    folder = resolve(EMPTY, use.build.env.expand(target.text("reportDir")))
    files = _under(folder) if folder != EMPTY else target.text("reportFiles", "index.html")
    return _keep(use, "html", files, outline(target.text("reportName")))


@step("allure", "results", "*", "workspace")
def _allure(use: Use) -> Value:
    """Keeps the results that Allure reads."""
    folders = [result.text("path") for result in use.symbols("results")] or [Lit("allure-results")]
    return _keep(use, "allure", joined(",", map(_under, folders)))


@step("recordIssues scanForIssues recordCoverage publishCoverage", "tools tool adapters", "*", "workspace")
def _by_tool(use: Use) -> Value:
    """Keeps the files that its tools name."""
    use.describes("filters sourceFileResolver tools tool")
    tools = [tool.expect("pattern", "*") for tool in use.symbols("tools tool adapters")]
    kinds = [outline(tool.text("parser", tool.name)).lower().removesuffix("adapter") for tool in tools]
    kind = kinds[0].removesuffix("report") if len(set(kinds)) == 1 else "analysis"
    return _keep(use, kind, joined(",", (tool.text("pattern path") for tool in tools)))


@step("xunit $XUnitPublisher $XUnitBuilder", "tools thresholds", "*", "workspace")
def _xunit(use: Use) -> Value:
    """A test report for JUnit's format; other formats are kept as files."""
    tools = [tool.expect("pattern", "*") for tool in use.symbols("tools types")]
    limits = use.symbols("thresholds")
    for limit in limits:
        _check_gates(Use(use.build, replace(use.call, named=limit.arguments)))
    counts_failures = any(
        "fail" in limit.name.lower() and limit.text("unstableThreshold") == Lit("0") for limit in limits
    )
    for tool in tools:
        if re.match(r"JUnit|GoogleTest|PHPUnit", tool.name):
            scope = use.build.file_scope()
            use.host.emit(TestReport(tool.expanded("pattern"), True, counts_failures, scope=scope, span=use.span))
            use.report(rules.REPORT_PAGE, "this is now a JUnit report, which may be missing and has no thresholds")
        else:
            _keep(use, "xunit", tool.expanded("pattern"))
    return None
