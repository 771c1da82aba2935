"""Mutates Jenkinsfiles, and reports every exception that is not a `JtransError`, and every invalid output.

    python tools/fuzz.py SEED_FOLDER --stage parse --count 100000

The same seed files and `--seed` give the same mutants. The smallest input for each place that crashed is saved.
"""

import argparse
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import jtrans
from jtrans.config.model import Config
from jtrans.errors import JtransError, OutputError
from jtrans.groovy import parse
from jtrans.groovy.source import decode
from jtrans.jenkins import evaluate
from jtrans.jenkins.validate import validate

TARGETS = ("github", "gitlab", "buildkite")
FRAGMENTS = [
    *"{}()[]<>,.:;?=+-*/\\$@&|!~#'\"\n\t\r\0\xa0\u201c",
    *("'''", '"""', "${", "$/", "/$", "/*", "*/", "//", "->", "?.", "*.", "?:", "..", "...", "\\u00", "\\u0022", "[:]"),
    *("def", "class", "enum", "new", "as", "in", "if", "else", "for", "case", "default", "try", "catch", "static"),
    *("return", "break", "import", "null", "true", "0", "-1", "09", "1e9", "''", "()", "{ }", "String", "x", "x: 1"),
]
SLOW_SECONDS = 5


def mutate(text: str, donor: str, rng: random.Random) -> str:
    """Changes characters, words or whole lines; the last two often leave Groovy that still parses."""
    unit = rng.choice((r"(?s).", r"""(?s)\w+|'[^'\n]*'|"[^"\n]*"|\s+|.""", r".*\n|.+"))
    pieces, spares = re.findall(unit, text) or [""], re.findall(unit, donor) or [""]
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
        new = rng.choice(rng.choice((FRAGMENTS, spares)))
        match rng.randrange(12):
            case 0 | 1 | 2:
                pieces[at] = ""
            case 3 | 4 | 5:
                pieces[at] = new
            case 6 | 7:
                pieces.insert(at, new)
            case 8 | 9:
                pieces[at], pieces[other] = pieces[other], pieces[at]
            case 10:
                pieces[at] *= rng.choice((2, 2, 2, 3, 300))
            case _:
                del pieces[at + 1 :]
    return "".join(pieces)


def run_parse(text: str, _: random.Random) -> None:
    validate(parse(text, "Jenkinsfile"))


def run_evaluate(text: str, _: random.Random) -> None:
    evaluate(text, "Jenkinsfile", root=None, config=Config(), libraries={})


def run_convert(text: str, rng: random.Random) -> None:
    jtrans.convert(text, target=rng.choice(TARGETS))


STAGES: dict[str, Callable[[str, random.Random], None]] = {
    "parse": run_parse,
    "evaluate": run_evaluate,
    "convert": run_convert,
}


def read_seeds(folder: Path, max_bytes: int) -> list[str]:
    seeds = []
    for path in sorted(folder.rglob("*")):
        is_groovy = path.suffix == ".groovy" or "jenkinsfile" in path.name.lower()
        if is_groovy and path.is_file() and path.stat().st_size <= max_bytes:
            try:
                seeds.append(decode(path.read_bytes(), path.name))
            except JtransError:
                continue
    return seeds


def fuzz(seeds: list[str], stage: str, count: int, seed: int) -> tuple[Counter[str], dict[str, str]]:
    """How often each outcome came, and the smallest input for each fault."""
    rng = random.Random(seed)
    outcomes: Counter[str] = Counter()
    faults: dict[str, str] = {}
    for _ in range(count):
        text = mutate(rng.choice(seeds), rng.choice(seeds), rng)
        outcome, fault, started = "accepted", "", time.process_time()
        try:
            STAGES[stage](text, rng)
        except JtransError as error:
            outcome = type(error).__name__
            fault = "invalid-output" if isinstance(error, OutputError) else ""
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            outcome, fault = "crashed", f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if not fault and time.process_time() - started > SLOW_SECONDS:
            outcome = fault = "slow"
        outcomes[outcome] += 1
        if fault:
            faults[fault] = min(text, faults.get(fault, text), key=len)
    return outcomes, faults


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("folder", type=Path, help="searched for Jenkinsfiles and .groovy files")
    options.add_argument("--stage", choices=STAGES, default="parse")
    options.add_argument("--count", type=int, default=10_000)
    options.add_argument("--seed", type=int, default=0)
    options.add_argument("--max-bytes", type=int, default=6_000, help="leave out larger seed files")
    arguments = options.parse_args()
    if not (seeds := read_seeds(arguments.folder, arguments.max_bytes)):
        options.error(f"no seed files in {arguments.folder}")
    outcomes, faults = fuzz(seeds, arguments.stage, arguments.count, arguments.seed)
    print(f"{len(seeds)} seeds:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    if faults:
        folder = Path(tempfile.mkdtemp(prefix="jtrans-fuzz-"))
        for fault, text in faults.items():
            (folder / fault).write_bytes(text.encode())
            print(folder / fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
