"""Reading prose: finding its statements, scoring and comparing them, and making their dates absolute."""
