"""A persona's wake: the brief, the check-in, its windows, and sleep."""
