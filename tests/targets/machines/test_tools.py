import pytest

from jtrans.config.model import Config, ToolSetting
from jtrans.ir.build import concat
from jtrans.ir.expr import Env, Lit
from jtrans.ir.machine import Scope, Tool
from jtrans.ir.steps import Run
from jtrans.plan.machines.tools import version_in
from jtrans.span import Span

CONFIG = Config(infer_caches=False)


def tools(*given):
    return Scope(tools=tuple(Tool(kind, kind + version, Span.point("Jenkinsfile"), version) for kind, version in given))


def test_set_up_actions(place):
    placed = place("github", scope=tools(("maven", "3"), ("jdk", "1.8")), config=CONFIG)
    inputs = {"distribution": "temurin", "java-version": "8", "overwrite-settings": False}
    assert placed.steps == [{"uses": "actions/setup-java@v5", "with": inputs}]
    assert "`maven3`" in placed.said["tool-from-runner"]


@pytest.mark.parametrize(
    ("given", "script", "image"),
    [
        ((("maven", "3.9.6"), ("jdk", "17")), "mvn verify", "maven:3.9-eclipse-temurin-17"),
        ((("jdk", "21"),), "./gradlew build", "eclipse-temurin:21"),
        ((("nodejs", "22"),), "cd web && npm test", "node:22"),
        ((("go", "1.24"),), "make", "golang:1.24"),
        ((("nodejs", "22"),), "npm test && kubectl apply", None),
        ((("nodejs", "22"),), "./build.sh", None),
        ((("nodejs", ""),), "npm test", None),
        ((("maven", "3.3.9"), ("jdk", "17")), "mvn verify", None),
    ],
)
def test_an_image_only_where_it_has_all_that_the_job_runs(place, given, script, image):
    placed = place("gitlab", script=script, scope=tools(*given), config=CONFIG)
    assert placed.keys.get("image") == image
    assert ("tool-image" if image else "tool-from-runner") in placed.said
    plugins = place("buildkite", script=script, scope=tools(*given), config=CONFIG).plugins("docker")
    assert [(plugin["image"], plugin["chown"]) for plugin in plugins] == ([(image, True)] if image else [])


def test_a_labelled_agent_has_its_own_tools(place):
    assert "image" not in place("gitlab", "builder", "npm test", scope=tools(("nodejs", "22"))).keys


def test_settings(place):
    config = Config(tools={"nodejs": ToolSetting(version="20"), "sonar": ToolSetting(image="scanner:5")})
    assert place("github", scope=tools(("nodejs", "")), config=config).steps[0]["with"] == {
        "node-version": "20",
        "package-manager-cache": False,
    }
    assert place("github", scope=tools(("sonar", "")), config=config).keys["container"] == "scanner:5"
    assert place("gitlab", scope=tools(("sonar", "")), config=config).keys["image"] == "scanner:5"


@pytest.mark.parametrize(
    ("kind", "name", "version"),
    [
        ("jdk", "JDK 1.8.0_202", "8"),
        ("jdk", "jdk_17_latest", "17"),
        ("jdk", "jdk8u212", "8"),
        ("jdk", "graalvm-21", ""),
        ("jdk", "java-x64", ""),
        ("maven", "maven_3_9_6", "3.9.6"),
        ("maven", "maven339", ""),
        ("nodejs", "node-v22.1.0", "22.1.0"),
        ("nodejs", "NodeJS1", ""),
        ("go", "go1.25", "1.25"),
    ],
)
def test_the_version_in_a_name(kind, name, version):
    assert version_in(kind, name) == version


def test_steps_switch_between_two_versions(place):
    later = Run(Lit("make"), scope=tools(("jdk", "17")), span=Span.point("Jenkinsfile"))
    given = {"scope": tools(("jdk", "8")), "also": (later,)}
    assert [step.get("run") or step["with"]["java-version"] for step in place("github", **given).steps] == [
        "8",
        'echo "TOOL_JDK8_HOME=$JAVA_HOME" >> "$GITHUB_ENV"',
        "17",
        'echo "TOOL_JDK17_HOME=$JAVA_HOME" >> "$GITHUB_ENV"',
    ]
    placed = place("gitlab", config=Config(tools={"jdk8": ToolSetting(home="/opt/8")}), **given)
    assert (placed.problems, placed.env) == ([], {"TOOL_JDK8_HOME": Lit("/opt/8")})
    assert "`TOOL_JDK17_HOME`" in placed.said["tool-from-runner"]


def test_two_versions_in_one_step(place, target):
    assert place(target, scope=tools(("jdk", "8"), ("jdk", "17"))).problems == ["tool-versions"]


def test_a_tool_with_a_home_comes_first_on_the_path(place, target):
    placed = place(target, scope=tools(("jdk", "8")), config=Config(tools={"jdk8": ToolSetting(home="/opt/8")}))
    assert placed.env == {"PATH": concat("/opt/8/bin:", Env("PATH")), "JAVA_HOME": Lit("/opt/8")}
    assert placed.steps == []


@pytest.mark.parametrize(
    ("version", "release"),
    [("8.5", "8.5"), ("8.10.0", "8.10"), ("7.6.4", "7.6.4"), ("9.1", "9.1.0"), ("9.0.0", "9.0.0")],
)
def test_gradle_is_asked_for_by_the_name_of_a_release(place, version, release):
    [step] = place("github", scope=tools(("gradle", version))).steps
    assert step["with"]["gradle-version"] == release


def test_a_maven_version_that_is_no_release_comes_from_the_runner(place):
    placed = place("github", scope=tools(("maven", "3.9")))
    assert (placed.steps, "tool-from-runner" in placed.said) == ([], True)


@pytest.mark.parametrize(
    ("tool", "own", "restored"),
    [
        (("go", "1.22"), {}, [{"GOTOOLCHAIN": "auto"}]),
        (("go", "1.22"), {"GOTOOLCHAIN": "go1.23.1"}, [{"GOTOOLCHAIN": "go1.23.1"}]),
        (("python", "3.12"), {}, []),
        (("python", "3.12"), {"PKG_CONFIG_PATH": "/opt/lib"}, [{"PKG_CONFIG_PATH": "/opt/lib"}]),
    ],
)
def test_a_variable_that_a_set_up_action_overwrites_is_put_back(place, tool, own, restored):
    placed = place("github", scope=tools(tool), env=tuple((name, Lit(text)) for name, text in own.items()))
    assert [step["env"] for step in placed.steps[1:]] == restored


def test_dotnet_is_not_installed_into_the_system(place):
    [step] = place("github", scope=tools(("dotnet", "8.0"))).steps
    assert step["env"]["DOTNET_INSTALL_DIR"].startswith("${{ runner.tool_cache }}/dotnet/8")
