"""The report as the description of a pull request, with a checklist of what is left to do."""

import re
from collections.abc import Iterator, Sequence

from jtrans.findings import Finding
from jtrans.project import setup
from jtrans.project.report import repository_folders
from jtrans.project.result import Result

_SECTIONS = {
    "error": "Errors",
    "manual": "To do by hand",
    "review": "To review",
    "note": "Notes",
}


def to_markdown(results: Sequence[Result]) -> str:
    folders = repository_folders(results)
    platforms = " and ".join(dict.fromkeys(setup.PLATFORMS[result.target] for result in results))
    lines = [
        f"# Move from Jenkins to {platforms}",
        "",
        "| Jenkinsfile | Platform | Status | Files |",
        "|---|---|---|---|",
    ]
    for result in results:
        source, files = folders.get(result.root, "") + result.source, ", ".join(map(_code, result.files))
        lines.append(_row(_code(source), setup.PLATFORMS[result.target], result.status, files))
    for result in results:
        lines += ["", f"## {_code(folders.get(result.root, '') + result.source)} on {setup.PLATFORMS[result.target]}"]
        for title, items in _sections(result):
            lines += ["", f"### {title}", "", *items] if items else []
    return "\n".join(lines) + "\n"


def _sections(result: Result) -> Iterator[tuple[str, list[str]]]:
    yield "To set up", list(_checklist(result))
    for level, title in _SECTIONS.items():
        yield title, [_finding(finding) for finding in result.findings if finding.level == level]
    rows = [_row(_code(stage), ", ".join(map(_code, jobs))) for stage, jobs in result.stage_jobs.items()]
    yield "Jobs, for required checks", ["| Jenkins stage | Job |", "|---|---|", *rows] if rows else []
    yield "Actions and plugins", [f"- {_code(name)}" for name in result.dependencies]


def _checklist(result: Result) -> Iterator[str]:
    for effect, command in setup.fork_settings(result):
        yield f"- [ ] Keep forks off your runners ({effect}): {_code(command)}"
    for secret in result.secrets:
        command = _code(setup.secret_command(secret, result.target))
        yield f"- [ ] Secret {_code(secret.name)}, {_text(setup.describe_secret(secret))}: {command}"
    yield from (f"- [ ] Runner: {_code(setup.describe_runner(runner))}" for runner in result.runners)
    yield from (f"- [ ] Schedule: {_prose(schedule)}" for schedule in result.schedules)


def _finding(finding: Finding) -> str:
    box = "" if finding.level == "note" else "[ ] "
    help, _, snippet = finding.help.partition("\n")
    item = f"- {box}{_code(f'{finding.file}:{finding.line}')} {_prose(finding.message)} ({_code(finding.code)})"
    item += f"\\\n  {_prose(help)}" if help else ""
    fence = "`" * max(3, _longest_run(snippet) + 1)
    return "\n  ".join([item, fence, *map(_visible, snippet.split("\n")), fence]) if snippet else item


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _visible(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&~$@#]", r"\\\g<0>", _visible(text))


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _code(text: str) -> str:
    fence = "`" * (_longest_run(text) + 1)
    space = " " if len(fence) > 1 or not text else ""
    return f"{fence}{space}{_visible(text)}{space}{fence}"


def _prose(text: str) -> str:
    """A message, whose names stand between backticks."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", text)
    return "".join(_code(part) if number % 2 else _text(part) for number, part in enumerate(parts))
