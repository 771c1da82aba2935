"""Finds the data files that ship with the package."""

from pathlib import Path


def data_file(folder: str, name: str) -> Path:
    """A file of `grammars/` or `schemas/`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent
    packaged = package / folder / name
    return packaged if packaged.exists() else package.parent / folder / name
