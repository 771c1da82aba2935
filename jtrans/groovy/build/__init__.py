"""Builds the tree. Each method is an alias in the grammar, and gets the values of its symbols."""
