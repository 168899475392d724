"""Chatting with a persona's mind, as it is or as it was."""
