import os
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
