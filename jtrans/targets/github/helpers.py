"""Where a workflow defines the shell functions that its steps call."""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from jtrans.shell.calls import Program
from jtrans.shell.code import in_sequence, is_short
from jtrans.shell.functions import share_functions
from jtrans.shell.leaves import Position
from jtrans.span import Span
from jtrans.targets import rules
from jtrans.targets.dialect import Dialect
from jtrans.targets.github.expressions import escape
from jtrans.targets.github.long_scripts import LONGEST_RUN, can_be_variable, fits, move_to_variable

HELPERS = "SHELL_HELPERS"
_LONGEST_VARIABLE = 30_000
"""Windows starts no process with a much longer one."""
_LOAD = f'eval "${HELPERS}"'


class ShellStep(NamedTuple):
    keys: dict[str, Any]
    program: Program
    span: Span
    may_be_on_windows: bool


def _run_text(lines: list[str]) -> str:
    text = escape("\n".join(lines or ["true"]))
    return text + "\n" * ("\n" in text)


def define_helpers(steps: list[ShellStep], dialect: Dialect) -> dict[str, str]:
    """A function that one step calls is defined there. Gives the workflow's variable that defines the others."""
    for keys, program, *_ in steps:
        program.surroundings = repr([in_sequence(program.commands), *(v for key, v in keys.items() if key != "id")])
    share_functions([step.program for step in steps])
    shared = _worth_sharing([step.program for step in steps])
    for step in steps:
        keys, program, *_ = step
        lines = in_sequence(program.commands)
        opening = [_LOAD] * any(name in shared for name in program.helpers)
        opening += [text for name, text in program.helpers.items() if name not in shared]
        is_one_call = opening == [_LOAD] and is_short(lines)
        keys["run"] = _run_text([f"{_LOAD}; {lines[0]}"] if is_one_call else opening + lines)
        # The line that calls a helper tells more than the helper's name.
        if is_one_call and any(name.removeprefix("run_") == keys.get("name") for name in program.helpers):
            del keys["name"]
        if not fits(keys["run"]):
            _shorten(step, dialect)
    return {HELPERS: escape("".join(f"{text}\n" for text in shared.values()))} if shared else {}


def _shorten(step: ShellStep, dialect: Dialect) -> None:
    if can_be_variable(step.keys["run"]) and not step.may_be_on_windows:
        return move_to_variable(step.keys)
    message = f"a step has more than the {LONGEST_RUN:,} characters that GitHub allows"
    gaps = dialect.gaps([rules.LIMIT.at(step.span, message, "move the script into a file of the repository")])
    step.keys.update(shell=None, run=_run_text(in_sequence(step.program.print(gaps, Position(last=True)))))
    return None


def _worth_sharing(programs: list[Program]) -> dict[str, str]:
    # Steps that are the same become one anchor.
    distinct = {tuple(in_sequence(program.commands)): program.helpers for program in programs}.values()
    uses = Counter(pair for helpers in distinct for pair in helpers.items())
    meanings = Counter(name for name, _ in uses)
    shared = {name: text for (name, text), number in uses.items() if number > 1 and meanings[name] == 1}
    saved = sum((uses[name, text] - 1) * (text.count("\n") + 1) for name, text in shared.items())
    callers = sum(any(name in shared for name in helpers) for helpers in distinct)
    return shared if saved > callers and sum(map(len, shared.values())) <= _LONGEST_VARIABLE else {}
