"""Byte counts as people write them."""

import re

from ptesim.errors import UsageError

_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30}


def parse_size(value: int | str) -> int:
    """Read `4096`, `0x1000`, `4K`, `4 KiB` or `1.5MB`. K, M and G are powers of 1024."""
    text = str(value).strip().lower().replace("_", "")
    if re.fullmatch(r"0x[0-9a-f]{1,16}", text):
        return int(text, 16)
    match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]+)?)\s*(?:([kmg])i?)?b?", text)
    if not match or ("." in text and not match[2]):
        raise UsageError(f"{value!r} is not a size: write it as 262144, 256K or 1.5M")
    return int(float(match[1]) * _UNITS[match[2] or ""])
