import os
import signal
import subprocess
import sys

import pytest

from jtrans.fleet.workers import spread

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only a forked process can find a test's functions")


def double_or_die(number):
    if number == 3:
        os._exit(1)
    return number * 2


def test_an_item_that_kills_its_process_costs_no_other_its_outcome():
    assert sorted(spread(double_or_die, range(9), workers=2)) == [(n, None if n == 3 else n * 2) for n in range(9)]


def test_items_that_cannot_be_sent_are_done_in_this_process():
    assert dict(spread(lambda item: item(), [lambda: os.getpid()] * 2, workers=2)) == {0: os.getpid(), 1: os.getpid()}


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_parent(ending):
    script = """
import os, time
from jtrans.fleet.workers import spread

def work(_):
    os.write(1, b"working\\n")
    time.sleep(60)

list(spread(work, range(3), workers=3))
"""
    parent = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
    assert [parent.stdout.readline() for _ in range(3)] == [b"working\n"] * 3
    parent.send_signal(ending)
    parent.communicate(timeout=30)  # The pipe ends when the last worker has.
    assert parent.returncode == -ending
