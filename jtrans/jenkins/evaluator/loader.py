"""Shared libraries, loaded files, and what class names mean."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from jtrans.errors import JtransError
from jtrans.findings import Finding
from jtrans.groovy import ast, parse
from jtrans.groovy.source import decode
from jtrans.ir.pipeline import InputFile
from jtrans.jenkins.evaluator import calls, limits, members, rules
from jtrans.jenkins.evaluator.classes import UserClass
from jtrans.jenkins.evaluator.files import Folder
from jtrans.jenkins.evaluator.scopes import Activation, Frame, Script, SourceFile
from jtrans.jenkins.evaluator.state import BEGINNING
from jtrans.jenkins.evaluator.statements import field_cells, is_field
from jtrans.jenkins.evaluator.values import MISSING, MapValue, Value
from jtrans.jenkins.stdlib import jdk
from jtrans.jenkins.stdlib.registry import Native
from jtrans.jenkins.validate import validate
from jtrans.span import Span

if TYPE_CHECKING:
    from jtrans.jenkins.evaluator.interpreter import Interpreter

_PACKAGE_ROOTS = frozenset({"java", "javax", "groovy", "hudson", "jenkins", "org", "com", "io", "net"})
_JENKINS_PACKAGES = ("hudson.", "jenkins.", "org.jenkinsci.", "com.cloudbees.", "io.jenkins.plugins.", "org.kohsuke.")


@lru_cache(maxsize=2048)
def _parsed(data: bytes, file: str) -> ast.Script:
    tree = parse(decode(data, file), file)
    validate(tree)
    return tree


class Loader:
    def __init__(self, m: Interpreter, root: Path | None, libraries: Mapping[str, Path]) -> None:
        self.m, self.available = m, libraries
        self.inputs: dict[str, InputFile] = {}
        self.root = Folder(root, "", self.inputs) if root else None
        self.requested: dict[str, Folder | None] = {}
        self.unnamed = {
            name: Folder(path, f"{name}:", self.inputs)
            for name, path in sorted(libraries.items())
            if name not in m.config.libraries and path.is_dir()
        }
        """Given for this run alone and not asked for so far: they are searched last, as implicit ones."""
        self.variables: dict[str, Value] = {}
        self.library_classes: dict[str, Value] = {}
        self.loaded: list[SourceFile] = []
        self.missing_files: list[Finding] = []
        self.loading: list[str] = []
        self.characters = 0
        self.binding = MapValue(BEGINNING)

    # Scripts

    def open(self, tree: ast.Script, name: str) -> SourceFile:
        source = SourceFile(name, tree)
        self.m.lines[name] = tree.text.split("\n")
        source.classes.update({node.name: UserClass(self.m, node, source) for node in tree.classes})
        for annotation in tree.annotations:
            if annotation.name.rpartition(".")[2] == "Library":
                for key, value in annotation.arguments:
                    for node in ast.walk(value) if key == "value" else ():
                        if isinstance(node, ast.Constant) and isinstance(node.value, str):
                            self.load_library(node.value, annotation.span)
        return source

    def instantiate(self, source: SourceFile, binding: MapValue, name: str = "") -> Script:
        script = Script(source, binding, name)
        if name:
            self.variables[name] = script
        for method in source.tree.methods:
            script.methods.setdefault(method.name, []).append(method)
        if any(annotation.name.rpartition(".")[2] == "Field" for annotation in source.tree.annotations):
            fields = [n for n in ast.walk(source.tree.body) if isinstance(n, ast.Declare) and is_field(n)]
            script.fields.update(field_cells(self.m, fields))
            for field in fields:
                script.fields[field.name].value = self.m.initial_value(field, Frame(Activation(source, script)))
        return script

    def run(self, tree: ast.Script, name: str, binding: MapValue) -> Value:
        source = self.open(tree, name)
        self.loaded.append(source)
        script = self.instantiate(source, binding)
        return self.m.run(tree.body, Frame(Activation(source, script))).value

    def _parse(self, data: bytes, name: str, span: Span) -> ast.Script | Finding:
        if name not in self.m.lines:
            self.characters += len(data)
            if self.characters > limits.MAX_LOADED_CHARACTERS:
                self.m.exceed(f"the pipeline loads more than {limits.MAX_LOADED_CHARACTERS:,} characters of Groovy")
        try:
            return _parsed(data if data.strip() else b";", name)
        except JtransError as error:
            message = f"`{name}` cannot be read, so what it does is not translated: {error}"
            return self.m.finding(rules.GROOVY_SYNTAX, span, message, error.finding.help, name)

    def _run_loaded(self, data: bytes, name: str, binding: MapValue, span: Span) -> Value:
        m = self.m
        if self.loading.count(name) > 1:
            m.span = span
            m.exceed(f"`{name}` loads itself again and again")
        if isinstance(tree := self._parse(data, name, span), Finding):
            return m.untranslated(tree)
        self.loading.append(name)
        m.calls.append(span)
        try:
            return self.run(tree, name, binding)
        finally:
            m.calls.pop()
            self.loading.pop()

    def load_script(self, path: str, span: Span) -> Value:
        if self.root and (data := self.root.read(path)) is not None:
            return self._run_loaded(data, self.root.name(path), self.binding, span)
        message = f"`{path}` is not in the repository, so the code that it holds is not translated"
        advice = "convert from a full checkout, with `--root` at its top"
        self.missing_files.append(self.m.finding(rules.MISSING_FILE, span, message, advice, path))
        return self.m.untranslated(self.missing_files[-1])

    def evaluate_text(self, code: Value, script: Script, span: Span) -> Value:
        if not isinstance(code, str):
            self.m.span = span
            return self.m.untranslated(self.m.cause([code], "evaluate"), span)
        self.m.spend(len(code))
        return self._run_loaded(code.encode("utf-8", "replace"), f"{span} (evaluated)", script.binding, span)

    # Libraries

    def load_library(self, identifier: str, span: Span) -> Value:
        name = identifier.partition("@")[0].strip()
        if name not in self.requested:
            self.unnamed.pop(name, None)
            path = self.available.get(name)
            self.requested[name] = Folder(path, f"{name}:", self.inputs) if path and path.is_dir() else None
            if self.requested[name] is None:
                self.m.missing_libraries.append(name)
                message = f"the shared library `{name}` was not given, so whatever comes from it is not translated"
                self.m.report(self.m.finding(rules.MISSING_LIBRARY, span, message, _pass([name]), name))
        return Package("")

    @property
    def libraries(self) -> list[Folder]:
        return [*filter(None, self.requested.values()), *self.unnamed.values()]

    def files_and_libraries(self) -> tuple[tuple[InputFile, ...], tuple[str, ...]]:
        """What the pipeline depends on. An unnamed library counts only if something came from it."""
        used = {file.name.partition(":")[0] for file in self.inputs.values() if file.digest}
        idle = tuple(f"{name}:" for name in self.unnamed if name not in used)
        files = tuple(self.inputs[name] for name in sorted(self.inputs) if not name.startswith(idle))
        return files, (*self.requested, *(name for name in self.unnamed if name in used))

    def resource(self, path: str) -> bytes | None:
        # `resources/../vars/x` is inside the library, but Jenkins refuses it too.
        folders = (f for f in self.libraries if f.name(f"resources/{path}").startswith(f"{f.prefix}resources/"))
        return next((data for folder in folders if (data := folder.read(f"resources/{path}")) is not None), None)

    def _library_file(self, path: str, span: Span) -> SourceFile | Finding | None:
        for folder in self.libraries:
            if folder.has(path) and (data := folder.read(path)) is not None:
                tree = self._parse(data, folder.name(path), span)
                return tree if isinstance(tree, Finding) else self.open(tree, folder.name(path))
        return None

    def has_library_variable(self, name: str) -> bool:
        return any(f"{name}.groovy" in folder.listing("vars") for folder in self.libraries)

    def library_variable(self, name: str, span: Span) -> Value:
        if name not in self.variables and self.has_library_variable(name):
            source = self._library_file(f"vars/{name}.groovy", span)
            with self.m.timeless():
                if isinstance(source, Finding):
                    self.variables[name] = self.m.unknown(source)
                elif source and isinstance(kind := source.classes.get(name), UserClass):
                    self.variables[name] = kind.respond("new", [], span)
                elif source:
                    self.instantiate(source, MapValue(BEGINNING), name)
        return self.variables.get(name, MISSING)

    def missing_cause(self, name: str, span: Span) -> Finding | None:
        """The finding for a name that nothing defines, if a library or a file that is not at hand may do so."""
        if missing := self.m.missing_libraries:
            message = f"`{name}` is not defined here; it may come from {' or '.join(f'`{n}`' for n in missing)}"
            return self.m.finding(rules.MISSING_LIBRARY, span, message, _pass(missing), missing[0])
        return self.missing_files[-1] if self.missing_files else None

    # Classes

    def find_class(self, name: str, frame: Frame) -> Value:
        """The class that a name stands for in this place, or `MISSING`."""
        owner = frame.activation.owner_class
        while owner:
            if found := next((kind.nested[name] for kind in owner.lineage if name in kind.nested), None):
                return found
            owner = owner.outer
        source = frame.activation.source
        if (known := source.classes.get(name)) is None and (known := self._resolve(name, source)) is not MISSING:
            # A library may still be loaded later, so only what is at hand is remembered.
            source.classes[name] = None if isinstance(known, AbsentClass) else known
        return known

    def _resolve(self, name: str, source: SourceFile) -> Value:
        tree = source.tree
        head, dot, rest = name.partition(".")
        if dot and isinstance(outer := source.classes.get(head), UserClass):
            return outer.nested.get(rest, MISSING)
        for item in tree.imports:
            if item.alias == head and not item.static:
                return self.qualified_class(item.name + dot + rest, certain=True)
        packages = [tree.package, *(item.name for item in tree.imports if item.star), ""]
        for package in packages if self.libraries else ():
            if (kind := self._library_class(f"{package}.{name}".lstrip("."))) is not MISSING:
                return kind
        others = (s.classes.get(name) for s in self.loaded)
        return next((kind for kind in others if isinstance(kind, UserClass)), None) or self.qualified_class(name)

    def _library_class(self, name: str) -> Value:
        if name not in self.library_classes:
            package, _, simple = name.rpartition(".")
            source = self._library_file(f"src/{name.replace('.', '/')}.groovy", self.m.span)
            if source is None:
                outer = self._library_class(package) if package.rpartition(".")[2][:1].isupper() else None
                return outer.nested.get(simple, MISSING) if isinstance(outer, UserClass) else MISSING
            if isinstance(source, Finding):
                self.library_classes[name] = self.m.unknown(source)
            else:
                siblings = {f"{package}.{key}".lstrip("."): kind for key, kind in source.classes.items() if kind}
                self.library_classes.update({name: ScriptClass(source), **siblings})
        return self.library_classes[name]

    def qualified_class(self, name: str, certain: bool = False) -> Value:
        """With `certain` the name is known to be a class's, so one that is not at hand is an `AbsentClass`."""
        kind = self._library_class(name) if self.libraries else MISSING
        if kind is MISSING:
            kind = jdk.class_named(name)
        if kind is MISSING:
            kind = self.m.runtime.class_value(name)
        return AbsentClass(name) if kind is MISSING and certain else kind

    def class_named(self, name: str, frame: Frame) -> Value:
        kind = self.find_class(name, frame)
        return AbsentClass(name) if kind is MISSING else kind

    def anonymous_class(self, node: ast.New, frame: Frame) -> Value:
        assert node.body is not None
        activation = frame.activation
        return UserClass(
            self.m, node.body._replace(superclass=node.type), activation.source, activation.owner_class, frame
        )

    def qualifier(self, name: str, frame: Frame) -> Value:
        """What a name that nothing defines can be when a dot follows."""
        if name in _PACKAGE_ROOTS or any(folder.has(f"src/{name}") for folder in self.libraries):
            return Package(name)
        return AbsentClass(name) if name[0].isupper() and not name.isupper() and "_" not in name else MISSING

    def _static_sources(self, name: str, frame: Frame) -> Iterator[tuple[Value, str]]:
        for item in frame.activation.source.tree.imports:
            if item.static and (item.star or item.alias == name):
                owner, _, member = (item.name, "", name) if item.star else item.name.rpartition(".")
                kind = self.qualified_class(owner, certain=not item.star)
                if kind is not MISSING:
                    yield kind, member

    def static_import(self, name: str, frame: Frame, span: Span) -> Value:
        for kind, member in self._static_sources(name, frame):
            if isinstance(kind, AbsentClass):
                return self.m.get_property(kind, member, span)
            if (value := members.find_property(self.m, kind, member, span)) is not MISSING:
                return value
        return MISSING

    def call_static_import(self, name: str, args: Sequence[Value], frame: Frame, span: Span) -> Value:
        found = (
            calls.find_method(self.m, kind, member, args, span) for kind, member in self._static_sources(name, frame)
        )
        return next((value for value in found if value is not MISSING), MISSING)


def _pass(names: Sequence[str]) -> str:
    return "pass " + " and ".join(f"`--library {name}=DIR`" for name in names) + ", where DIR is its checkout"


@dataclass(eq=False)
class ScriptClass(Native):
    """A file under `src/` that has methods and no class."""

    source: SourceFile
    type_name = "Class"

    def respond(self, m: Interpreter, name: str, args: Sequence[Value]) -> Value:
        span = m.span
        script = m.loader.instantiate(self.source, MapValue(m.clock))
        if name not in ("new", "newInstance"):
            return calls.call_script_method(m, script, script.methods.get(name, []), args, span)
        for entry in (m.entries(args[0]) or []) if args else []:
            m.set_property(script, str(entry.key), entry.value, span)
        return script

    def member(self, m: Interpreter, name: str) -> Value:
        cell = m.loader.instantiate(self.source, MapValue(m.clock)).fields.get(name)
        return cell.get() if cell else MISSING


@dataclass(eq=False)
class Package(Native):
    """The beginning of a class's full name. The `library` step gives the empty one."""

    name: str
    type_name = "Package"

    def member(self, m: Interpreter, name: str) -> Value:
        path = f"{self.name}.{name}".lstrip(".")
        kind = m.loader.qualified_class(path, certain=name[0].isupper()) if name else MISSING
        return Package(path) if kind is MISSING else kind

    def lacks(self, m: Interpreter, name: str) -> Finding:
        return AbsentClass(self.name).lacks(m, name)


@dataclass(eq=False)
class AbsentClass(Native):
    """A class of Jenkins, of the JDK or of a missing library, which jtrans has no model of."""

    name: str

    def __post_init__(self) -> None:
        self.type_name = self.name.rpartition(".")[2]

    def respond(self, m: Interpreter, name: str, args: Sequence[Value]) -> Value:
        step = f"{self.type_name}.{name}"
        return calls.call_step(m, step, args, m.span) if step in m.config.steps else MISSING

    def lacks(self, m: Interpreter, name: str) -> Finding:
        if jdk.reaches_controller(self.name):
            reason = "works on the Jenkins controller itself, which a translated pipeline does not have"
            return m.beyond(rules.JENKINS_INTERNAL, reason, self.type_name)
        if jdk.is_standard(self.name):
            return m.beyond(rules.GROOVY_UNSUPPORTED, "uses a class that jtrans does not evaluate", self.type_name)
        if not self.name.startswith(_JENKINS_PACKAGES) and (cause := m.loader.missing_cause(self.name, m.span)):
            return cause
        return m.beyond(rules.JENKINS_INTERNAL, "uses a class that only Jenkins or a plugin has", self.type_name)
