"""Imports every module that defines methods. An earlier overload is tried first."""

# isort: off
from jtrans.jenkins.stdlib import texts, patterns, run_time_texts, numbers, lists, maps, documents, iteration
from jtrans.jenkins.stdlib import dates, errors, jdk, objects

__all__ = [
    "dates", "documents", "errors", "iteration", "jdk", "lists", "maps", "numbers", "objects", "patterns",
    "run_time_texts", "texts",
]  # fmt: skip
