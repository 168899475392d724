"""Everything that is kept: the database, the letter files and the git histories."""
