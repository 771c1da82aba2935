from jtrans.plan.repository import variables_read

NAMES = ["BUILD_NUMBER", "BRANCH_NAME", "TAG_NAME"]


def repository(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def test_follows_scripts_from_one_to_the_next(tmp_path):
    files = {"ci/a.sh": '. "$(dirname "$0")/b.sh"', "ci/b.sh": "echo $BUILD_NUMBER; ci/a.sh", "c.sh": "$TAG_NAME"}
    found = variables_read(repository(tmp_path, files), ["$WORKSPACE/ci/a.sh"], NAMES)
    assert found == ({"BUILD_NUMBER"}, ["ci/a.sh", "ci/b.sh"])


def test_reads_the_files_of_the_tools_that_run(tmp_path):
    files = {"app/pom.xml": "${env.BRANCH_NAME}", "web/Makefile": "$(BUILD_NUMBER)", "package.json": "$TAG_NAME"}
    names, _ = variables_read(repository(tmp_path, files), ["./mvnw verify", "make -C web"], NAMES)
    assert names == {"BRANCH_NAME", "BUILD_NUMBER"}


def test_a_longer_name_is_another_variable(tmp_path):
    assert variables_read(repository(tmp_path, {"a.sh": "$MY_TAG_NAME"}), ["sh ./a.sh"], NAMES) == (set(), ["a.sh"])


def test_stays_inside_the_root(tmp_path):
    repository(tmp_path, {"outside.sh": "$TAG_NAME", "repo/empty": ""})
    (tmp_path / "repo/link.sh").symlink_to(tmp_path / "outside.sh")
    scripts = [f"./link.sh; ../outside.sh; {tmp_path}/outside.sh"]
    assert variables_read(tmp_path / "repo", scripts, NAMES) == (set(), ["link.sh"])


def test_without_a_repository():
    assert variables_read(None, ["./a.sh"], NAMES) == (set(), [])
