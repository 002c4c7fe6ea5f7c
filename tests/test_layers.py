"""The contracts in .importlinter: no import cycle, and each layer imports only those below it."""

from pathlib import Path

from importlinter.cli import EXIT_STATUS_SUCCESS, lint_imports


def test_imports_keep_to_the_layers(monkeypatch):
    monkeypatch.chdir(root := Path(__file__).resolve().parents[1])
    monkeypatch.syspath_prepend(root)
    assert lint_imports(no_cache=True) == EXIT_STATUS_SUCCESS
