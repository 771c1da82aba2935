"""The builder's state, and the aliases that only collect values."""

from typing import Any, TypeVar

from jtrans.groovy.build.scopes import Scopes
from jtrans.groovy.comments import Comments
from jtrans.span import Span

T = TypeVar("T")


class BaseBuilder:
    def __init__(self, text: str, file: str, comments: Comments) -> None:
        self.text = text
        self.file = file
        self.comments = comments
        self.scopes = Scopes()

    def comments_at(self, span: Span) -> tuple[str, ...]:
        return self.comments.pop(span[1:3], ())

    def nothing(self, *_: object) -> None:
        return None

    def first(self, value: T, _: object) -> T:
        return value

    def second(self, _: object, value: T, *rest: object) -> T:
        return value

    def empty(self) -> list[Any]:
        return []

    def one(self, item: T) -> list[T]:
        return [item]

    def several(self, *items: T) -> list[T]:
        return list(items)

    def append(self, items: list[T], item: T, _: object = None) -> list[T]:
        items.append(item)
        return items

    def append_separated(self, items: list[T], _: object, item: T) -> list[T]:
        items.append(item)
        return items
