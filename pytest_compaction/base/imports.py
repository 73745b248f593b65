"""Imports a large library quickly."""

import gc
import sys
from importlib import import_module
from types import ModuleType


def import_large(name: str) -> ModuleType:
    """An SDK makes thousands of classes as it loads, which the collector would scan again and again."""
    if name in sys.modules or not gc.isenabled():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        if not gc.get_freeze_count():
            # This moves them to the oldest generation in one step, rather than by two more scans.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
