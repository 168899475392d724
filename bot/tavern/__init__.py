"""The house: who is who, chat, tokens and auto-messages."""
