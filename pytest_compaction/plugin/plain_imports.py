"""Keeps pytest's assertion rewriter away from our modules. PYTEST_DONT_REWRITE

pytest rewrites every module of an installed plugin, and looks at the name of every other. Where it cannot
cache the result, as on a first run in CI, that costs about a second.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder


class _Plainly:
    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        ours = name.startswith(("pytest_compaction.", "anthropic."))
        return PathFinder.find_spec(name, path) if ours else None


_FINDER = _Plainly()


def import_plainly() -> None:
    """pytest puts its own finder first each time that it starts, so this does too."""
    sys.meta_path[:] = [_FINDER, *(finder for finder in sys.meta_path if finder is not _FINDER)]
