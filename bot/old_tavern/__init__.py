"""Importing a file-based tavern. The `old_*` modules read it, and the `*_import` modules write its rows."""
