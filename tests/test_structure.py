"""Rules for the source that no linter holds. import-linter holds the layers."""

import ast
from collections import defaultdict
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RULES = "pytest_compaction.reader.rules."
"""Classes in here need no docstring, and may share a name with each other."""


@pytest.fixture(scope="module")
def source():
    """The syntax tree of each module, by its name. A package's name ends in `.__init__`."""
    folders = {"pytest_compaction": "pytest_compaction", "fakes": "pytest_compaction.fakes"}
    return {
        ".".join((package, *path.relative_to(ROOT / folder).with_suffix("").parts)): ast.parse(
            path.read_bytes()
        )
        for folder, package in folders.items()
        for path in sorted((ROOT / folder).rglob("*.py"))
    }


def classes(source):
    for module, tree in source.items():
        yield from ((module, node) for node in ast.walk(tree) if isinstance(node, ast.ClassDef))


def borrowed(module, tree):
    """The names that a module takes from our others, as in `from a import B` or `a.B`."""
    imported = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            if origin.partition(".")[0] == "pytest_compaction":
                yield from (alias.name for alias in node.names)
                imported |= {alias.asname or alias.name for alias in node.names}
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in imported:
            yield node.attr


def test_no_two_classes_share_a_name(source):
    homes = defaultdict(list)
    for module, node in classes(source):
        homes[node.name].append(module)
    assert "Record" in homes
    shared = [
        f"{name}: {', '.join(modules)}"
        for name, modules in homes.items()
        if len(modules) > 1 and not all(module.startswith(RULES) for module in modules)
    ]
    assert not shared, "\n".join(shared)


def test_a_class_that_another_module_uses_says_what_it_is(source):
    used = {name for module, tree in source.items() for name in borrowed(module, tree)}
    assert "Record" in used
    bare = [
        f"{module}.{node.name}"
        for module, node in classes(source)
        if node.name in used and not module.startswith(RULES) and not ast.get_docstring(node)
    ]
    assert not bare, "\n".join(bare)
