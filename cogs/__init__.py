"""Discord features: slash commands, buttons, listeners, and how each event looks."""
