"""Reads single values as Python, NumPy and pandas spell them, without importing the last two."""

from datetime import UTC, date, datetime
from typing import Any


def is_missing(value: Any) -> bool:
    """Whether it is None, NaN, NaT or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def plain(value: Any) -> Any:
    """Returns Python's own form of a NumPy scalar, and anything else as it is."""
    if getattr(value, "ndim", None) != 0 or not hasattr(value, "dtype"):
        return value
    # At a finer unit, a date would come out as an int.
    return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).item()


def spelled(value: object) -> str:
    """Names a label or an id. 503.0 is 503, since one NaN turns a column of ints into floats."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def name_of(value: object) -> str:
    """Names an id or a user, the same way in a document and in the calls that look for it."""
    return value if isinstance(value, str) else "" if is_missing(value) else spelled(plain(value))


def category(value: object) -> str:
    """Names a category as the command line does, which spells booleans as JSON has them."""
    return str(value).lower() if isinstance(value, bool) else spelled(value)


def seconds(value: date) -> float:
    """Returns the seconds since 1970. A time without a zone is in UTC."""
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def well_formed(text: str) -> str:
    """Replaces lone surrogates with U+FFFD, as the other clients do."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
