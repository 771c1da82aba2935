import os

import pytest

from jtrans.project.atomic import replace_all


@pytest.mark.parametrize("fault", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("successes", range(3))
def test_all_files_change_or_none(tmp_path, monkeypatch, fault, successes):
    before = {"gone": "1", "a": "2", "b": "3"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    replace, calls = os.replace, iter(range(99))

    def failing(source, destination):
        if next(calls) == successes:
            raise fault
        replace(source, destination)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(fault):
        replace_all({tmp_path / "gone": None, tmp_path / "a": "x", tmp_path / "new/c": "x", tmp_path / "b": "x"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before


def test_a_replaced_file_keeps_its_mode(tmp_path):
    file = tmp_path / "a"
    file.touch(0o600)
    replace_all({file: "new"})
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)
