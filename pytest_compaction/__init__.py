"""Reproduce what coding agents get wrong after compaction, and check their claims against the disk."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pytest_compaction.api import Compaction, Result, assert_claims
    from pytest_compaction.base.errors import InputError

__version__ = "0.1.0"
__all__ = ["Compaction", "InputError", "Result", "assert_claims"]


def __getattr__(name: str) -> Any:
    """Import on first use: this package loads in every pytest run."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pytest_compaction import api

    return getattr(api, name)
