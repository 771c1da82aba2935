import pytest

from jtrans.ir.build import concat, op
from jtrans.ir.expr import Lit, Param
from jtrans.shell.programs import deletes, state_left, state_needed
from jtrans.shell.summary import file_run_by, summary_of


def read(text, is_sh=True):
    return summary_of(Lit(text), is_sh)


def is_whole(text):
    return read(text).is_parsed and not read(text).unknown


def test_finds_commands_wherever_they_stand():
    script = """A=1 mvn -B "a; b" 2>&1 | tee log  # then; nothing
      if [ -f x ]; then sudo -u ci ./go.sh; fi
      greet() { echo "$(git log -1)" `date`; }
      greet
      cat <<EOF
      not a command
EOF
      bash -ec 'cd sub && make'"""
    expected = {"mvn", "tee", "[", "sudo", "./go.sh", "echo", "git", "date", "cat", "bash", "cd", "make"}
    assert set(read(script).programs) == expected


def test_arguments_lose_their_quotes():
    assert read("""run 'a b' "c \\" $HOME/d" e\\ f""").commands[0].arguments == ("a b", 'c " $HOME/d', "e f")


def test_each_side_of_a_choice_is_read():
    script = concat("cd x && ", op("if", op("nonempty", Param("P")), "echo skipped", "git push"))
    assert summary_of(script).acts_outside


def test_variables_are_found_in_any_language():
    text = "echo $A ${B:-x} %C% !D! $env:E ${env:F} $((G + 1)); docker run -e H -e no=1; os.environ['I']"
    assert read(text).reads >= set("ABCDEFGHI")
    assert not read(text).reads & {"echo", "no"}


@pytest.mark.parametrize(
    ("script", "file"),
    [
        ("./a.sh x", "./a.sh"),
        ("bash -eo pipefail a.sh -c b", "a.sh"),
        (". ci/env", "ci/env"),
        ("python3 -u tool.py", "tool.py"),
        ("awk -f sum.awk data", "sum.awk"),
        ("sh < a.sh", "a.sh"),
        ("/opt/ci/git", "/opt/ci/git"),
        ("/usr/bin/git status", ""),
        ("./mvnw verify", ""),
    ],
)
def test_the_file_that_a_command_runs(script, file):
    assert file_run_by(read(script).commands[0]) == file


@pytest.mark.parametrize("script", ["ls | sed s/a/b/ > c", "sudo sh -c 'mkdir x'", "git log", "python3 --version"])
def test_a_script_that_is_read_in_full_and_deletes_nothing(script):
    assert is_whole(script)
    assert not any(map(deletes, read(script).commands))


@pytest.mark.parametrize("script", ["rm x", "find . -delete", "ls | xargs -n 1 rm", "git -C x clean -f", "gzip log"])
def test_a_script_that_deletes(script):
    assert is_whole(script)
    assert any(map(deletes, read(script).commands))


@pytest.mark.parametrize(
    "script",
    [
        "tidy",
        "make",
        '"$TOOL" x',
        "curl x | sh",
        'eval "$(cat x)"',
        "python -c pass",
        "echo 'a",
        "#!/bin/perl\nunlink 1",
    ],
)
def test_an_unknown_command_may_do_anything(script):
    assert not is_whole(script)


@pytest.mark.parametrize(
    "script",
    [
        "git -C web push origin main",
        "docker image push app",
        "docker buildx build --push .",
        "docker run --rm -v a:b img sh -c 'twine upload dist/*'",
        "python3 -m twine upload x",
        "./mvnw -B clean deploy",
        "./gradlew :lib:publishAllPublications",
        "npm publish",
        "npm run deploy:prod",
        "sudo -E kubectl -n web apply -f x.yaml",
        "helm upgrade --install web .",
        "terraform apply",
        "aws s3 cp out.zip s3://bucket/",
        "curl -sS -X POST https://example.com/hook",
        "curl -sd @x https://example.com/hook",
        "rsync -a site/ web:/srv",
        "ssh web uptime",
        "make deploy",
        "bash ci/publish-docs.sh",
    ],
)
def test_a_script_that_acts_outside(script):
    assert read(script).acts_outside


@pytest.mark.parametrize(
    "script",
    [
        "echo git push  # docker push x",
        "git stash push",
        "docker pull app; docker build -t push-server deploy",
        "mvn verify -Dmaven.deploy.skip",
        "./gradlew assembleRelease publishToMavenLocal",
        "cargo build --release",
        "dotnet publish -c Release",
        "pytest tests/deploy",
        "kubectl get pods",
        "terraform plan",
        "aws s3 cp s3://bucket/x .",
        "curl -fsSL https://example.com/x -o x",
        "rsync -a a/ b/",
        "make deploy-test",
    ],
)
def test_a_script_that_does_not(script):
    assert not read(script).acts_outside


def test_windows_scripts_are_read_by_their_lines():
    found = read("@echo off\nrem git push\ncall tools\\gradlew.bat build && docker.exe push app", is_sh=False)
    assert [command.program for command in found.commands] == ["echo", "call", "gradlew", "docker"]
    assert found.acts_outside


@pytest.mark.parametrize(
    ("earlier", "later", "what"),
    [
        ("sudo apt-get install -y jq", "make", "installs a package"),
        ("./server &", "make", "starts a server"),
        ("docker build -t x .", "docker run x", "builds or starts something in Docker"),
        ("docker build -t x .", "make", ""),
        ("echo 'apt-get install jq'", "make", ""),
        (". venv/bin/activate; pip install x", "make", ""),
    ],
)
def test_state_outside_the_workspace(earlier, later, what):
    assert "".join({*state_left(read(earlier).commands)} & {*state_needed(read(later).commands)}) == what
