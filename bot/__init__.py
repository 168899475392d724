"""tavernkeep: the rules of the tavern and the doors into it."""
