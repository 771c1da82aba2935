"""Generated pipelines move marked secrets about, and no reader of a run can find one. EXAMPLES sets how many."""

import os
import random
import shutil
from itertools import count

import pytest

from tests.behaviour.harness import every_target, run

MARK = "Mark-7f3Kq9-of-a-secret"
SECRETS = {name: f"{name}-{MARK}" for name in ("token", "login", "store")}
PROGRAMS = {"fetch": f"echo fetched-{MARK}"}
BINDINGS = {
    "string(credentialsId: 'token', variable: 'S')": 'printf %s "$S"',
    "usernamePassword(credentialsId: 'login', usernameVariable: 'U', passwordVariable: 'S')": 'echo "$U:$S"',
    "file(credentialsId: 'store', variable: 'S')": 'cat "$S"',
}


class Pipeline:
    """Each `work` is given a secret, so it also shows that what was hidden has arrived."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), count(1)
        self.values, self.files, self.stashes, self.uses = [], [], [], 0
        fails = self.random.random() < 0.4
        self.failing = self.random.randint(2, 8) if fails else 0
        self.has_failed = False
        body = "\n".join(self.node(depth=0) for _ in range(self.random.randint(1, 2)))
        ending = self.random.choice(["", "sh 'true'", "archiveArtifacts artifacts: '*.out', allowEmptyArchive: true"])
        body = f"try {{\n{body}\n}} finally {{ node('last') {{ {ending}\n{self.show_values()} }} }}" if ending else body
        self.source = "".join(f"def {name} = ''\n" for name in self.values) + body

    def name(self, stem):
        return f"{stem}{next(self.numbers)}"

    def node(self, depth):
        outer, self.files = self.files, []
        stages = [
            f"stage('{self.name('Stage')}') {{\n{self.steps(depth)}\n}}" for _ in range(self.random.randint(1, 2))
        ]
        self.files = outer
        return f"node('{self.name('agent')}') {{\n" + "\n".join(stages) + "\n}"

    def steps(self, depth):
        return "\n".join(self.step(depth) for _ in range(self.random.randint(2, 3)))

    def step(self, depth):
        self.failing -= 1
        if self.failing == 0:
            self.has_failed = True
            return self.with_credential("sh '{} > left.json; fail; rm left.json'") + "\narchiveArtifacts '*.json'"
        choices = [self.capture, self.write, self.mask, self.gate, self.archive]
        choices += [self.derive, self.use_value, self.store, self.decide] * bool(self.values)
        choices += [self.read, self.use_file, self.stash] * 2 * bool(self.files) + [self.unstash] * 3 * bool(
            self.stashes
        )
        choices += [lambda: self.node(depth + 1)] * 2 * (depth < 1)
        return self.random.choice(choices)()

    def with_credential(self, step):
        binding, printing = self.random.choice(list(BINDINGS.items()))
        return f"withCredentials([{binding}]) {{ {step.format(self.random.choice([printing, 'fetch']))} }}"

    def new(self, names, stem):
        names.append(self.name(stem))
        return names[-1]

    def use(self, script):
        self.uses += not self.has_failed
        return f'sh "work {script}"'

    def capture(self):
        return self.with_credential(f"{self.new(self.values, 'value')} = sh(script: '{{}}', returnStdout: true).trim()")

    def write(self):
        return self.with_credential(f"sh '{{}} > {self.new(self.files, 'file')}'")

    def mask(self):
        name = self.new(self.values, "value")
        return (
            f"{name} = sh(script: 'fetch', returnStdout: true).trim()\n"
            f'maskPasswords(varPasswordPairs: [[password: {name}]]) {{ sh "echo ${{{name}}}"; echo {name} }}'
        )

    def gate(self):
        return "input 'Go on?'"

    def archive(self):
        """The secret lands among the files only after they were archived."""
        later = self.with_credential("sh '{} | tee kept.txt > new.txt'")
        return f"sh 'rm -f *.txt; echo harmless > kept.txt'\narchiveArtifacts '*.txt'\n{later}"

    def derive(self):
        old = self.random.choice(self.values)
        made = self.random.choice(
            [f'"a-${{{old}}}-z".trim()', f'sh(script: "echo ${{{old}}}", returnStdout: true).trim()']
        )
        return f"{self.new(self.values, 'value')} = {made}"

    def use_value(self):
        name = self.random.choice(self.values)
        through_environment = self.random.random() < 0.5
        using = self.use("\\$SEEN" if through_environment else f"${{{name}}}")
        return f'withEnv(["SEEN=${{{name}}}"]) {{ {using} }}' if through_environment else using

    def show_values(self):
        return "\n".join(f'sh "true ${{{name}}}"' for name in self.values)

    def decide(self):
        name = self.random.choice(self.values)
        using = self.use(f"${{{name}}}")
        return f"if ({name}.contains('7f3')) {{ node('{self.name('agent')}') {{ {using} }} }}"

    def store(self):
        return f"writeFile text: {self.random.choice(self.values)}, file: '{self.new(self.files, 'file')}'"

    def read(self):
        return f"{self.new(self.values, 'value')} = readFile('{self.random.choice(self.files)}').trim()"

    def use_file(self):
        return self.use(f"\\$(cat {self.random.choice(self.files)})")

    def stash(self):
        self.stashes.append((self.name("stash"), self.random.choice(self.files)))
        return "stash name: '{}', includes: '{}'".format(*self.stashes[-1])

    def unstash(self):
        name, file = self.random.choice(self.stashes)
        self.files.append(file)
        return f"unstash '{name}'\n{self.use_file()}"


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@every_target
@pytest.mark.parametrize("seed", range(int(os.environ.get("EXAMPLES", 12))))
def test_the_mark_is_found_nowhere(target, seed):
    pipeline = Pipeline(seed)
    jobs = "per-stage" if seed % 2 else "per-agent"
    outcome = run(pipeline.source, target, jobs=jobs, secrets=SECRETS, programs=PROGRAMS)
    assert outcome.places_of(MARK) == [], pipeline.source
    given = [MARK in str(call) for call in outcome.calls if call.words[0] == "work"]
    wanted = [True] * pipeline.uses, "failed" if pipeline.has_failed else "passed"
    assert (given, outcome.result) == wanted, pipeline.source + outcome.log
