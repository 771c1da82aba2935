"""Reading and writing the properties of any value."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from jtrans.jenkins.evaluator import calls, rules
from jtrans.jenkins.evaluator.classes import Instance, UserClass
from jtrans.jenkins.evaluator.scopes import Script
from jtrans.jenkins.evaluator.values import (
    MISSING,
    Call,
    Choice,
    Closure,
    Dynamic,
    ErrorValue,
    GroovyError,
    HostObject,
    ListValue,
    MapValue,
    Value,
    is_unknown,
)
from jtrans.jenkins.stdlib import documents, maps, registry, types
from jtrans.jenkins.stdlib.iteration import collect
from jtrans.span import Span

if TYPE_CHECKING:
    from jtrans.jenkins.evaluator.interpreter import Interpreter

CLOSURE_STRATEGIES = {"OWNER_FIRST": 0, "DELEGATE_FIRST": 1, "OWNER_ONLY": 2, "DELEGATE_ONLY": 3}


def capitalized(name: str) -> str:
    return name[:1].upper() + name[1:]


def get_property(m: Interpreter, target: Value, name: str, span: Span, direct: bool = False) -> Value:
    """With `direct`, as inside the object's own class: a field comes before its getter."""
    if isinstance(target, Choice):
        return calls.on_each_receiver(m, target, lambda leaf: get_property(m, leaf, name, span, direct), name, span)
    m.span = span
    if target is None:
        return m.mistake(GroovyError("NullPointerException", f"Cannot get property '{name}' on null object"), span)
    guard, value = m.presence(find_property(m, target, name, span, direct))
    return m.branch(guard, lambda: value, lambda: _lacking(m, target, name, span, value is not MISSING), span)


def _lacking(m: Interpreter, target: Value, name: str, span: Span, sometimes: bool) -> Value:
    m.span = span
    if isinstance(target, Script):
        return m.undefined(name, span, sometimes)
    if isinstance(target, Instance) and (cause := target.kind.unknown_ancestor()):
        return m.unknown(cause)
    if isinstance(target, HostObject) and not isinstance(target, Instance | UserClass):
        return m.unknown(calls.foreign(m, target, name))
    if isinstance(target, Closure):
        return _lacking(m, target.frame.activation.this, name, span, sometimes)
    if isinstance(target, Dynamic):
        return m.unknown(m.cause([target], name))
    if name in ("metaClass", "properties"):
        return m.unknown(m.beyond(rules.GROOVY_UNSUPPORTED, "is not a property that jtrans evaluates", name))
    return m.mistake(GroovyError("MissingPropertyException", f"No such property: {name}"), span)


def find_property(m: Interpreter, target: Value, name: str, span: Span, direct: bool = False) -> Value:
    """The property, which may be `MISSING` or only sometimes there."""
    value: Value = MISSING
    match target:
        case MapValue():
            return maps.get(m, target, name)
        case Choice():
            return m.each_leaf(target, lambda leaf: find_property(m, leaf, name, span, direct), span)
        case Script():
            return _script_property(m, target, name, span)
        case Instance() | UserClass():
            value = target.read(name, span, direct)
        case Closure():
            value = _closure_property(m, target, name, span)
        case Dynamic(kind="unknown"):
            return target
        case Dynamic():
            value = documents.member(m, target, name)
        case ListValue() if name == "length" and target.flavour == "array":
            return m.call_method(target, "size", [], span)
        case ListValue() if name not in ("empty", "class") and not (
            target.flavour == "range" and name in ("from", "to")
        ):
            return _spread(m, target, name, span)
        case registry.Native():
            value = target.member(m, name)
            for getter in (f"get{capitalized(name)}", f"is{capitalized(name)}"):
                value = target.respond(m, getter, []) if value is MISSING else value
        case HostObject():
            value = target.get(name, span)
            for getter in (f"get{capitalized(name)}", f"is{capitalized(name)}"):
                value = target.call(Call(getter, (), {}, span)) if value is MISSING else value
    for getter in (f"get{capitalized(name)}", f"is{capitalized(name)}"):
        if value is MISSING and target is not None:
            value = registry.call(m, target, getter, [])
    return value


def _spread(m: Interpreter, target: ListValue, name: str, span: Span) -> Value:
    return collect(m, target, lambda item: MISSING if item is None else get_property(m, item, name, span))


def _script_property(m: Interpreter, script: Script, name: str, span: Span) -> Value:
    if cell := script.fields.get(name):
        return m.resolve(cell.get())

    def beyond_binding() -> Value:
        getter = script.methods.get(f"get{capitalized(name)}") or script.methods.get(f"is{capitalized(name)}") or []
        if (value := calls.call_script_method(m, script, [g for g in getter if not g.parameters], [], span)) is MISSING:
            value = Steps(m) if name == "steps" else Binding(m, script.binding) if name == "binding" else MISSING
        if value is MISSING and (value := m.loader.library_variable(name, span)) is MISSING:
            value = m.runtime.global_value(name, span)
        return value

    if not (cell := script.binding.slots.get(name)):
        return beyond_binding()
    guard, value = m.presence(cell.get())
    return m.branch(guard, lambda: value, beyond_binding, span)


def _closure_property(m: Interpreter, closure: Closure, name: str, span: Span) -> Value:
    activation = closure.frame.activation
    owner = activation.closure or activation.this
    own: dict[str, Value] = {
        "delegate": owner if closure.delegate is None else closure.delegate,
        "owner": owner,
        "thisObject": activation.this,
        "resolveStrategy": closure.strategy,
        "maximumNumberOfParameters": calls.arity(closure),
        **CLOSURE_STRATEGIES,
    }
    return own[name] if name in own else find_property(m, owner, name, span)


def set_property(m: Interpreter, target: Value, name: str, value: Value, span: Span, direct: bool = False) -> Value:
    if isinstance(target, Choice):
        return calls.on_each_receiver(m, target, lambda it: set_property(m, it, name, value, span, direct), name, span)
    m.span = span
    if target is None:
        return m.mistake(GroovyError("NullPointerException", f"Cannot set property '{name}' on null object"), span)
    if try_set(m, target, name, value, span, direct):
        return value
    if isinstance(target, Dynamic):
        return m.untranslated(m.cause([target], name), span)
    if isinstance(target, Instance) and (cause := target.kind.unknown_ancestor()):
        return m.untranslated(cause, span)
    if isinstance(target, HostObject) and not isinstance(target, Instance | UserClass):
        return m.untranslated(calls.foreign(m, target, name), span)
    return m.mistake(GroovyError("MissingPropertyException", f"No such property: {name}"), span)


def try_set(m: Interpreter, target: Value, name: str, value: Value, span: Span, direct: bool = False) -> bool:
    match target:
        case MapValue():
            maps.put(m, target, name, value)
        case Script() if name in target.fields:
            m.write(target.fields[name], types.for_cell(m, target.fields[name], value))
        case Script():
            maps.put(m, target.binding, name, value)
        case Instance() | UserClass():
            return target.assign(name, value, span, direct)
        case Closure() if name == "delegate":
            target.delegate = value
        case Closure() if name == "resolveStrategy" and isinstance(value, int):
            target.strategy = value
        case Closure():
            return try_set(m, target.frame.activation.this, name, value, span)
        case ErrorValue():
            return name == "stackTrace"
        case HostObject():
            setter = Call(f"set{capitalized(name)}", (value,), {}, span)
            return target.set(name, value, span) or target.call(setter) is not MISSING
        case _:
            return is_unknown(target) and not calls.reaches_outside(target)
    return True


@dataclass(eq=False)
class Steps(HostObject):
    """`steps`, by which a library calls the step that it has hidden behind one of its own."""

    m: Interpreter
    type_name = "DSL"

    def get(self, name: str, span: Span) -> Value:
        return self.m.runtime.global_value(name, span)

    def call(self, call: Call) -> Value:
        if call.name == "invokeMethod" and len(call.args) == 2 and isinstance(name := call.args[0], str):
            return calls.call_step(self.m, name, calls.spread(self.m, call.args[1]), call.span)
        return MISSING if call.name.startswith(("get", "is")) and not call.node else self.m.runtime.call_step(call)


@dataclass(eq=False)
class Binding(HostObject):
    m: Interpreter
    variables: MapValue
    type_name = "Binding"

    def get(self, name: str, span: Span) -> Value:
        return self.variables if name == "variables" else maps.get(self.m, self.variables, name)

    def set(self, name: str, value: Value, span: Span) -> bool:
        maps.put(self.m, self.variables, name, value)
        return True

    def call(self, call: Call) -> Value:
        if call.name == "getVariables":
            return self.variables
        methods = {"hasVariable": "containsKey", "getVariable": "get", "setVariable": "put", "setProperty": "put"}
        if call.name in methods:
            return self.m.call_method(self.variables, methods[call.name], call.args, call.span)
        return MISSING
