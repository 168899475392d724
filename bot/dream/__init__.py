"""The nightly dream: a dreamer proposes edits, and the tavern checks and applies them."""
