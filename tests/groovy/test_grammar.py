import os
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import lark
import pytest

from jtrans.groovy import grammar, parse


class Count(lark.Transformer):
    def start(self, children):
        return len(children)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads a small grammar, and tells whether it was built anew."""
    (tmp_path / "grammar").write_text('start: "a" "b"')
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(grammar, "data_file", lambda *_: tmp_path / "grammar")

    def load(text="ab"):
        parser = grammar.load(Count())
        assert parser.parse(text) == len(text)
        return "built" if hasattr(parser, "grammar") else "cached"

    return load


def pickles(tmp_path):
    return list(tmp_path.glob("cache/*/*.pickle"))


def test_the_parser_is_built_once_for_each_grammar(load, tmp_path):
    assert [load(), load()] == ["built", "cached"]
    (tmp_path / "grammar").write_text('start: "a" "b" "c"')
    assert [load("abc"), load("abc")] == ["built", "cached"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-30], lambda data: b"stale" + data])
def test_a_damaged_cache_is_replaced_in_silence(load, tmp_path, capfd, damage):
    load()
    [path] = pickles(tmp_path)
    path.write_bytes(damage(path.read_bytes()))
    assert [load(), load()] == ["built", "cached"]
    assert capfd.readouterr() == ("", "")


def test_a_cache_that_cannot_be_written_is_done_without(load, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert [load(), load()] == ["built", "built"]


def test_a_relative_cache_folder_is_not_used(load, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", "cache")
    assert (load(), pickles(tmp_path)) == ("built", [])


@pytest.mark.parametrize(
    ("level", "mode", "outcome"), [(0, 0o770, "built"), (0, 0o755, "built"), (1, 0o777, "built"), (1, 0o1777, "cached")]
)
def test_a_cache_that_others_could_have_planted_is_not_read(load, tmp_path, level, mode, outcome):
    load()
    pickles(tmp_path)[0].parents[level].chmod(mode)
    assert load() == outcome


def test_a_folder_of_another_user_is_not_used(load, tmp_path, monkeypatch):
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    assert (load(), pickles(tmp_path)) == ("built", [])


def test_a_link_in_place_of_the_folder_is_not_followed(load, tmp_path):
    load()
    folder = pickles(tmp_path)[0].parent
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert load() == "built"


def test_writers_at_the_same_time_do_not_share_a_file(load, tmp_path, monkeypatch):
    all_building, build = Barrier(4, timeout=30), lark.Lark
    with monkeypatch.context() as patch, ThreadPoolExecutor(4) as pool:
        patch.setattr(lark, "Lark", lambda *given, **named: (all_building.wait(), build(*given, **named))[1])
        assert list(pool.map(lambda _: load(), range(4))) == ["built"] * 4
    assert (load(), len(pickles(tmp_path))) == ("cached", 4)


def test_threads_parse_their_own_files():
    texts = [f"// file {n}\n" + "".join(f"def v{i} = f({n}) {{ echo 'x' }}\n" for i in range(60)) for n in range(8)]
    alone = [parse(text, text[3:9]) for text in texts]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(lambda text: parse(text, text[3:9]), texts)) == alone
    finally:
        sys.setswitchinterval(interval)
