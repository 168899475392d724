"""To-dos, which outlive a wake."""
