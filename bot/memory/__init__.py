"""Each persona's memory folder, and the prompt that is made from it."""
