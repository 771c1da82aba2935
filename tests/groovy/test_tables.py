from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from jtrans.groovy import tables

SMALL = tables.Tables([{"NAME": 1}], [], 0, 1)


@pytest.fixture
def builds(tmp_path, monkeypatch):
    grammars = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(tables, "build", lambda grammar: grammars.append(grammar) or SMALL)
    return grammars


def test_tables_are_built_once(builds):
    assert [tables.load(), tables.load()] == [SMALL, SMALL]
    assert len(builds) == 1


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-3], lambda data: data.replace(b":1", b":2")])
def test_a_damaged_cache_is_replaced(builds, tmp_path, damage):
    tables.load()
    (path,) = (tmp_path / "jtrans").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [tables.load(), tables.load()] == [SMALL, SMALL]
    assert len(builds) == 2


def test_a_cache_that_cannot_be_written_is_done_without(builds, tmp_path):
    (tmp_path / "jtrans").write_text("a file, not a folder")
    assert tables.load() == SMALL


def test_lark_builds_the_tables():
    built = tables.build('%declare NAME\nstart: NAME "+" NAME -> add')
    assert built.rules == [("<start>", 3, "add")]
    assert "+" in built.states[built.states[built.start]["NAME"]]


def test_writers_at_the_same_time_leave_one_whole_cache(builds, tmp_path, monkeypatch):
    all_building = Barrier(4, timeout=30)
    build = tables.build
    monkeypatch.setattr(tables, "build", lambda grammar: (all_building.wait(), build(grammar))[1])
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: tables.load(), range(4))) == [SMALL] * 4
    assert tables.load() == SMALL
    assert (len(builds), len(list((tmp_path / "jtrans").iterdir()))) == (4, 1)
