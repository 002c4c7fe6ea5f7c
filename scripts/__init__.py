"""Tools for working on Rigmate. Start with `python3 scripts/run.py --help`."""
