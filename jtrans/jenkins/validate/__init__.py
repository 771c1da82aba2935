"""The rules by which Jenkins refuses a Declarative `pipeline` block before it runs anything."""

from jtrans.jenkins.validate.pipeline import validate

__all__ = ["validate"]
