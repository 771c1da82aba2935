"""YAML that a pipeline holds, read as plain data."""

from __future__ import annotations

import io
import sys
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.representer import SafeRepresenter

_MAX_NODES = 50_000


class YamlError(ValueError):
    """Text that is not YAML, or whose aliases expand beyond reason."""


def documents(text: str) -> list[Any]:
    """Maps, lists and scalars, with aliases expanded. SnakeYAML, which Jenkins uses, reads YAML 1.1."""
    reader = YAML(typ="safe", pure=True)
    reader.version = (1, 1)
    reader.allow_duplicate_keys = True
    budget = _MAX_NODES

    def plain(node: Any) -> Any:
        nonlocal budget
        budget -= 1
        if budget < 0:
            raise YamlError(f"it expands to more than {_MAX_NODES} values")
        if isinstance(node, dict):
            return {str(key): plain(value) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [plain(item) for item in node]
        if isinstance(node, set):
            return sorted(map(str, node))
        return node if node is None or isinstance(node, str | int | float) else str(node)

    try:
        return [plain(document) for document in reader.load_all(text)]
    except RecursionError:
        raise YamlError("it is nested too deeply") from None
    except (YAMLError, ValueError, TypeError) as error:
        raise YamlError(str(getattr(error, "problem", None) or error).strip().partition("\n")[0]) from None


def block_style(data: Any) -> str:
    """As SnakeYAML writes it: keys in their order, no folded lines, and text of several lines as a literal block."""

    class Representer(SafeRepresenter):
        def represent_scalar(self, tag: Any, value: Any, style: Any = None, anchor: Any = None) -> Any:
            return super().represent_scalar(tag, value, "|" if "\n" in value else style, anchor)

    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.Representer, writer.version, writer.width = Representer, (1, 1), sys.maxsize
    writer.default_flow_style = writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(data, text)
    return text.getvalue().removeprefix("%YAML 1.1\n---").lstrip("\n ")
