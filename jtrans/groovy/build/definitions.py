"""Builds variables, methods, classes, imports and the script itself."""

from typing import Any, NamedTuple, TypeVar

from jtrans.groovy import ast
from jtrans.groovy.ast import Annotation, Class, Declare, Expr, Import, Method, Parameter
from jtrans.groovy.build.expressions import Arguments, split
from jtrans.groovy.build.statements import Body, StatementBuilder, flatten, to_block
from jtrans.groovy.comments import Comments
from jtrans.groovy.problems import Problem
from jtrans.groovy.tokens import Token, join
from jtrans.span import Span

T = TypeVar("T")


class Head(NamedTuple):
    """What stands before the name of a variable, a method or a class."""

    type: str
    modifiers: tuple[str, ...]
    annotations: tuple[Annotation, ...]
    span: Span


class Initializer(NamedTuple):
    static: bool
    statements: ast.Block


def _only(kind: type[T], items: list[Any]) -> tuple[T, ...]:
    return tuple(item for item in items if isinstance(item, kind))


class Builder(StatementBuilder):
    def __init__(self, text: str, file: str, comments: Comments) -> None:
        super().__init__(text, file, comments)
        self.annotations: list[Annotation] = []
        self.without_body: set[Span] = set()

    def script(self, items: list[Any]) -> ast.Script:
        items = flatten(items)
        methods = _only(Method, items)
        for method in methods:
            if method.span in self.without_body:
                raise Problem(method.span, f"the method `{method.name}` has no body", "add `{ ... }`, or remove `def`")
        _check_overloads(methods)
        self.scopes.finish()
        package = next((token.value for token in _only(Token, items)), "")
        body = to_block([item for item in items if not isinstance(item, Method | Class | Import | Token)])
        span = Span(self.file, 1, 1, self.text.count("\n") + 1, len(self.text) - self.text.rfind("\n"))
        imports, classes = _only(Import, items), _only(Class, items)
        return ast.Script(package, imports, classes, methods, body, tuple(self.annotations), self.text, span)

    def package(self, _: Token, name: Token) -> Token:
        return name

    def import_(self, keyword: Token, *parts: Token) -> Import:
        names = [part.value for part in parts if part.kind == "TYPE"]
        star = parts[-1].kind == "*"
        alias = "" if star else names[-1].rpartition(".")[2]
        return Import(names[0], alias, parts[0].kind == "MODIFIER", star, (), join(keyword.span, parts[-1].span))

    def annotated_import(self, modifiers: list[Token | Annotation], statement: Import) -> Import:
        return statement._replace(annotations=_only(Annotation, modifiers))

    def annotation(self, at: Token, name: Token, *rest: Any) -> Annotation:
        arguments = tuple(rest[1]) if len(rest) == 3 else ()
        annotation = Annotation(name.value, arguments, join(at.span, (rest[-1] if rest else name).span))
        self.annotations.append(annotation)
        return annotation

    def annotation_argument(self, *parts: Any) -> tuple[str, Expr]:
        return parts[0].value if len(parts) > 1 else "value", parts[-1]

    def annotation_value(self, annotation: Annotation) -> Expr:
        named = [ast.Entry(ast.Constant(key, value.span), value, value.span) for key, value in annotation.arguments]
        return ast.New(annotation.name, (), tuple(named), None, annotation.span)

    def annotation_list(self, opener: Token, annotations: list[Annotation], closer: Token) -> Expr:
        return ast.ListExpr(tuple(map(self.annotation_value, annotations)), join(opener.span, closer.span))

    def head(self, modifiers: list[Token | Annotation], type: Token | None = None) -> Head:
        words = tuple(token.value for token in _only(Token, modifiers) if token.value != "def")
        return Head(type.value if type else "", words, _only(Annotation, modifiers), modifiers[0].span)

    def type_head(self, type: Token) -> Head:
        return Head(type.value, (), (), type.span)

    def declaration(self, head: Head, declarators: list[list[Any]]) -> Declare | list[Declare]:
        declared = []
        for name, *rest in declarators:
            value = rest[1] if rest else None
            span = join(head.span, (value or name).span)
            self.scopes.declare(name.value, name.span, span)
            comments = self.comments_at(span)
            declared.append(Declare(name.value, head.type, value, head.modifiers, head.annotations, span, comments))
        return declared[0] if len(declared) == 1 else declared

    def declare_tuple(self, head: Head, _: Token, variables: list[Parameter], *rest: Any) -> ast.DeclareTuple:
        span = join(head.span, rest[-1].span)
        for variable in variables:
            if variable.name != "_":
                self.scopes.declare(variable.name, variable.span, span)
        return ast.DeclareTuple(tuple(variables), rest[-1], span, self.comments_at(span))

    def variable(self, *parts: Token) -> Parameter:
        return Parameter(parts[-1].value, parts[0].value if len(parts) > 1 else "", None, parts[-1].span)

    def for_variable(self, *parts: Any) -> Parameter:
        return self.parameter(parts[0] if len(parts) > 1 else None, parts[-1], None)

    def plain_parameter(self, name: Token, default: Expr | None) -> Parameter:
        return self.parameter(None, name, default)

    def parameter(self, head: Head | None, name: Token, default: Expr | None) -> Parameter:
        self.scopes.declare(name.value, name.span, name.span)
        return Parameter(name.value, head.type if head else "", default, name.span)

    def method(self, head: Head, name: Token, parameters: list[Parameter], body: Body | None) -> Method:
        span = join(head.span, (body or (parameters[-1] if parameters else name)).span)
        self.scopes.close_method(span)
        if body is None:
            self.without_body.add(span)
        statements = body.statements if body else ()
        type, modifiers, annotations, _ = head
        return Method(
            name.value, tuple(parameters), statements, type, modifiers, annotations, span, self.comments_at(span)
        )

    def constructor(self, name: Token, parameters: list[Parameter], body: Body) -> Method:
        return self.method(Head("", (), (), name.span), name, parameters, body)

    def initializer(self, *parts: Any) -> Initializer:
        return Initializer(len(parts) > 1, parts[-1].statements)

    def enum_constant(self, name: Token, *rest: Any) -> ast.EnumConstant:
        args, named = split(rest[1] if len(rest) >= 3 else [])
        body = self._anonymous("", rest[-1]) if len(rest) in (1, 4) else None
        return ast.EnumConstant(name.value, args, named, body, name.span)

    def new(
        self, keyword: Token, type: Token, _: Token, arguments: Arguments, closer: Token, members: Any = ()
    ) -> Expr:
        body = self._anonymous(type.value, members) if members else None
        return ast.New(type.value, *split(arguments), body, join(keyword.span, (body or closer).span))

    def _anonymous(self, superclass: str, body: list[Any]) -> Class:
        return self._class(Head("", (), (), body[0].span), "class", "", [superclass], body)

    def plain_class(self, keyword: Token, *rest: Any) -> Class:
        return self.class_([], keyword, *rest)

    def class_(self, modifiers: list[Token | Annotation], keyword: Token, *rest: Any) -> Class:
        name, extends, implements, body = rest
        head = self.head(modifiers) if modifiers else Head("", (), (), keyword.span)
        parents = [parent.value for parent in extends + implements]
        if not extends or keyword.value == "interface":
            parents.insert(0, "")
        return self._class(head, keyword.value, name.value, parents, body)

    def _class(self, head: Head, kind: str, name: str, parents: list[str], body: list[Any]) -> Class:
        """`parents` are the superclass, or "", and then the interfaces."""
        members, span = flatten(body[1]), join(head.span, body[2].span)
        for misplaced in _only(ast.DeclareTuple, members):
            raise Problem(misplaced.span, "fields cannot be declared several at a time", "declare each by itself")
        self.scopes.close_class(span)
        methods, initializers = _only(Method, members), _only(Initializer, members)
        return Class(
            kind=kind,
            name=name,
            superclass=parents[0],
            interfaces=tuple(parents[1:]),
            fields=_only(Declare, members),
            constructors=tuple(method for method in methods if method.name == name and not method.type),
            methods=tuple(method for method in methods if method.name != name or method.type),
            classes=_only(Class, members),
            constants=_only(ast.EnumConstant, members),
            initializer=tuple(line for block in initializers if not block.static for line in block.statements),
            static_initializer=tuple(line for block in initializers if block.static for line in block.statements),
            modifiers=head.modifiers,
            annotations=head.annotations,
            span=span,
        )


def _check_overloads(methods: tuple[Method, ...]) -> None:
    seen: dict[tuple[str, ...], Method] = {}
    for method in methods:
        earlier = seen.setdefault((method.name, *(parameter.type for parameter in method.parameters)), method)
        if earlier is not method:
            message = f"`{method.name}` is already defined with the same parameters on line {earlier.span.line}"
            raise Problem(Span.point(*method.span[:3]), message, "remove or rename one of the two")
