"""Reads Groovy 2.4: text to a typed tree with spans."""

from jtrans.groovy.parser import parse

__all__ = ["parse"]
