"""Makes the reader that a spec names."""

from pytest_compaction.base.errors import InputError
from pytest_compaction.record.claims import Reader


def make_reader(spec: str = "rules") -> Reader:
    if spec.strip().lower() == "rules":
        from pytest_compaction.reader.rules import RulesReader

        return RulesReader()
    if spec.strip().lower().startswith("anthropic:"):
        from pytest_compaction.reader.model import ModelReader

        return ModelReader(spec)
    raise InputError(f"unknown reader {spec!r}. Choose from: rules, anthropic:MODEL.")
