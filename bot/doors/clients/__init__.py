"""Coding agents as clients: their hooks, and `connect`."""
