"""The commands of a shell script, read for what they need from the shell and what they do to it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from jtrans.shell.lexer import HOLE, Lexer, PlaceKind, Scan, ShellSyntaxError, SimpleCommand, Use, Word

_KEYWORD = re.compile(
    r"(if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function|time|\{|\}|!|\[\[|\]\])"
    r"(?=[ \t\n;&|<>()]|\\\n|\Z)"
)
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}"})
_REDIRECTION = re.compile(r"(\d*)(<<<|<<-|<<|<>|<&|>&|>>|>\||<(?!\()|>(?!\())|(&>>?)")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\[.*?\])?(\+?)=", re.A)
_NUMERIC_TESTS = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge"})


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DECLARERS = _names("export readonly local declare typeset")
_ASSIGNERS = _DECLARERS | _names("read unset getopts let mapfile readarray")
_OPAQUE = _names(". source eval")
_STATEFUL = _ASSIGNERS | _OPAQUE | _names("cd exec exit hash pushd popd set shopt trap ulimit umask unalias wait jobs")
_PROCESS = _names("alias shift getopts times")
_BASH = _names("source pushd popd dirs declare typeset let shopt mapfile readarray disown compgen complete builtin")
BUILTINS = _STATEFUL | _PROCESS | _BASH | _names(": break continue return command type")
_NOTEWORTHY = BUILTINS | _names("[ test printf echo kill")


@lru_cache(maxsize=1024)
def scan(text: str) -> Scan:
    return _Scanner(text).script()


class _Scanner(Lexer):
    """A method that reads a command returns whether it can end with a failure that `set -e` lets pass."""

    loops = 0
    read_commands = 0

    def script(self) -> Scan:
        try:
            self.scan.soft_end = self.commands(may_be_empty=True)
            if self.at < len(self.text):
                raise ShellSyntaxError(f"`{self.text[self.at :].split()[0][:20]}` is out of place")
            if self.documents:
                self.note("process")
        except ShellSyntaxError as error:
            self.scan.error = str(error)
        except RecursionError:
            self.scan.error = "it is nested too deeply"
        self.scan.simple &= self.read_commands == 1 and not self.scan.soft_end
        return self.scan

    def nested(self, text: str) -> Scan:
        inner = _Scanner(text)
        inner.functions = self.functions
        inner.scan.simple_commands = self.scan.simple_commands[:1]
        return inner.script()

    def substitution(self) -> None:
        outer, self.documents, first = self.documents, [], len(self.scan.simple_commands)
        self.subshell(may_be_empty=True)
        self.used("output", first)
        self.documents = outer + self.documents

    def subshell(self, may_be_empty: bool = False) -> None:
        self.subshells += 1
        self.commands(may_be_empty)
        self.expect(")")
        self.subshells -= 1

    def used(self, use: Use, first: int = -1) -> None:
        """Notes it for the commands that were read last."""
        for command in self.scan.simple_commands[first:]:
            command.uses.add(use)

    def keyword(self) -> str:
        found = _KEYWORD.match(self.text, self.at)
        return found[0] if found else ""

    def take_keyword(self, keyword: str) -> bool:
        return self.keyword() == keyword and self.take(keyword)

    def commands(self, may_be_empty: bool = False) -> bool:
        count, soft = 0, False
        self.newlines()
        while self.at < len(self.text) and not self.sees((")", ";;", ";&")) and self.keyword() not in _CLOSERS:
            count, soft = count + 1, self.and_or()
            if self.take("&"):
                self.note("sequence")
                self.changes_state()
                self.used("background")
            elif not self.sees((";;", ";&")) and self.take(";"):
                if not self.text[self.at :].strip():
                    self.note("sequence")
            elif not self.sees(("\n", ")", ";")) and self.at < len(self.text) and self.keyword() not in _CLOSERS:
                raise ShellSyntaxError(f"`{self.text[self.at]}` is out of place")
            self.newlines()
        if count > 1:
            self.note("sequence")
        if not count and not may_be_empty:
            raise ShellSyntaxError("a command is missing")
        return soft

    def and_or(self) -> bool:
        soft = self.pipeline()
        while (both := self.take("&&")) or self.take("||"):
            self.used("status")
            self.newlines(continues=True)
            soft = self.pipeline() or both
        return soft

    def pipeline(self) -> bool:
        if self.take_keyword("time"):  # bash's keyword, and elsewhere a program
            self.note("varies")
            self.blanks()
        negated = self.take_keyword("!")
        self.blanks()
        soft = self.command()
        while not self.sees("||") and self.take("|"):
            self.note("pipe", "bash" if self.take("&") else "pipe")
            self.newlines(continues=True)
            self.used("output")
            before = len(self.scan.simple_commands)
            self.command()
            if 0 < before < len(self.scan.simple_commands):
                self.scan.simple_commands[-1].piped_from = self.scan.simple_commands[before - 1]
            soft = False
        return soft or negated

    def command(self) -> bool:
        self.read_commands += 1
        keyword = self.keyword()
        if keyword in _CLOSERS or keyword in ("in", "!"):
            raise ShellSyntaxError(f"`{keyword}` is out of place")
        if keyword in ("", "time", "]]") and not self.sees("("):
            self.simple_command()
            return False
        self.read_commands += 1
        self.at += len(keyword)
        soft = self.compound(keyword)
        self.blanks()
        whole = SimpleCommand()
        while self.redirection(whole):
            self.blanks()
        self.scan.simple_commands += [whole] if whole.redirections else []
        return soft

    def compound(self, keyword: str) -> bool:
        match keyword:
            case "if":
                return self.conditional()
            case "for" | "select" | "while" | "until":
                return self.loop(keyword)
            case "case":
                return self.cases()
            case "{":
                return self.block("}")
            case "[[":
                self.extended_test()
            case "function":
                self.note("bash")
                self.blanks()
                self.scan.defined.add(self.word().plain)
                self.blanks()
                self.function()
            case _:
                self.parentheses()
        return False

    def block(self, closer: str) -> bool:
        soft = self.commands()
        self.expect(closer)
        return soft

    def parentheses(self) -> None:
        start = self.at
        if self.take("(("):
            try:
                self.arithmetic()
                return self.note("bash")
            except ShellSyntaxError:
                self.at = start
        self.expect("(")
        return self.subshell()

    def conditional(self) -> bool:
        first = len(self.scan.simple_commands)
        self.block("then")
        self.used("condition", first)
        soft = self.commands()
        if self.take_keyword("elif"):
            return self.conditional() or soft
        if self.take_keyword("else"):
            soft |= self.commands()
        self.expect("fi")
        return soft

    def loop(self, keyword: str) -> bool:
        self.note("loop", "bash" if keyword == "select" else "loop")
        self.loops += 1
        if keyword in ("while", "until"):
            self.commands()
        else:
            self.loop_head()
        self.expect("do")
        soft = self.block("done")
        self.loops -= 1
        return soft

    def loop_head(self) -> None:
        self.changes_state()
        self.blanks()
        if self.sees("(("):
            self.parentheses()
        else:
            name = self.word()
            self.place(name, "name")
            if not re.fullmatch(r"[A-Za-z_\0][\w\0]*", name.text):
                raise ShellSyntaxError("`for` needs a variable")
            self.scan.assigned.add(name.text)
            self.newlines()
            if self.take_keyword("in"):
                self.words()
            elif not self.functions:
                self.note("process")
        self.blanks()
        self.take(";")
        self.newlines()

    def words(self) -> None:
        self.blanks()
        while self.word().text:
            self.blanks()

    def cases(self) -> bool:
        self.blanks()
        self.place(self.word(), "word")
        self.newlines()
        self.expect("in")
        self.newlines()
        soft = False
        while not self.take_keyword("esac"):
            self.take("(")
            self.patterns()
            soft |= self.commands(may_be_empty=True)
            if self.take(";;&") or self.take(";&"):
                self.note("bash", "sequence")
            elif self.keyword() != "esac":
                self.expect(";;")
            self.newlines()
        return soft

    def patterns(self) -> None:
        while True:
            self.blanks()
            self.place(self.word(), "pattern")
            self.blanks()
            if not self.take("|"):
                return self.expect(")")

    def extended_test(self) -> None:
        self.note("bash")
        previous = Word(0, "", ())
        self.newlines(continues=True)
        while not self.take_keyword("]]"):
            if self.at >= len(self.text):
                raise ShellSyntaxError("`]]` is missing")
            word = self.word()
            self.place(word, "pattern")
            self.at += not word.text
            for operator, operand in ((word, previous), (previous, word)):
                if operator.text in _NUMERIC_TESTS:  # bash evaluates these operands as arithmetic
                    for index in range(operand.start, operand.start + len(operand.text)):
                        if self.text[index] == HOLE and operand.text.strip('"') == HOLE:
                            self.scan.places[index].kind = "arithmetic"
            previous = word
            self.newlines(continues=True)

    def function(self) -> None:
        if self.take("("):
            self.blanks()
            self.expect(")")
        self.changes_state()
        self.note("sequence")
        self.functions += 1
        self.newlines()
        self.command()
        self.functions -= 1

    def redirection(self, command: SimpleCommand) -> bool:
        if not (found := _REDIRECTION.match(self.text, self.at)):
            return False
        self.at = found.end()
        self.blanks()
        if found[2] in ("<<", "<<-"):
            command.redirections.append(("<<", self.open_document(strips_tabs=found[2] == "<<-")))
            return True
        target = self.word()
        if not target.text:
            raise ShellSyntaxError(f"`{found[0]}` has no file")
        self.place(target, "word")
        command.redirections.append((found[2] or found[3], target))
        if found[2] == "<<<" or (found[2] == ">&" and not re.match(r"[\d$\0\"-]", target.text)):
            self.note("bash")
        elif found[3] or len(found[1]) > 1:
            self.note("varies")
        return True

    def simple_command(self) -> None:
        start, plain, command = self.at, True, SimpleCommand()
        words = command.words
        assigned: list[str] = []
        while True:
            if self.redirection(command):
                plain = False
            elif not (word := self.word()).text:
                break
            elif (not words or words[0].text in _DECLARERS) and (name := self.assignment(word)):
                assigned.append(name)
                command.assignments.append(word)
            else:
                words.append(word)
            self.blanks()
        if self.at == start:
            raise ShellSyntaxError("a command is missing")
        if len(words) == 1 and plain and not assigned and self.sees("("):
            self.scan.defined.add(words[0].plain)
            return self.function()
        name = words[0].plain if words else ""
        self.scan.simple = plain and not assigned and name not in BUILTINS
        # Before a special built-in, an assignment lasts.
        if not words or name in BUILTINS:
            self.scan.assigned.update(assigned)
            if assigned or not words:
                self.changes_state()
        if words:
            self.place(words[0], "command")
            self.builtin(words)
        return self.scan.simple_commands.append(command)

    def assignment(self, word: Word) -> str:
        if not (found := _ASSIGNMENT.match(word.text)):
            return ""
        self.place(word, "word")
        if found[2] or found[3]:
            self.note("bash")
        if word.text == found[0] and self.take("("):
            self.note("bash")
            self.newlines(continues=True)
            while self.word().text:
                self.newlines(continues=True)
            self.expect(")")
        return found[1]

    def place(self, word: Word, kind: PlaceKind) -> None:
        for hole in word.holes:
            self.scan.places[hole].kind = kind

    def builtin(self, words: list[Word]) -> None:
        if (name := words[0].plain) not in _NOTEWORTHY:
            return
        args = [word.plain for word in words[1:]]
        if name in ("command", "builtin") and args and not args[0].startswith("-"):
            self.builtin(words[1:])
        if name in _STATEFUL or (name == "printf" and args[:1] == ["-v"]):
            self.changes_state()
        if name in _ASSIGNERS:
            self.scan.assigned.update(args)
        if name in _OPAQUE:
            self.note("sequence")
        if name in _BASH or _has_bash_option(name, args):
            self.note("bash")
        if name == "set" and any(re.fullmatch(r"-\w*u\w*|nounset", arg) for arg in args):
            self.scan.strict = True
        if name == "echo" and _echo_varies(words[1:]):
            self.note("varies")
        leaves = (name in ("return", "local") and not self.functions) or (
            name in ("break", "continue") and not self.loops
        )
        if leaves or name in _PROCESS or (name == "kill" and "0" in args):
            self.note("process")


def _has_bash_option(name: str, args: list[str]) -> bool:
    options = "" if name == "echo" else "".join(arg[1:] for arg in args if re.fullmatch(r"[-+][A-Za-z]+", arg))
    match name:
        case "set":
            return bool({"pipefail", "errtrace", "posix"} & {*args} or {*"ETBH"} & {*options})
        case "[" | "test":
            return "==" in args or (args[:1] == ["-v"] and len(args) > 2 - (name == "test"))
        case "read":
            return bool({*options} - {*"rp"})
        case "export" | "local":
            return bool({*options} - {"p"})
        case "trap":
            return any(re.fullmatch(r"ERR|DEBUG|RETURN|SIG[A-Z]+", arg) for arg in args[1:])
        case "printf":
            return args[:1] == ["-v"] or "%q" in "".join(args[:1])
    return False


def _echo_varies(words: Iterable[Word]) -> bool:
    texts = [word.text for word in words]
    has_escape = any(re.search(r"\\[\\0-7abcefnrtv]", text) for text in texts)
    return has_escape or bool(texts and re.fullmatch(r"-[neE]*[eE][neE]*", texts[0]))
