"""Readers turn an agent's prose into a stance on each subject."""

from pytest_compaction.claims import Reader
from pytest_compaction.errors import InputError, suggest


def make_reader(spec: str = "rules") -> Reader:
    if spec.lower() != "rules":
        raise InputError(f"unknown reader {spec!r}. {suggest(spec, ['rules'])}")
    from pytest_compaction.reader.rules import RulesReader

    return RulesReader()
