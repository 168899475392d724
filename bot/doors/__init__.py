"""The ways in that do not need Discord's library."""
