"""Names that plugins can add to. One that is not listed is refused only if it is clearly a mistake."""

from jtrans.groovy.ast import Call
from jtrans.jenkins.validate.rules import MISPLACED
from jtrans.jenkins.validate.syntax import name_of, refuse, refuse_name


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STAGE_OPTIONS = _words("""ansiColor catchError checkoutToSubdirectory gitlabBuilds gitlabCommitStatus lock podTemplate
    retry skipDefaultCheckout throttle timeout timestamps warnError withAWS withChecks withCredentials withEnv""")
PIPELINE_OPTIONS = _words("""authorizationMatrix buildDiscarder copyArtifactPermission disableConcurrentBuilds
    disableRestartFromStage disableResume durabilityHint githubProjectProperty gitLabConnection overrideIndexTriggers
    parallelsAlwaysFailFast preserveStashes quietPeriod rateLimitBuilds skipStagesAfterUnstable throttleJobProperty""")
TRIGGERS = _words("""bitbucketPush cron GenericTrigger gerrit githubPush gitlab issueCommentTrigger parameterizedCron
    pollSCM upstream""")
PARAMETERS = _words("""activeChoice base64File booleanParam choice credentials extendedChoice file gitParameter password
    reactiveChoice run stashedFile string text""")
TOOLS = _words("ant dockerTool git go gradle jdk jgit maven msbuild nodejs")
AGENTS = _words("any docker dockerContainer dockerfile kubernetes label node none")
CONDITIONS = _words("""allOf anyOf beforeAgent beforeInput beforeOptions branch buildingTag changelog changeRequest
    changeset environment equals expression isRestartedRun not tag triggeredBy""")
TIMINGS = ("beforeOptions", "beforeInput", "beforeAgent")
POST_CONDITIONS = (
    "always", "changed", "fixed", "regression", "aborted", "success", "unsuccessful", "unstable", "failure", "notBuilt",
    "cleanup",
)  # fmt: skip
"""In the order in which they run."""
STEPS = _words("""archiveArtifacts bat build checkout cleanWs deleteDir dir echo error input junit mail powershell pwsh
    readFile script sh sleep stash unstash writeFile""")

_HOMES = (
    (STEPS, "a step, which belongs in `steps`"),
    (PIPELINE_OPTIONS, "an option of the whole pipeline, which belongs in its top-level `options`"),
    (TRIGGERS - {"gitlab", "gerrit"}, "a trigger, which belongs in `triggers`"),
    (_words("booleanParam choice string"), "a parameter, which belongs in `parameters`"),
    (_words("retry timeout timestamps"), "an option, which belongs in `options`"),
    (_words("args customWorkspace image reuseNode"), "a setting, which belongs in a block such as `docker { }`"),
)


def check_name(call: Call, known: frozenset[str], what: str) -> str:
    name = name_of(call)
    if name in known:
        return name
    message = f"`{name}` is not a valid {what}"
    for names, home in _HOMES:
        if name in names:
            refuse(MISPLACED, call.name_span, message, f"it is {home}")
    if any(_is_slip(name.lower(), candidate.lower()) for candidate in known):
        refuse_name(call, message, known)
    return name


def _is_slip(typed: str, name: str) -> bool:
    """Whether they are equal but for one letter, or one swap. Short names are too alike to tell."""
    if len(name) < 4 or abs(len(typed) - len(name)) > 1:
        return typed == name
    at = next((index for index, (a, b) in enumerate(zip(typed, name, strict=False)) if a != b), len(name))
    typed, name = typed[at:], name[at:]
    return typed[1:] in (name, name[1:]) or typed == name[1:] or typed == name[1::-1] + name[2:]
