"""Imports point one way, and the heavy optional ones stay where they belong."""

import ast
from pathlib import Path

import workup

ROOT = Path(workup.__file__).parent
LAYERS = [
    {"__main__"},
    {"cli"},
    {"web", "loading"},
    {"report"},
    {"plots"},
    {"evaluation"},
    {"neural"},
    {"study"},
    {"cascade"},
    {"planners"},
    {"beliefs"},
    {"problem"},
    {"tables"},
    {"storage"},
    {"parallel"},
    {"arrays", "errors", "progress", "__version__"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports():
    """(the importing part of workup, a dotted name that it imports)."""
    for path in ROOT.rglob("*.py"):
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"relative import in {path}"
                yield from ((part, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_down():
    inner = {
        (part, name.split(".")[1])
        for part, name in imports()
        if name.startswith("workup.") and part != "__init__"
    }
    assert ("cascade", "planners") in inner
    assert [(a, b) for a, b in inner if a != b and DEPTH[a] >= DEPTH[b]] == []


def test_only_the_neural_cascade_uses_jax():
    assert {part for part, name in imports() if name.split(".")[0] in ("jax", "optax")} == {
        "neural"
    }


def test_every_public_name_is_there_and_documented():
    reference = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    for name in workup.__all__:
        assert getattr(workup, name).__doc__
        assert f"`{name}" in reference
