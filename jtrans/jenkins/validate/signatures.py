"""The arguments of the built-in steps, options and conditions, whose lists do not depend on a server's plugins."""

from jtrans.groovy.ast import Call, Constant, Entry, Expr, MapExpr
from jtrans.jenkins.validate.rules import BAD_VALUE, MISSING, UNKNOWN
from jtrans.jenkins.validate.syntax import name_of, refuse, suggestion


class Signature:
    """Written as `time:int! unit`: `!` marks a required argument, and a type is given where Jenkins checks it."""

    def __init__(self, text: str) -> None:
        arguments = [(word.rstrip("!").partition(":"), word.endswith("!")) for word in text.split()]
        self.types = {name: type for (name, _, type), _ in arguments}
        self.required = [name for (name, _, _), required in arguments if required]

    def check_named(self, call: Call, entries: tuple[Entry, ...]) -> list[str]:
        """The names that are given."""
        given = []
        for key, value, _ in entries:
            if not isinstance(key, Constant):
                return list(self.types)
            name = str(key.value)
            if name not in self.types:
                refuse(UNKNOWN, key.span, f"`{call.name}` has no parameter `{name}`", suggestion(name, self.types))
            self.check_type(name, value)
            given.append(name)
        return given

    def check_type(self, name: str, value: Expr) -> None:
        if not isinstance(value, Constant):
            return
        if self.types[name] == "str" and isinstance(value.value, int):
            refuse(BAD_VALUE, value.span, f"`{name}` must be a string", "put the value in quotes")
        if self.types[name] == "int" and isinstance(value.value, str | bool):
            refuse(BAD_VALUE, value.span, f"`{name}` must be an integer", "write a number, without quotes")

    def check_unnamed(self, call: Call, arguments: tuple[Expr, ...]) -> None:
        if len(arguments) > 1 or (arguments and len(self.required) != 1):
            refuse(BAD_VALUE, call.span, f"the arguments of `{call.name}` must be named", suggestion("", self.types))
        if arguments:
            self.check_type(self.required[0], arguments[0])


def _table(**signatures: str) -> dict[str, Signature]:
    return {name: Signature(text) for name, text in signatures.items()}


_SHELL = "script:str! encoding:str label:str returnStatus returnStdout"
_WRAPPERS = _table(retry="count:int! conditions", timeout="time:int! unit activity")

STEPS = _WRAPPERS | _table(
    archiveArtifacts="artifacts:str! allowEmptyArchive caseSensitive defaultExcludes excludes fingerprint "
    "followSymlinks onlyIfSuccessful",
    bat=_SHELL,
    dir="path:str!",
    echo="message:str!",
    error="message:str!",
    powershell=_SHELL,
    pwsh=_SHELL,
    sh=_SHELL,
    sleep="time! unit",
    stash="name:str! allowEmpty excludes includes useDefaultExcludes",
    unstash="name:str!",
    writeFile="file:str! text:str! encoding",
)
CONDITIONS = _table(
    branch="pattern:str! comparator",
    buildingTag="comparator",
    changelog="pattern:str!",
    changeRequest="author authorDisplayName authorEmail branch comparator fork id target title url",
    changeset="pattern:str! caseSensitive comparator",
    environment="name:str! value:str! ignoreCase",
    equals="actual! expected!",
    isRestartedRun="",
    tag="pattern:str! comparator",
    triggeredBy="cause:str! detail",
)
DEFINITIONS = _WRAPPERS | _table(
    booleanParam="name:str! defaultValue description:str",
    buildDiscarder="strategy!",
    checkoutToSubdirectory="subdirectory:str!",
    choice="name:str! choices description:str",
    cron="spec:str!",
    disableConcurrentBuilds="abortPrevious",
    password="name:str! defaultValue:str defaultValueAsSecret description:str",
    pollSCM="scmpoll_spec:str! ignorePostCommitHooks",
    preserveStashes="buildCount:int",
    quietPeriod="quietPeriod:int!",
    string="name:str! defaultValue:str description:str trim",
    text="name:str! defaultValue:str description:str trim",
    upstream="upstreamProjects:str! threshold",
)


def check_arguments(call: Call, arguments: tuple[Expr, ...], table: dict[str, Signature]) -> None:
    """For a step or a condition, whose `arguments` are its positional ones without its block."""
    if not (signature := table.get(name_of(call))):
        return
    entries = call.named
    if not entries and len(arguments) == 1 and isinstance(arguments[0], MapExpr):
        entries, arguments = arguments[0].entries, ()
    if arguments:
        signature.check_unnamed(call, (MapExpr(entries, call.span), *arguments) if entries else arguments)
        return
    given = signature.check_named(call, entries)
    for name in signature.required:
        if name not in given:
            refuse(MISSING, call.name_span, f"`{call.name}` lacks the required parameter `{name}`", f"add `{name}:`")


def check_definition(call: Call) -> None:
    """For an option, a trigger or a parameter. Jenkins does not look for missing names in these."""
    if not (signature := DEFINITIONS.get(name_of(call))):
        return
    if call.named:
        signature.check_named(call, call.named)
    elif len(call.args) == 1 and isinstance(call.args[0], MapExpr):
        signature.check_named(call, call.args[0].entries)
    elif signature.required and not call.args:
        refuse(MISSING, call.span, f"`{call.name}` should have 1 argument but has 0", f"give `{signature.required[0]}`")
    else:
        signature.check_unnamed(call, call.args)
