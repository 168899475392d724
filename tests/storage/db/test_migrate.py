import json
import sqlite3
from contextlib import closing

import pytest

from storage.db import migrate
from tests.support.driver import command


async def test_a_newer_or_damaged_database_is_refused_untouched(t):
    t.sql("PRAGMA user_version = 999")
    await t.tavern.database.close()
    file = t.home / "tavern.db"
    for data, words in [(file.read_bytes(), "newer tavernkeep"), (b"junk" * 2000, "not a database")]:
        file.write_bytes(data)
        assert words in command(t.home, "post", "hi", "--as", "ridge").stderr
        assert words in json.loads(command(t.home, "doctor", "--json").stdout)["problems"][0]
        assert file.read_bytes() == data


def test_a_migration_backs_up_first_and_a_failed_one_changes_nothing(tmp_path):
    path = tmp_path / "tavern.db"
    migrate.migrate(path, migrate.MIGRATIONS[:2])
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("INSERT INTO actors (name, role) VALUES ('Tim', 'owner')")
    (tmp_path / "bad.sql").write_text("SELECT nonsense;")
    with pytest.raises(sqlite3.Error):
        migrate.migrate(path, [*migrate.MIGRATIONS, tmp_path / "bad.sql"])
    assert migrate.format_of(path) == 2
    migrate.migrate(path)
    assert (migrate.format_of(path), migrate.format_of(tmp_path / "backups/before-format-3.db")) == (
        len(migrate.MIGRATIONS),
        2,
    )
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT name FROM actors").fetchall() == [("Tim",)]
