"""Moving a tavern: import, export, backup."""
