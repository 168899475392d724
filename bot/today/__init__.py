"""The owner's day on one screen."""
