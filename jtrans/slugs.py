"""Names of small letters and digits, which any platform, shell and file system takes."""

import re
import unicodedata


def slug(text: str, separator: str = "-", most: int | None = 60) -> str:
    plain = unicodedata.normalize("NFKD", text.replace("++", "pp")).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9]+", separator, plain.lower())[:most].strip(separator)
