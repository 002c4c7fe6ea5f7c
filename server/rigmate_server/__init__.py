"""Rigmate's HTTP server and command line."""
