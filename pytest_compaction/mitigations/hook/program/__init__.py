"""Hooks from pytest-compaction. Standard library only, Python 3.9 or later. The entry is `hook.py`."""
