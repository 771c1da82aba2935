import pytest

from jtrans.jenkins.steps.pod_spec import merge, read_spec
from jtrans.jenkins.steps.yaml_data import YamlError


def test_containers_and_their_variables_merge_by_name():
    parent = read_spec(
        "spec: {containers: [{name: a, image: old, tty: true, env: [{name: X, value: '1'}]}, {name: b}]}"
    )
    child = read_spec("spec: {containers: [{name: a, image: new, env: [{name: Z, value: '2'}]}]}")
    first, second = merge(parent, child)["containers"]
    assert (first["image"], first["tty"], second) == ("new", True, {"name": "b"})
    assert [variable["name"] for variable in first["env"]] == ["X", "Z"]


def test_aliases_cannot_expand_without_bound():
    levels = "".join(f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(9))
    with pytest.raises(YamlError, match="expands"):
        read_spec(f"l0: &l0 [x]\n{levels}")


@pytest.mark.parametrize("text", ["spec: [", "just text", "spec: !!python/object:os.system {}", "&a [*a]"])
def test_what_is_no_pod(text):
    with pytest.raises(YamlError):
        read_spec(text)
