"""How far a reader's word can be trusted."""

PRECISION = {"rules": 0.0}
"""The measured share of a reader's accusations that are right. 0 stands for not measured."""


def precision(reader: str) -> str:
    measured = PRECISION.get(reader.partition("/")[0])
    return f"{measured:.1%}" if measured else "not measured"
