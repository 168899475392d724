"""All that a message does: it is recorded, fires keys, may check in or be remembered, and ends a wait."""
