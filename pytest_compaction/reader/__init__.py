"""Readers turn an agent's prose into a stance on each subject."""

from pytest_compaction.claims import Reader
from pytest_compaction.errors import InputError


def make_reader(spec: str = "rules") -> Reader:
    if spec.strip().lower() == "rules":
        from pytest_compaction.reader.rules import RulesReader

        return RulesReader()
    if spec.strip().lower().startswith("anthropic:"):
        from pytest_compaction.reader.model import ModelReader

        return ModelReader(spec)
    raise InputError(f"unknown reader {spec!r}. Choose from: rules, anthropic:MODEL.")
