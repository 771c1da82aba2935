"""Library calls from several threads give what they give alone, and leave the process as it was."""

import subprocess
import sys
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
SCRIPT = r"""
import codecs, gc, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jtrans

fixtures, scratch = map(Path, sys.argv[1:])
(scratch / "Jenkinsfile").write_bytes(b"// caf\xe9\nnode { sh 'make' }")
(scratch / "Jenkinsfile.b").write_text("node { sh 'make b' }")
DEEP = "def down(n) { n ? down(n - 1) + 1 : 0 }\nnode { sh \"echo ${down(95)}\" }"
MATCHING = "node { def n = 0; (1..300).each { if (\"a${it}\" ==~ /a\\d+/) { n++ } }; sh \"echo ${n}\" }"
NAMES = "scripted-helpers declarative-matrix shared-library pod-containers run-time-values".split()

def refuse(*_):
    raise AssertionError("the process was changed")

def state():
    return gc.isenabled(), gc.get_threshold(), gc.get_freeze_count(), sys.getrecursionlimit()

def converted(path):
    return list(jtrans.convert_all(path, ["github", "gitlab", "buildkite"], root=path))

calls = [
    lambda: jtrans.convert(DEEP, "gitlab"),
    lambda: jtrans.convert(MATCHING, "github"),
    lambda: jtrans.audit(scratch, root=scratch),
    lambda: converted(scratch),
    *(lambda name=name: converted(fixtures / name) for name in NAMES),
]
before = state()
codecs.register = codecs.register_error = sys.setrecursionlimit = gc.set_threshold = gc.disable = refuse
sys.setswitchinterval(0.0001)
# The threads go first, so that they also race to fill every cache.
with ThreadPoolExecutor(4) as pool:
    together = list(pool.map(lambda call: call(), [call for call in calls for _ in range(3)]))
alone = [call() for call in calls]
assert together == [result for result in alone for _ in range(3)]
assert "echo 95" in alone[0].files[".gitlab-ci.yml"] and alone[2].summary.complete == 2
assert all(result.files for results in alone[3:] for result in results)
assert state() == before
"""


def test_threads(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT, FIXTURES, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
