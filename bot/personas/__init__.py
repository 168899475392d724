"""Adding, renaming, merging and listing personas."""
