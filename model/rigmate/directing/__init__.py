"""Solvers that remove what a take still misses of its numbers, targets and ground."""
