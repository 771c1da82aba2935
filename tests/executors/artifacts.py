"""Stands in for the actions that upload and download artifacts. As with them, a file's mode is lost."""

import glob
import json
import os
import shutil
import sys
from pathlib import Path

STORE = Path(os.environ["WORLD"], "artifacts")


def upload(given):
    patterns = [line for line in given["path"].splitlines() if not line.startswith("!")]
    matches = [Path(match) for pattern in patterns for match in glob.glob(pattern, recursive=True)]
    files = [path for match in matches for path in (match, *match.rglob("*")) if path.is_file()]
    if not files:
        return given.get("if-no-files-found") != "error"
    folder = STORE / given["name"]
    if folder.exists() and given.get("overwrite") != "true":
        return False
    shutil.rmtree(folder, ignore_errors=True)
    top = os.path.commonpath([path.absolute().parent for path in files])
    for path in files:
        copy = folder / path.absolute().relative_to(top)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    return True


def download(given):
    start, _, ends = (given.get("name") or given["pattern"]).partition("{")
    folders = [folder for end in ends.removesuffix("}").split(",") for folder in STORE.glob(start + end)]
    for folder in folders:
        shutil.copytree(folder, given["path"], dirs_exist_ok=True)
    return bool(folders or given.get("pattern"))


if __name__ == "__main__":
    action = upload if sys.argv[1] == "actions/upload-artifact" else download
    sys.exit(not action(json.loads(os.environ["GIVEN"])))
