"""Java's date patterns as calls of `date`."""

from __future__ import annotations

import re

from jtrans.shell.quoting import quote

# A longer run of a letter takes the longest entry that it starts with. POSIX `date` knows no milliseconds.
_FIELDS = {
    "y": "%Y", "yy": "%y", "yyy": "%Y", "Y": "%G", "YY": "%g", "YYY": "%G",
    "M": "%-m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "d": "%-d", "dd": "%d", "D": "%-j", "DDD": "%j",
    "E": "%a", "EEEE": "%A", "u": "%u", "w": "%-V", "ww": "%V", "a": "%p",
    "H": "%-H", "HH": "%H", "h": "%-I", "hh": "%I", "m": "%-M", "mm": "%M", "s": "%-S", "ss": "%S",
    "S": "0", "SS": "00", "SSS": "000", "z": "%Z", "Z": "%z",
}  # fmt: skip


def date_format(pattern: str) -> str | None:
    """A SimpleDateFormat pattern for `date`, or None if it has a field that `date` lacks."""
    result = ""
    for found in re.finditer(r"([A-Za-z])\1*|''|'((?:[^']|'')*)'|.", pattern, re.S):
        if not found[1]:
            result += (found[2] or found[0]).replace("''", "'").replace("%", "%%")
        elif known := [name for name in _FIELDS if found[0].startswith(name)]:
            result += _FIELDS[known[-1]]
        else:
            return None
    return result if pattern else "%s000"


def date_command(pattern: str, zone: str) -> str:
    """`zone` is a shell word, or empty."""
    text = date_format(pattern) or ""
    english = "LC_ALL=C " if re.search("%[aAbBp]", text) else ""
    if zone == "UTC":
        return f"{english}date -u {quote('+' + text)}"
    return f"{english}{f'TZ={zone} ' if zone else ''}date {quote('+' + text)}"


def posix_zone(zone: str) -> str:
    """POSIX counts hours west of Greenwich, and Java east."""
    if found := re.fullmatch(r"GMT([-+])(\d\d?):?(\d\d)?", zone):
        sign, hours, minutes = found.groups("00")
        return f"<{sign}{hours:0>2}{minutes}>{'-' if sign == '+' else '+'}{hours}:{minutes}"
    return _OLD_ZONES.get(zone, zone)


_OLD_ZONES = {
    "PST": "America/Los_Angeles", "CST": "America/Chicago", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
    "CTT": "Asia/Shanghai", "AET": "Australia/Sydney", "ECT": "Europe/Paris",
}  # fmt: skip
