"""Deep evaluation, without raising Python's recursion limit, which belongs to the whole process.

The limit counts the frames of each thread alone. So when half of it is used, evaluation goes on in a new thread, and
the old one waits.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


def is_deep() -> bool:
    try:
        sys._getframe(sys.getrecursionlimit() // 2)
    except ValueError:
        return False
    return True


def on_new_stack(action: Callable[[], T]) -> T:
    results: list[T] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(action())
        except BaseException as error:
            errors.append(error)

    thread = Thread(target=run, daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise errors.pop()
    return results[0]
