"""Actors and personas: their names, accounts and presence."""
