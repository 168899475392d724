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


def test_open_questions_and_repeated_dings_of_format_2_are_carried_over(tmp_path):
    migrate.migrate(path := tmp_path / "tavern.db", migrate.MIGRATIONS[:14])
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("""
            INSERT INTO actors (name, role) VALUES ('Tim', 'owner'), ('claude', 'member');
            INSERT INTO messages (seq, at, actor_id, kind, text, reply_to) VALUES
                (1, '2026-01-01', 2, 'chat', '@Tim long gone?', NULL), (2, '2026-03-09', 2, 'chat', '@Tim tea?', NULL),
                (3, '2026-03-09', 2, 'chat', '@Tim cake?', NULL), (4, '2026-03-10', 1, 'chat', 'yes', 3);
            INSERT INTO mentions (actor_id, persona_id, seq, direct, wakes) SELECT 1, 0, seq, 1, 1 FROM messages
                WHERE actor_id = 2;
            INSERT INTO timed_dings (code, actor_id, to_actor_id, text, expects_reply, private, due_at, cron)
                VALUES ('aaaaaa', 1, 1, 'water', 0, 0, '2026-03-11', '0 9 * * *');
            INSERT INTO dings (code, actor_id, to_person_id, at, due_at, text, expects_reply, private) VALUES
                ('b', 1, 1, '2026-03-10', '2026-03-10', 'water', 0, 0), ('c', 1, 1, '2026-03-10', NULL, 'water', 0, 0);
        """)
    migrate.migrate(path)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT seq FROM questions WHERE is_open").fetchall() == [(2,)]
        assert connection.execute("SELECT timer FROM dings ORDER BY code").fetchall() == [("aaaaaa",), (None,)]
