"""lark's parser for the grammar. Building it takes half a second, so lark keeps it in the user's cache folder."""

import os
import stat
import sys
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import lark

from jtrans.resources import data_file


def load(transformer: lark.Transformer[Any, Any]) -> lark.Lark:
    """A cache that is missing, stale, damaged or cannot be written only costs the time to build."""
    grammar = data_file("grammars", "groovy.lark").read_text(encoding="utf-8")
    build = partial(lark.Lark, grammar, parser="lalr", lexer="basic", keep_all_tokens=True, transformer=transformer)
    with suppress(OSError):
        if folder := _private_folder():
            key = f"{zlib.crc32(grammar.encode()):08x}-{lark.__version__}-{sys.implementation.cache_tag}"
            # lark writes in place, so each writer takes a file of its own, and marks it for readers once it is whole.
            mark = next(folder.glob(f"{key}-*.whole"), folder / f"{key}-{os.urandom(8).hex()}.whole")
            parser = build(cache=str(mark.with_suffix(".pickle")))
            with suppress(OSError):
                mark.touch()
            return parser
    return build()


def _private_folder() -> Path | None:
    """Loading a pickle can run code, so nobody else may be able to write to the folder, or to replace it."""
    if sys.platform == "win32":
        home, name = os.environ.get("LOCALAPPDATA", ""), "jtrans-parser"
    else:
        home, name = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), f"jtrans-parser-{os.geteuid()}"
    if not os.path.isabs(home):
        return None
    folder = Path(os.path.realpath(home), name)
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if sys.platform == "win32":
        return folder
    own = folder.lstat()
    private = stat.S_ISDIR(own.st_mode) and own.st_uid == os.geteuid() and not own.st_mode & 0o077
    return folder if private and all(_keeps_its_entries(parent.lstat()) for parent in folder.parents) else None


def _keeps_its_entries(folder: os.stat_result) -> bool:
    return folder.st_uid in (0, os.geteuid()) and (not folder.st_mode & 0o022 or bool(folder.st_mode & stat.S_ISVTX))
