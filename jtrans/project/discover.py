"""Finds Jenkinsfiles, and the repository that one belongs to."""

import os
import re
from pathlib import Path

from jtrans.project.paths import enclosing_work_tree

_SKIPPED_FOLDERS = frozenset(
    {"node_modules", "bower_components", "vendor", "vendored", "third_party", "third-party", "thirdparty", "3rdparty"}
    | {"site-packages", "venv", ".venv", ".tox", ".nox", "__pycache__", ".git", ".hg", ".svn", ".gradle", ".terraform"}
)
_NOT_GROOVY = re.compile(
    r"(?:\.(?:md|rst|txt|adoc|html|pdf|png|jpe?g|svg|ya?ml|json|xml|toml|ini|properties|lock|log|sh|bat|ps1|py|pyc|js|ts"
    r"|go|rb|java|class|jar|zip|gz|orig|rej|swp|patch|diff|j2|jinja2?|tmpl|tpl|erb|gdsl|dockerfile)|~)$"
)
_SET_ASIDE = re.compile(r"[._ -](?:bak|bkp|old|disabled)\d*$| copy(?: \d+)?\b| \(\d+\)$")
"""A copy that Jenkins does not run. Its pipeline would deploy beside the real one."""
_USUAL_NAME = re.compile(r"(?:^|[._-])jenkinsfile|jenkinsfile(?:\.groovy)?$|.\.jenkins$")


def is_jenkinsfile_name(name: str) -> bool:
    """Whether this is `Jenkinsfile`, `Jenkinsfile.gpu`, `nightly.jenkinsfile` or the like."""
    name = name.lower()
    is_other = _NOT_GROOVY.search(name) or _SET_ASIDE.search(name) or name.startswith((".#", "._"))
    return bool(_USUAL_NAME.search(name)) and not is_other


def find_jenkinsfiles(folder: str | os.PathLike[str]) -> list[Path]:
    """The Jenkinsfiles under a folder, outermost first. Vendored code, helpers and links to outside are left out."""
    top = Path(folder).resolve()
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name.lower() not in _SKIPPED_FOLDERS]
        found += [Path(parent, name) for name in names if is_jenkinsfile_name(name)]
    files = [path for path in found if path.is_file() and path.resolve().is_relative_to(top) and not _is_helper(path)]
    return sorted(files, key=lambda path: (len(path.parts), path.name != "Jenkinsfile", path.parts))


def _is_helper(path: Path) -> bool:
    """A file such as `Jenkinsfile_utils.groovy`, which only gives its functions to one that loads it."""
    if path.suffix != ".groovy":
        return False
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - 100))
            return file.read().rstrip(b"; \t\r\n").endswith(b"\nreturn this")
    except OSError:
        return False


def find_root(path: str | os.PathLike[str]) -> Path:
    """The git work tree around a file or folder, else that folder."""
    folder = os.path.realpath(path if os.path.isdir(path) else os.path.dirname(os.path.abspath(path)))
    return Path(enclosing_work_tree(folder) or folder)
