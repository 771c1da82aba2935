"""How large and how deep a source file may be."""

MAX_CHARACTERS = 1_000_000
MAX_TOKENS = 250_000
MAX_NUMBER_LENGTH = 1_000
MAX_ARGUMENTS = 255
"""The JVM's own limit."""
MAX_BRACKET_DEPTH = 100
MAX_TREE_DEPTH = 500
"""In tuples: an operator in a chain costs 1, an `else if` 2, and a nested block 5."""
