"""HTTP requests, SonarQube and artifact repositories."""

from __future__ import annotations

import re

from jtrans.ir.build import concat, op
from jtrans.ir.expr import Lit, Secret, Var
from jtrans.ir.machine import Variables
from jtrans.ir.steps import Purpose
from jtrans.ir.walk import has
from jtrans.jenkins.evaluator.values import Dynamic, Value, text_value
from jtrans.jenkins.steps import rules
from jtrans.jenkins.steps.catalogue import step
from jtrans.jenkins.steps.causes import Bean
from jtrans.jenkins.steps.text import joined, lines, option, quote, words
from jtrans.jenkins.steps.use import Use
from jtrans.slugs import slug

_MEDIA_TYPES = {
    "APPLICATION_JSON": "application/json",
    "APPLICATION_JSON_UTF8": "application/json; charset=UTF-8",
    "APPLICATION_FORM": "application/x-www-form-urlencoded",
    "APPLICATION_OCTETSTREAM": "application/octet-stream",
    "APPLICATION_TAR": "application/x-tar",
    "APPLICATION_ZIP": "application/zip",
    "TEXT_HTML": "text/html",
    "TEXT_PLAIN": "text/plain",
}
_AS_USER = '-u "$HTTP_USER:$HTTP_PASSWORD"'


def _login(use: Use, key: str) -> Variables:
    if not use.has(key):
        return ()
    return ("HTTP_USER", use.credential("username", key)), ("HTTP_PASSWORD", use.credential("password", key))


def _status_test(use: Use) -> str:
    ranges = [
        re.fullmatch(r"\s*(\d+)(?::(\d+))?\s*", part) for part in use.known("validResponseCodes", "100:399").split(",")
    ]
    if not all(ranges):
        use.refuse(
            rules.INVALID_ARGUMENT, "`validResponseCodes` is not a list of codes and ranges", "write `200:299,404`"
        )
    tests = [
        f'{{ [ "$status" -ge {found[1]} ] && [ "$status" -le {found[2]} ]; }}'
        if found[2]
        else f'[ "$status" = {found[1]} ]'
        for found in ranges
        if found
    ]
    return " || ".join(tests) + " || exit 1"


@step(
    "httpRequest",
    "url httpMode requestBody customHeaders contentType acceptType authentication validResponseCodes"
    " validResponseContent timeout ignoreSslErrors outputFile uploadFile wrapAsMultipart multipartName httpProxy",
    "consoleLogResponseBody quiet responseHandle",
    "machine",
)
def _http_request(use: Use) -> Value:
    """`curl`. The answer has a `status` and a `content`."""
    headers = [
        (one.expect("name value", "maskValue").text("name"), one.text("value")) for one in use.symbols("customHeaders")
    ]
    for name, key in (("Content-Type", "contentType"), ("Accept", "acceptType")):
        headers += [(Lit(name), Lit(_MEDIA_TYPES[kind]))] if (kind := use.known(key)) in _MEDIA_TYPES else []
    login, method = _login(use, "authentication"), use.known("httpMode", "GET")
    body = quote(use.text("outputFile", use.scratch_file("response")))
    upload = use.text("uploadFile")
    as_form = use.has("uploadFile") and method in ("POST", "PUT") and use.flag("wrapAsMultipart", True)
    # A machine's other users can read a command's arguments.
    private = [concat(name, ": ", value) for name, value in headers if has(value, Secret, Var)]
    request = words(
        words(r"printf '%s\n'", *map(quote, private), "|") if private else "",
        "curl -gsSL -w '%{http_code}' -o",
        body,
        {"GET": "", "HEAD": "-I"}.get(method, option("-X", method)),
        _AS_USER if login else "",
        "-k" if use.flag("ignoreSslErrors") else "",
        option("--max-time", use.text("timeout")) if use.has("timeout") else "",
        option("--proxy", use.text("httpProxy")),
        *(option("-H", concat(name, ": ", value)) for name, value in headers if not has(value, Secret, Var)),
        "-H @-" if private else "",
        option("--data-raw", use.text("requestBody")),
        option("-F", concat(use.text("multipartName", "file"), "=@", upload)) if as_form else option("-T", upload),
        option("--url", use.required("url")),
    )
    expected = (
        words(option("grep -qF --", use.text("validResponseContent")), body) if use.has("validResponseContent") else ""
    )
    script = lines(concat("status=$(", request, ")"), _status_test(use), expected, 'printf %s "$status"')
    purpose: Purpose = "" if method in ("GET", "HEAD") else "outward"
    status = use.output(script, "Send an HTTP request", "http_status", login, purpose=purpose)
    content = use.output(words("cat", body), "Read the response", "response", on_demand=True)
    fields = {"status": Dynamic(status, "integer"), "content": Dynamic(content)}
    return Bean("ResponseContentSupplier", fields, text_value(concat("Status: ", status)))


def _sonar_variables(use: Use) -> Variables:
    credential = use.known("credentialsId") or f"{slug(use.known('installationName')) or 'sonar'}-token"
    token = use.build.secret(credential, "text", use.span)
    url = use.host.convert.text_or_empty(use.build.env.read("SONAR_HOST_URL", use.span))
    return ("SONAR_HOST_URL", url), ("SONAR_TOKEN", token), ("SONAR_AUTH_TOKEN", token)


@step("withSonarQubeEnv", "installationName credentialsId", "envOnly", "workspace")
def _with_sonar(use: Use) -> Value:
    """Sets `SONAR_HOST_URL` from a variable and `SONAR_TOKEN` from a secret, which the scanners read."""
    variables = _sonar_variables(use)
    implied = (*use.build.place.implied, ("SONAR_MAVEN_GOAL", Lit("sonar:sonar")))
    value = use.build.within(lambda: use.with_variables(variables), implied=implied)
    search = "find . -name report-task.txt -exec sed -n 's/^ceTaskUrl=//p' {} + | tail -n 1"
    task = use.output(search, "Find the SonarQube task", "sonar_task", on_demand=True)
    use.build.cell("sonar_task").set(Dynamic(op("trim", task)))
    use.build.sonar_token = dict(variables)["SONAR_TOKEN"]
    return value


_QUALITY_GATE = r"""field() { sed -n "s/.*\"$1\": *\"\([^\"]*\)\".*/\1/p"; }
until task=$(curl -fsS -u "$SONAR_TOKEN:" "$SONAR_TASK") || exit 1; [ "$(echo "$task" | field status)" = SUCCESS ]; do
  case $(echo "$task" | field status) in PENDING | IN_PROGRESS) sleep 5 ;; *) exit 1 ;; esac
done
url="${SONAR_TASK%/api/*}/api/qualitygates/project_status?analysisId=$(echo "$task" | field analysisId)"
gate=$(curl -fsS -u "$SONAR_TOKEN:" "$url" | cut -d , -f 1 | field status)
printf %s "$gate"
"""


@step("waitForQualityGate", "abortPipeline credentialsId", "webhookSecretId", "machine")
def _quality_gate(use: Use) -> Value:
    """Asks the server, with `curl`, until the analysis is done."""
    task, token = use.build.cell("sonar_task").get(), use.build.sonar_token
    if task is None or token is None:
        use.refuse(rules.INVALID_ARGUMENT, "no `withSonarQubeEnv` comes before this", "put the analysis inside one")
    check = '[ "$gate" = OK ]' if use.flag("abortPipeline") else '[ -n "$gate" ]'
    env = (
        ("SONAR_TASK", use.host.convert.text_or_empty(task)),
        ("SONAR_TOKEN", use.credential("text") if use.has("credentialsId") else token),
    )
    status = use.output(_QUALITY_GATE + check, "Wait for the quality gate", "quality_gate", env)
    return Bean("QGStatus", {"status": Dynamic(status)})


_ARTIFACT = "artifactId file type classifier"


@step(
    "nexusArtifactUploader",
    f"artifacts nexusVersion protocol nexusUrl groupId version repository credentialsId {_ARTIFACT}",
    "nexusUser nexusPassword",
    "workspace",
)
def _nexus_upload(use: Use) -> None:
    """`curl`, which puts each file at its Maven path."""
    login, version = _login(use, "credentialsId"), use.expanded("version")
    prefix = "content/repositories" if use.known("nexusVersion") == "nexus2" else "repository"
    server = concat(use.text("protocol", "http"), "://", use.expanded("nexusUrl"))
    group = op("replace", use.expanded("groupId"), ".", "/")
    uploads = []
    for artifact in [one.expect(_ARTIFACT) for one in use.symbols("artifacts")] or [use]:
        name = artifact.expanded("artifactId")
        file = concat(
            joined("-", (name, version, artifact.expanded("classifier"))), ".", artifact.expanded("type", "jar")
        )
        url = joined("/", (server, prefix, use.expanded("repository"), group, name, version, file))
        uploads.append(
            words("curl -fsS", _AS_USER if login else "", "-T", quote(artifact.expanded("file")), quote(url))
        )
    message = "the files are now put into the repository one by one, so `maven-metadata.xml` is left to the server"
    use.report(rules.IGNORED_OPTION, message, "use `mvn deploy:deploy-file` for snapshots")
    use.run(lines(*uploads), "Upload to Nexus", login, purpose="outward")
