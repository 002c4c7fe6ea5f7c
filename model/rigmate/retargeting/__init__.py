"""Motion from one body to another."""
