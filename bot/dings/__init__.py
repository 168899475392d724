"""Dings: notes that stay until their reader answers."""
