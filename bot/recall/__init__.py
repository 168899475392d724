"""Searching memory, letters and chat."""
