"""Where a trial's commands run."""

from importlib import import_module
from typing import TYPE_CHECKING

from pytest_compaction.errors import InputError, suggest

if TYPE_CHECKING:
    from pytest_compaction.sandboxes.base import Sandbox

NAMES: tuple[str, ...] = ("local",)
"""Each is a module here with a `create` function."""


def open_sandbox(name: str) -> "Sandbox":
    """A new sandbox with an empty workspace. The caller closes it."""
    if name not in NAMES:
        raise InputError(f"There is no sandbox named {name!r}. {suggest(name, NAMES)}")
    sandbox: Sandbox = import_module(f"{__name__}.{name}").create()
    return sandbox
