"""Groovy's statements, expressions, functions and classes, evaluated with the parts in `evaluator/`."""
