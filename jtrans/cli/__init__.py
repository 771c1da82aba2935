"""The command line. The two runs that have to be instant are answered before anything heavy is imported."""

import atexit
import gc
import sys


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        gc.set_threshold(200_000, 20, 20)  # Trees and imports make many objects and little garbage.
        atexit.register(gc.freeze)  # The process is about to end, so a last search for garbage would be wasted.
    if arguments == ["--version"]:
        from jtrans.version import __version__

        print(f"jtrans {__version__}")
        return 0
    if arguments[:1] == ["check"]:
        from jtrans.cli.quick import check_quickly

        if check_quickly(arguments[1:]):
            return 0
    from jtrans.cli.guard import guarded

    return guarded(lambda: _run(arguments))


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["convert"]:
        from jtrans.cli.quick import convert_quickly

        if (status := convert_quickly(arguments[1:])) is not None:
            return status
    from jtrans.cli.app import run

    return run(arguments)
