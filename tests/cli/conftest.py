import json
from dataclasses import dataclass
from pathlib import Path

import pytest

from jtrans.cli import main


@dataclass
class Run:
    status: int
    out: str
    err: str


class Repo:
    """A checkout that is the current folder, with one small Jenkinsfile."""

    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def job(self, name, command):
        self.write(name, f"node('linux') {{\n  stage('Build') {{ sh '{command}' }}\n}}\n")

    def read(self, name):
        return (self.root / name).read_text()

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}

    def run(self, line, status=0):
        run = Run(main(line.split() if isinstance(line, str) else line), *self._capsys.readouterr())
        assert run.status == status, run.out + run.err
        return run

    def report(self, line, status=0):
        self.run(f"{line} --report ../report.json", status)
        return json.loads(Path("../report.json").read_text())["results"]


@pytest.fixture
def repo(tmp_path, monkeypatch, capsys):
    root = tmp_path / "repo"
    (root / ".git").mkdir(parents=True)
    monkeypatch.chdir(root)
    for name in ("GITHUB_ACTIONS", "FORCE_COLOR", "NO_COLOR", "JTRANS_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    repo = Repo(root, capsys)
    repo.job("Jenkinsfile", "make all")
    return repo
