"""Files, git, locks and processes."""
