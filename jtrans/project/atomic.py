"""Changes several files at once. A full disk, a read-only folder or Ctrl-C leaves all of them as they were."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path


def replace_all(changes: Mapping[Path, str | None]) -> None:
    """Gives each file its text, or removes it for None. Raises `OSError` after undoing what was done."""
    with ExitStack() as undo, ExitStack() as scratch:
        drafts: dict[Path, Path] = {}
        backups: dict[Path, Path] = {}
        # All that needs space on the disk is done before the first file is touched.
        for path, text in changes.items():
            _make_folders(path.parent, undo)
            if text is not None:
                drafts[path] = _write(_beside(path, "new", scratch), text, like=path)
            if len(changes) > 1 and os.path.lexists(path):
                backups[path] = _beside(path, "old", scratch)
                shutil.copy2(path, backups[path], follow_symlinks=False)
        with ExitStack() as rollback:
            for path in changes:
                if path in backups:
                    rollback.callback(os.replace, backups[path], path)
                elif not os.path.lexists(path):
                    rollback.callback(path.unlink, missing_ok=True)
                if path in drafts:
                    os.replace(drafts[path], path)
                else:
                    path.unlink(missing_ok=True)
            rollback.pop_all()
        undo.pop_all()


def _make_folders(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folders(folder.parent, undo)
        folder.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _beside(path: Path, role: str, scratch: ExitStack) -> Path:
    temporary = path.with_name(f".jtrans-{os.urandom(6).hex()}.{role}")
    scratch.callback(_discard, temporary)
    return temporary


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _write(draft: Path, text: str, like: Path) -> Path:
    with draft.open("xb") as file:
        file.write(text.encode("utf-8", "surrogateescape"))  # What could not be read goes back as it was.
        file.flush()
        os.fsync(file.fileno())
    if like.is_file() and not like.is_symlink():
        shutil.copymode(like, draft)
    return draft
