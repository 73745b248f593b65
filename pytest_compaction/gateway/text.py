"""JSON can carry half of a surrogate pair. UTF-8 cannot, so neither can an API, a record or a file."""

from typing import Any, TypeVar

T = TypeVar("T")


def well_formed(value: T) -> T:
    """A copy of JSON data in which each lone surrogate is the replacement character."""
    mended: Any = value
    if isinstance(value, str) and not value.isascii():
        mended = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    elif isinstance(value, list):
        mended = [well_formed(item) for item in value]
    elif isinstance(value, dict):
        mended = {well_formed(key): well_formed(item) for key, item in value.items()}
    result: T = mended
    return result
