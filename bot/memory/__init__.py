"""Each persona's memory folder, the prompt made from it, and recall."""
