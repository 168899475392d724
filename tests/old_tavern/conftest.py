import json
import shutil

import pytest

from tests.support.driver import CASES, Driver


@pytest.fixture
def source(tmp_path):
    return shutil.copytree(CASES / "old-tavern", tmp_path / "AgentCommands")


def _snapshot(driver):
    """What was imported, without the times of the import itself."""
    return [
        driver.sql(statement)
        for statement in (
            "SELECT name, balance FROM actors ORDER BY name",
            "SELECT room, seq, at, a.name, kind, text, reply_to FROM messages LEFT JOIN actors a ON a.id = "
            "actor_id ORDER BY 1, 2",
            "SELECT kind, written_at, p.name, text FROM writings LEFT JOIN personas p ON p.id = persona_id ORDER "
            "BY 1, 2",
            "SELECT code, at, text, reply, expects_reply FROM dings ORDER BY 1",
            "SELECT at, kind, amount FROM ledger ORDER BY 1, 2, 3",
            "SELECT text, at, status, note, shared, a.name, p.name FROM todos LEFT JOIN actors a ON a.id = "
            "owner_actor_id LEFT JOIN personas p ON p.id = owner_persona_id ORDER BY 1",
            "SELECT at, text FROM lessons ORDER BY 1, 2",
            "SELECT t.name, closed_at IS NULL, kind, text, at, is_replaced, p.name FROM topic_entries JOIN topics t "
            "ON t.id = topic_id LEFT JOIN personas p ON p.id = persona_id ORDER BY 1, 4",
            "SELECT room, seq, tag, old_discord_user, attachments FROM messages ORDER BY 1, 2",
            "SELECT p.name, room, seq FROM old_inbox LEFT JOIN personas p ON p.id = persona_id ORDER BY 1, 2, 3",
            "SELECT path, text, first_times FROM lessons WHERE is_own ORDER BY 1",
            "SELECT key, value, mode, scope FROM triggers ORDER BY 1",
            "SELECT position, delivered_at IS NULL, closed_at IS NULL FROM chain_letters JOIN chains c ON c.id = "
            "chain_id ORDER BY 1, 2, 3",
        )
    ]


@pytest.fixture
def snapshot():
    return _snapshot


@pytest.fixture
def imported_into():
    """Import into a home of its own, and return the result and a snapshot."""

    async def run(home, source):
        driver = Driver(home)
        async with driver.tavern:
            return await driver("import", source), _snapshot(driver)

    return run


@pytest.fixture
def put(source):
    """Write a file of the old tavern: text, or a record as JSON."""

    def write(path, content):
        file = source / path.replace("LETTERS", "ChatTavern/baton/letters").replace("ROOMS", "ChatTavern/rooms")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return file

    return write


@pytest.fixture
def say(put):
    """Add a message to the old tavern's chat."""

    def write(seq, sender, **fields):
        record = {"ts": f"2026-05-13T00:{seq:02}:00Z", "sender_id": sender, "body": f"message {seq}"} | fields
        put(f"ROOMS/tavern/messages/2026-05-13/{seq:08}.json", record)

    return write
