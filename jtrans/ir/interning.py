"""Makes equal nodes one object, so that comparing and hashing them takes no time, however large they are."""

from __future__ import annotations

from collections.abc import Callable
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar
from weakref import ref

_SMALLEST_TABLE = 20_000
_set = object.__setattr__


class Holder:
    """A node that can hold expressions. It never changes, so `jtrans.ir.walk` keeps here what it finds inside."""

    __slots__ = ("_found", "_kinds")


class Interned(Holder):
    """For a frozen dataclass without `__init__` and `__eq__`, whose `__new__` calls `intern`."""

    __slots__ = ("__weakref__",)
    if TYPE_CHECKING:
        __match_args__: ClassVar[tuple[str, ...]]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), tuple(getattr(self, name) for name in self.__match_args__)


T = TypeVar("T", bound=Interned)
_table: dict[tuple[Any, ...], Callable[[], Any]] = {}
_nothing: Callable[[], Any] = type(None)
_lock = Lock()
_sweep_at = _SMALLEST_TABLE


def intern(kind: type[T], *fields: object) -> T:
    """`WeakValueDictionary` does the same, in three times the time."""
    key = kind, fields
    node: T | None = _table.get(key, _nothing)()
    if node is not None:
        return node
    with _lock:
        if (node := _table.get(key, _nothing)()) is None:
            node = object.__new__(kind)
            for name, value in zip(kind.__match_args__, fields, strict=True):
                _set(node, name, value)
            _set(node, "_found", None)
            _set(node, "_kinds", None)
            _table[key] = ref(node)
            if len(_table) > _sweep_at:
                _sweep()
    return node


def _sweep() -> None:
    """Newest first, since dropping a key frees the older nodes that it holds."""
    global _sweep_at
    keys = list(_table)
    while keys:
        if _table[keys[-1]]() is None:
            del _table[keys[-1]]
        keys.pop()
    _sweep_at = max(_SMALLEST_TABLE, 2 * len(_table))
