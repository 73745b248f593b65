"""Takes secrets and personal names out of text, and leaves the structure around them intact."""

from pytest_compaction.base.redaction.names import Identity
from pytest_compaction.base.redaction.redactor import Redactor

__all__ = ["Identity", "Redactor"]
