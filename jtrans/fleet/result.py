"""An audit, in each of its forms."""

import json
from dataclasses import asdict

from jtrans.fleet import markdown, page, text
from jtrans.fleet.model import VERSION, Inventory


class Audit(Inventory):
    __slots__ = ()

    def to_json(self) -> str:
        """Validates against `schemas/audit.schema.json`."""
        return json.dumps({"version": VERSION, **asdict(self)}, indent=2) + "\n"

    def to_text(self, *, width: int | None = None, colour: bool = False) -> str:
        return text.render(self, width, colour)

    def to_markdown(self) -> str:
        return markdown.render(self)

    def to_html(self) -> str:
        """One page that loads nothing else."""
        return page.render(self)
