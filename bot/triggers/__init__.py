"""Auto-messages: keys that inject a stored instruction."""
