"""Numbers and times as people read them. Times are UTC."""

import math
from datetime import UTC, date, datetime

from assay_report.runs import LAST_US


def number(value: float) -> str:
    """12,345 and 0.01235: at least four digits, and an exponent only where it is far from 1."""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.0f}" if 10_000 <= abs(value) < 1e15 else f"{value:,.4g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size(count: object) -> str:
    if not isinstance(count, int):
        return str(count)
    power = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[power]}"


def duration(seconds: float) -> str:
    """The limits lie just below each unit, since 59.97 s would round to 60.0 s."""
    if not (math.isfinite(seconds) and seconds > 0):
        return f"{seconds:g} s"
    if seconds < 0.0009995:
        return f"{seconds * 1e6:.3g} µs"
    if seconds < 0.9995:
        return f"{seconds * 1e3:.3g} ms"
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    if seconds < 3599.5:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return "{:,} h {} min".format(*divmod(round(seconds / 60), 60))


def day(when: date | None) -> str:
    return f"{when.day} {when:%b %Y}" if when else "no date"


def moment(microseconds: int) -> str:
    if not 0 < microseconds < LAST_US:
        return "no date"
    when = datetime.fromtimestamp(microseconds / 1e6, UTC)
    return f"{day(when)}, {when:%H:%M}"


def field_of_ours(name: str, value: float) -> str:
    """The names of assay's own fields give their units."""
    if name.endswith("_us") and isinstance(value, int):
        return moment(value)
    if name.endswith("bytes") and isinstance(value, int):
        return size(value)
    is_time = name.endswith(("seconds", "_s")) and not name.endswith("_per_s")
    return duration(value) if is_time else number(value)
