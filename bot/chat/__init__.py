"""The record of messages: storing them, whom they mention, and reading them."""
