import re
import tomllib

import pytest

import jtrans
from tools.random_pipelines import generate, main


def test_a_case_depends_only_on_its_seed_and_number(tmp_path):
    main([str(tmp_path), "--count", "3", "--seed", "5"])
    assert {path.name: path.read_text() for path in (tmp_path / "random-5-002").iterdir()} == generate(5, 2)
    assert generate(5, 2) != generate(6, 2)


def test_the_cases_cover_the_constructs():
    text = "".join(generate(1, number)["Jenkinsfile"] for number in range(60))
    words = "matrix parallel post retry catchError unstable finally unstash withEnv dir when returnStdout returnStatus"
    words += " timeout aborted inside docker withCredentials credentials collectEntries"
    assert re.search(r'stash name: "stash\d+-\$\{ARCH\}', text)
    assert set(words.split()) <= set(re.findall(r"\w+", text))


@pytest.mark.parametrize("number", range(10))
def test_a_case_is_a_jenkinsfile_whose_commands_its_scenarios_name(number):
    files = generate(1, number)
    assert jtrans.parse(files["Jenkinsfile"]).body
    for scenario in tomllib.loads(files["case.toml"])["scenario"]:
        for rule in scenario.get("on", []):
            assert re.match(r"\^([\w-]+)", rule["match"])[1] in files["Jenkinsfile"]
