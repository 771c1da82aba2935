"""How Java writes numbers and the names of exceptions, and how it hashes."""

from __future__ import annotations

import math
from decimal import Decimal

_PACKAGES = {
    "AbortException": "hudson", "IOException": "java.io", "FileNotFoundException": "java.io",
    "FlowInterruptedException": "org.jenkinsci.plugins.workflow.steps", "MissingPropertyException": "groovy.lang",
    "MissingMethodException": "groovy.lang", "NoSuchElementException": "java.util",
}  # fmt: skip


def full_name(name: str) -> str:
    return f"{_PACKAGES.get(name, 'java.lang')}.{name}"


def number_text(number: int | float | Decimal) -> str:
    if not isinstance(number, float):
        return str(number)
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if number == 0 or 1e-3 <= abs(number) < 1e7:
        return repr(number)
    digits, _, exponent = f"{Decimal(repr(number)).normalize():E}".partition("E")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def hash_code(text: str) -> int:
    code = 0
    for character in text:
        code = (31 * code + ord(character)) & 0xFFFFFFFF
    return code - (1 << 32) if code >> 31 else code


def bucket(key: object, entries: int, buckets: int = 16) -> int:
    """Where a `HashMap` that began with this many buckets keeps a text or a whole number."""
    code = (key if isinstance(key, int) else hash_code(str(key))) & 0xFFFFFFFF
    while entries > buckets * 0.75:
        buckets *= 2
    return (code ^ code >> 16) % buckets
