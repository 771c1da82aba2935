"""How a run ends when something goes wrong: with a message, never a traceback."""

import os
import sys
from collections.abc import Callable

from jtrans.cli.terminal import Terminal
from jtrans.errors import JtransError

_INTERRUPTED = 130


def guarded(command: Callable[[], int]) -> int:
    status = 2
    try:
        status = command()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except JtransError as error:
        Terminal().finding(error.finding, error.source_line)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if os.environ.get("JTRANS_DEBUG"):
            raise
        from jtrans.project.conversion import internal_error

        reason = str(error) if isinstance(error, OSError) else internal_error(error, "").message
        Terminal().line(("error", "bold red"), f": {reason}")
    if status == _INTERRUPTED:
        print("interrupted; no file was left half written", file=sys.stderr)
    return status
