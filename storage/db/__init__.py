"""The database itself: connections, migrations, and the tables that belong to no feature."""
