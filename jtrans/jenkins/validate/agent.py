"""`agent`."""

from jtrans.groovy.ast import Block, Call, Closure, Constant, Name
from jtrans.jenkins.validate import names, syntax
from jtrans.jenkins.validate.rules import BAD_VALUE, DUPLICATE, MISSING
from jtrans.jenkins.validate.signatures import Signature
from jtrans.jenkins.validate.syntax import block_of, name_of, refuse

_NODE = Signature("label! customWorkspace retries")
_CONTAINER = "args containerPerStageRoot customWorkspace label registryCredentialsId registryUrl reuseNode retries"
_SETTINGS = {
    "label": _NODE,
    "node": _NODE,
    "docker": Signature(f"image! alwaysPull {_CONTAINER}"),
    "dockerfile": Signature(f"additionalBuildArgs dir filename {_CONTAINER}"),
}
_EXAMPLE = "write `agent any`, `agent none`, or a block such as `agent { label 'linux' }`"


def check_agent(section: Call) -> None:
    block = block_of(section)
    if block is None:
        word = syntax.sole_argument(section)
        if not isinstance(word, Name | Constant) or word[0] not in ("any", "none"):
            refuse(BAD_VALUE, section.span, "only `agent none`, `agent any` or `agent { ... }` are allowed", _EXAMPLE)
        return
    if not block:
        refuse(MISSING, section.name_span, "no agent type is specified", _EXAMPLE)
    if len(block) > 1:
        help = "settings go inside the type's own block, as in `docker { image 'x'; label 'y' }`"
        refuse(DUPLICATE, block[1].span, "only one agent type is allowed in an `agent` section", help)
    agent = syntax.expect_call(block[0], "an agent type", _EXAMPLE)
    kind = names.check_name(agent, names.AGENTS, "agent type")
    value = syntax.sole_argument(agent)
    if isinstance(value, Closure):
        settings = _settings(value.body)
        if kind in _SETTINGS:
            _check_settings(agent, settings, _SETTINGS[kind])


def _settings(block: Block) -> list[Call]:
    calls = [syntax.expect_call(statement, "a setting such as `label 'linux'`") for statement in block]
    for call in calls:
        if isinstance(value := syntax.sole_argument(call), Closure):
            _settings(value.body)
    return calls


def _check_settings(agent: Call, settings: list[Call], signature: Signature) -> None:
    for setting in settings:
        if name_of(setting) not in signature.types:
            syntax.refuse_name(
                setting, f"`{setting.name}` is not a setting of the agent `{agent.name}`", signature.types
            )
    for name in signature.required:
        if all(setting.name != name for setting in settings):
            refuse(
                MISSING, agent.name_span, f"the agent `{agent.name}` lacks the required `{name}`", f"add `{name} '...'`"
            )
