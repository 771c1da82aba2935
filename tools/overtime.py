"""A limit on CPU time, so that one file cannot hold up a run over a corpus."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager


class Overtime(BaseException):
    """Not an `Exception`, so that nothing in jtrans catches it."""


@contextmanager
def time_limit(seconds: int) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise Overtime(f"more than {seconds} s of CPU time")

    signal.signal(signal.SIGPROF, expire)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
