"""Prints the plan of a Jenkinsfile: its jobs as a backend gets them, or the state after any pass.

python -m tools.show_plan tests/fixtures/declarative-post/Jenkinsfile --to gitlab --after schedule
"""

from __future__ import annotations

import argparse
from pathlib import Path

from jtrans.config.model import TARGETS, Target
from jtrans.plan.check import checked_steps
from jtrans.project import batch, conversion
from jtrans.project.repository import Repository
from jtrans.targets import backends
from jtrans.targets.translation import Options
from jtrans.views import plan


def plans(path: Path, target: Target) -> dict[str, str]:
    """By the name of each pass. The file's folder is the repository, and its libraries are in `libraries/`."""
    root = path.resolve().parent
    repository = Repository(root, libraries={folder.name: folder for folder in sorted(root.glob("libraries/*"))})
    source = batch.load(path.resolve(), root)
    config = repository.config.for_source(source.name)
    options = Options(target, config=config, jobs=config.jobs_mode, root=root)
    backend, planning = backends.prepare(conversion.evaluate(repository, source), options)
    return {name: plan.render(planned) for name, planned in checked_steps(planning, backend.passes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--to", choices=TARGETS, default=TARGETS[0])
    parser.add_argument("--after", metavar="PASS", help="default: the last")
    options = parser.parse_args()
    found = plans(options.path, options.to)
    if (name := options.after or list(found)[-1]) not in found:
        parser.error(f"the passes are {', '.join(found)}")
    print(found[name], end="")


if __name__ == "__main__":
    main()
