"""The add-on cannot import the library, so each has a copy of the rules for parented parts."""

import ast
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def read_rules(path):
    """Without what may differ: the docstring, the imports and the up axis."""
    _, *statements = ast.parse((ROOT / path).read_text(encoding="utf-8")).body
    sources = [ast.unparse(each) for each in statements if not isinstance(each, ast.Import | ast.ImportFrom)]
    return [source for source in sources if not source.startswith("UP_AXIS =")]


def test_the_two_copies_are_alike():
    assert read_rules("addon/parts/assemblies.py") == read_rules("model/rigmate/formats/gltf/assemblies.py")
