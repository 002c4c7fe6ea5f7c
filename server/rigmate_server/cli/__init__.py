"""The `rigmate` command."""
