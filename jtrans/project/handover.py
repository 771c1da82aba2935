"""Hands a generated pipeline over to its people for good."""

from pathlib import Path

from jtrans.errors import InputError
from jtrans.project import header, outputs, rules
from jtrans.project.repository import Repository
from jtrans.span import Span


def hand_over(repository: Repository, folder: Path, name: str) -> list[header.Generated]:
    """Marks the pipeline of a generated file, or every pipeline of a Jenkinsfile. Gives the files that it marked.

    A short header stays, so that no other Jenkinsfile takes the path, and this one is known again under a new name.
    """
    files = header.find_generated(folder, (name, *repository.generated))
    named = [file.stamp for path, file in files.items() if name in (path, file.stamp.source)]
    if not named:
        message = f"`{name}` is neither a generated file nor the source of one"
        raise InputError(rules.BAD_OPTION.at(Span.point(name), message, "give a file that has a jtrans header"))
    pipelines = {(stamp.source, stamp.target) for stamp in named}
    changes = {}
    for path, file in files.items():
        if (file.stamp.source, file.stamp.target) in pipelines:
            old = file.stamp
            stamp = header.Stamp(source=old.source, target=old.target, entry=old.entry, trial=old.trial)
            stamp.inputs = {name: digest for name, digest in old.inputs.items() if name == old.source}
            stamp.handed_over = True
            changes[path] = header.stamped(stamp, file.body)
    outputs.commit(folder, changes)
    return [files[path] for path in changes]
