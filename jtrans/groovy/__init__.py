"""Reads Groovy 2.4: text to a typed tree with spans."""
