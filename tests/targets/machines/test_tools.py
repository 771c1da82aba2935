import pytest

from jtrans.config.model import Config, ToolSetting
from jtrans.ir.machine import Scope, Tool
from jtrans.span import Span

CONFIG = Config(infer_caches=False)


def tools(*given):
    return Scope(tools=tuple(Tool(kind, kind + version, Span.point("Jenkinsfile"), version) for kind, version in given))


def test_set_up_actions(place):
    placed = place("github", scope=tools(("maven", "3"), ("jdk", "1.8")), config=CONFIG)
    assert placed.steps == [{"uses": "actions/setup-java@v5", "with": {"distribution": "temurin", "java-version": "8"}}]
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
    assert plugins == ([{"image": image}] if image else [])


def test_a_labelled_agent_has_its_own_tools(place):
    assert "image" not in place("gitlab", "builder", "npm test", scope=tools(("nodejs", "22"))).keys


def test_settings(place):
    config = Config(tools={"nodejs": ToolSetting(version="20"), "sonar": ToolSetting(image="scanner:5")})
    assert place("github", scope=tools(("nodejs", "")), config=config).steps[0]["with"] == {"node-version": "20"}
    assert place("github", scope=tools(("sonar", "")), config=config).keys["container"] == "scanner:5"
    assert place("gitlab", scope=tools(("sonar", "")), config=config).keys["image"] == "scanner:5"


def test_two_versions_in_one_job(place, target):
    scope = tools(("jdk", "8"), ("jdk", "17"))
    assert place(target, scope=scope).problems == ["tool-versions"]
    homes = Config(tools={"jdk8": ToolSetting(home="/opt/8"), "jdk17": ToolSetting(home="/opt/17")})
    assert place(target, scope=scope, config=homes).problems == []
