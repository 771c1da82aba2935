"""A repository's side of a conversion: its sources, the generated files and their headers, and reports."""
