"""What a caller can do. Each operation is written once, and every door is bound from it."""
