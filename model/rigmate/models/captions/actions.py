"""The actions that a caption can name, from actions.toml."""

import tomllib
from importlib.resources import files

_TABLES: dict[str, dict[str, str]] = tomllib.loads(
    (files("rigmate.models.captions") / "actions.toml").read_text(encoding="utf-8")
)
PHRASES = {action: phrase for table in _TABLES.values() for action, phrase in table.items()}
# From each action to the plainest of its group.
GROUPS = {
    action: action if name == "alone" else next(iter(table)) for name, table in _TABLES.items() for action in table
}
