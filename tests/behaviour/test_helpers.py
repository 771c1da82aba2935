"""A helper that is written once, as a function, does what each of its calls did."""

import pytest

import jtrans
from tests.behaviour.cases import each_case, fails, passes
from tests.behaviour.harness import PLATFORMS

SOURCE = """
def work(kind, flags) {
  sh "work fetch ${kind}"
  sh "work build ${kind} ${flags}"
  sh 'CHECK'
  echo "Built ${kind}"
  echo 'Packing'
  echo 'This takes a while'
  sh "work pack ${kind}.tar"
}
node('a') { work('cpu', '-j 2') }
node('b') { work('gpu', 'all') }
node('c') { work('arm', 'a b c') }
"""


def calls(kind, flags):
    return [f"work fetch {kind}", f"work build {kind} {flags}", f"work pack {kind}.tar"]


@each_case(
    {
        "arguments": passes(
            SOURCE.replace("CHECK", "true"), *calls("cpu", "-j 2"), *calls("gpu", "all"), *calls("arm", "a b c")
        ),
        "a failure in the middle": fails(SOURCE.replace("CHECK", "false"), *calls("cpu", "-j 2")[:2]),
    }
)
def test_calls(case, target):
    case.check(target)


@pytest.mark.parametrize("target", PLATFORMS)
def test_it_is_written_once(target):
    result = jtrans.convert(SOURCE.replace("CHECK", "true"), target)
    text = result.files[result.outputs[0]]
    assert text.count("work fetch") == 1 and "run_work gpu all" in text
