"""The syntax tree of a Groovy 2.4 script.

Nodes are named tuples, which are immutable and cheap to define and to build. Tell them apart with `match` or
`isinstance`, never by length or equality. Parentheses leave no node. Types are text as written, without generics
(`Map`, `java.io.File`, `String[]`); `def` and a missing type are "".
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias, dataclass_transform

from jtrans.span import Span

if TYPE_CHECKING:
    # mypy compares named tuples field by field, which never ends for this many recursive ones. So it sees classes.
    @dataclass_transform(frozen_default=True)
    class _Node(tuple[Any, ...]):
        def _replace(self, **fields: Any) -> Self: ...

else:
    _Node = NamedTuple

# Expressions


class Constant(_Node):
    """`null`, a boolean, a number, or a string without interpolation. A minus before a number is part of it.

    `1.5` and `1e3` are `Decimal` (Groovy's BigDecimal); only `1.5f` and `1.5d` are `float`.
    """

    value: bool | int | float | Decimal | str | None
    span: Span


class GString(_Node):
    """An interpolated string: text (never empty) and expressions, in order.

    `${-> x}` is a `Closure` part, which Groovy calls when the string is used. `${a; b}` is the call of a closure.
    """

    parts: "tuple[str | Expr, ...]"
    span: Span


class Name(_Node):
    """A variable, a class or a package's first part; also `this` and `super`."""

    name: str
    span: Span


class ListExpr(_Node):
    items: "tuple[Expr, ...]"
    span: Span


class Entry(_Node):
    """A map entry or a named argument. A bare-word key is a `Constant`; the key of `*: other` is None."""

    key: "Expr | None"
    value: "Expr"
    span: Span


class MapExpr(_Node):
    entries: tuple[Entry, ...]
    span: Span


class Spread(_Node):
    """`*items`, in a list or among arguments."""

    value: "Expr"
    span: Span


class Range(_Node):
    start: "Expr"
    end: "Expr"
    inclusive: bool
    span: Span


class Property(_Node):
    """`target.name`. The name is an expression only when it is computed: `a."$b"`, `a.(b)`."""

    target: "Expr"
    name: "str | Expr"
    operator: str
    """`.`, `?.`, `*.`, `.@` (the field itself) or `.&` (a method pointer)."""
    span: Span


class Index(_Node):
    """`target[key]`. In `a[1, 2]` the key is a `ListExpr`."""

    target: "Expr"
    key: "Expr"
    span: Span


class Call(_Node):
    """Every call: `f(a)`, `f a`, `x.f(k: v) { }`, and each link of `a b c d`. `(expr)(a)` is `expr.call(a)`.

    Trailing closures are the last of `args`. Groovy passes `named`, if there are any, as a map before `args`.
    """

    target: "Expr | None"
    name: "str | Expr"
    args: "tuple[Expr, ...]"
    named: tuple[Entry, ...]
    operator: str
    """`.`, `?.` or `*.`; `.` when there is no target."""
    name_span: Span
    span: Span


class New(_Node):
    """`new T(args)`. `body` is that of an anonymous class."""

    type: str
    args: "tuple[Expr, ...]"
    named: tuple[Entry, ...]
    body: "Class | None"
    span: Span


class NewArray(_Node):
    """`new T[2][]`: `type` is the element's, and a size that is left out is None."""

    type: str
    sizes: "tuple[Expr | None, ...]"
    span: Span


class Parameter(_Node):
    """Of a method or a closure. The type of `String... rest` is `String[]`."""

    name: str
    type: str
    default: "Expr | None"
    span: Span


class Closure(_Node):
    parameters: tuple[Parameter, ...] | None
    """None without an arrow, when the closure has `it`; empty for `{ -> }`."""
    body: "Block"
    span: Span


class Unary(_Node):
    operator: str
    """`!`, `-`, `+` or `~`."""
    operand: "Expr"
    span: Span


class Increment(_Node):
    operator: str
    """`++` or `--`."""
    target: "Expr"
    prefix: bool
    span: Span


class Binary(_Node):
    operator: str
    """As written: `+ - * / % ** << >> >>> < <= > >= <=> == != =~ ==~ in & ^ | && || ?:`."""
    left: "Expr"
    right: "Expr"
    span: Span


class Ternary(_Node):
    condition: "Expr"
    then: "Expr"
    otherwise: "Expr"
    span: Span


class Assign(_Node):
    """The target is a `Name`, a `Property` or an `Index`; in `(a, b) = pair` it is a `ListExpr` of names."""

    operator: str
    """`=`, `+=`, `<<=` and so on."""
    target: "Expr"
    value: "Expr"
    span: Span


class Cast(_Node):
    """`value as T` (which coerces) or `(T) value`."""

    value: "Expr"
    type: str
    coerce: bool
    span: Span


class InstanceOf(_Node):
    value: "Expr"
    type: str
    span: Span


Expr: TypeAlias = (
    Constant
    | GString
    | Name
    | ListExpr
    | MapExpr
    | Spread
    | Range
    | Property
    | Index
    | Call
    | New
    | NewArray
    | Closure
    | Unary
    | Increment
    | Binary
    | Ternary
    | Assign
    | Cast
    | InstanceOf
)

# Statements. `comments` are the lines of the comments just above a statement or after it on its line, without their
# `//` and `/* */`. Labels leave no node, except on loops and switches.


class Annotation(_Node):
    """`@Library('x')` has the one argument `value`. An annotation given as an argument is a `New`."""

    name: str
    arguments: tuple[tuple[str, Expr], ...]
    span: Span


class ExprStatement(_Node):
    value: Expr
    span: Span
    comments: tuple[str, ...] = ()


class Declare(_Node):
    """One variable or field; `def a = 1, b = 2` is two of these. `@Library('x') _` declares `_`."""

    name: str
    type: str
    value: Expr | None
    modifiers: tuple[str, ...]
    annotations: tuple[Annotation, ...]
    span: Span
    comments: tuple[str, ...] = ()


class DeclareTuple(_Node):
    """`def (a, int b) = value`."""

    variables: tuple[Parameter, ...]
    value: Expr
    span: Span
    comments: tuple[str, ...] = ()


class If(_Node):
    """`else if` is an `otherwise` that holds one `If`."""

    condition: Expr
    then: "Block"
    otherwise: "Block"
    span: Span
    comments: tuple[str, ...] = ()


class While(_Node):
    condition: Expr
    body: "Block"
    label: str
    span: Span
    comments: tuple[str, ...] = ()


class For(_Node):
    """`for (init; condition; update)`."""

    init: "Block"
    condition: Expr | None
    update: tuple[Expr, ...]
    body: "Block"
    label: str
    span: Span
    comments: tuple[str, ...] = ()


class ForIn(_Node):
    """`for (x in items)` and `for (T x : items)`."""

    variable: Parameter
    items: Expr
    body: "Block"
    label: str
    span: Span
    comments: tuple[str, ...] = ()


class Case(_Node):
    """One `case`, or `default` if `value` is None. Without a `Break` it falls through to the next."""

    value: Expr | None
    body: "Block"
    span: Span


class Switch(_Node):
    subject: Expr
    cases: tuple[Case, ...]
    label: str
    span: Span
    comments: tuple[str, ...] = ()


class Catch(_Node):
    name: str
    types: tuple[str, ...]
    """Empty for `catch (e)`, which Groovy reads as `Exception`."""
    body: "Block"
    span: Span


class Try(_Node):
    body: "Block"
    catches: tuple[Catch, ...]
    final: "Block"
    span: Span
    comments: tuple[str, ...] = ()


class Return(_Node):
    value: Expr | None
    span: Span
    comments: tuple[str, ...] = ()


class Break(_Node):
    label: str
    span: Span
    comments: tuple[str, ...] = ()


class Continue(_Node):
    label: str
    span: Span
    comments: tuple[str, ...] = ()


class Throw(_Node):
    value: Expr
    span: Span
    comments: tuple[str, ...] = ()


class Assert(_Node):
    condition: Expr
    message: Expr | None
    span: Span
    comments: tuple[str, ...] = ()


class Scope(_Node):
    """Statements in braces of their own: `label: { }`, or `synchronized (lock) { }`."""

    lock: Expr | None
    body: "Block"
    span: Span
    comments: tuple[str, ...] = ()


Statement: TypeAlias = (
    ExprStatement
    | Declare
    | DeclareTuple
    | If
    | While
    | For
    | ForIn
    | Switch
    | Try
    | Return
    | Break
    | Continue
    | Throw
    | Assert
    | Scope
)
Block: TypeAlias = tuple[Statement, ...]

# Definitions


class Method(_Node):
    """A method or, if it has its class's name, a constructor. An abstract method has an empty body."""

    name: str
    parameters: tuple[Parameter, ...]
    body: Block
    type: str
    modifiers: tuple[str, ...]
    annotations: tuple[Annotation, ...]
    span: Span
    comments: tuple[str, ...] = ()


class EnumConstant(_Node):
    name: str
    args: tuple[Expr, ...]
    named: tuple[Entry, ...]
    body: "Class | None"
    span: Span


class Class(_Node):
    kind: str
    """`class`, `interface`, `trait`, `enum` or `@interface`."""
    name: str
    """Empty for an anonymous class."""
    superclass: str
    interfaces: tuple[str, ...]
    fields: tuple[Declare, ...]
    constructors: tuple[Method, ...]
    methods: tuple[Method, ...]
    classes: "tuple[Class, ...]"
    constants: tuple[EnumConstant, ...]
    initializer: Block
    static_initializer: Block
    modifiers: tuple[str, ...]
    annotations: tuple[Annotation, ...]
    span: Span


class Import(_Node):
    """`import a.b.C as D` has the name `a.b.C`; `import a.b.*` has the name `a.b` and `star`."""

    name: str
    alias: str
    """The name that it has in the script (`C`, or `D`); empty with `star`."""
    static: bool
    star: bool
    annotations: tuple[Annotation, ...]
    span: Span


class Script(_Node):
    package: str
    imports: tuple[Import, ...]
    classes: tuple[Class, ...]
    methods: tuple[Method, ...]
    body: Block
    annotations: tuple[Annotation, ...]
    """Every annotation in the file, wherever it stands, since `@Library` and `@Grab` work from any place."""
    text: str
    """The source, with `\\n` line ends, which spans refer to."""
    span: Span


Node: TypeAlias = (
    Expr | Statement | Entry | Parameter | Annotation | Case | Catch | Method | EnumConstant | Class | Import | Script
)


def walk(root: "Node | tuple[Node, ...]") -> Iterator[Node]:
    """`root` and every node below it, parents first."""
    pending: list[object] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, tuple) and type(item) is not Span:
            if type(item) is not tuple:
                yield item  # type: ignore[misc]  # Any other named tuple in the tree is a node.
            pending.extend(reversed(item))
