"""What the quick hooks need: whether anything waits for a window, the lessons' cues, and the parts of its brief.

The check runs after every tool call of an agent, so it loads nothing but sqlite3. A false alarm is harmless, since the
full hook then decides. But the check must never report quiet while something waits.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

UNTOLD = """NOT EXISTS (SELECT 1 FROM announced s
        WHERE s.actor_id = p.actor_id AND s.persona_id = p.id AND s.kind = '{kind}' AND s.ref = {ref})
    AND NOT EXISTS (SELECT 1 FROM window_news n
        WHERE n.window_id = w.id AND n.kind = '{kind}' AND n.ref = {ref} AND n.state = 'told')"""
NOW = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')"
# The messages that named a persona, that it has seen, and that have ended in its present wake without its being told.
ENDED = """SELECT e.id FROM messages e WHERE e.until <= {now} AND NOT e.deleted
    AND e.until > (SELECT max(started_at) FROM wakes WHERE persona_id = {persona} AND ended_at IS NULL)
    AND EXISTS (SELECT 1 FROM mentions WHERE actor_id = {actor} AND persona_id = {persona} AND seq = e.seq)
    AND (e.seq <= {read} OR EXISTS (SELECT 1 FROM announced
        WHERE actor_id = {actor} AND persona_id = {persona} AND kind = 'message' AND ref = e.seq))
    AND NOT EXISTS (SELECT 1 FROM announced
        WHERE actor_id = {actor} AND persona_id = {persona} AND kind = 'order_end' AND ref = e.seq)"""
OWNERS_MENTION = f"""SELECT 1 FROM mentions t CROSS JOIN messages m ON m.room = 'tavern' AND m.seq = t.seq
    WHERE t.actor_id = p.actor_id AND t.persona_id = p.id AND t.wakes AND NOT m.deleted AND coalesce(m.until > {NOW}, 1)
        AND m.actor_id = (SELECT id FROM actors WHERE role = 'owner')
        AND {UNTOLD.format(kind="message", ref="t.seq")}"""
WINDOWS = "FROM windows w JOIN personas p ON p.id = w.persona_id WHERE w.name = ? AND w.left_at IS NULL"
QUIET = f"""SELECT w.transcript_mark {WINDOWS}
        AND NOT EXISTS (SELECT 1 FROM brief_parts
            WHERE persona_id = p.id AND reader = w.name AND by_hook AND sent_by IS NULL)
        AND NOT EXISTS (SELECT 1 FROM blocks WHERE window_id = w.id)
        AND NOT EXISTS (SELECT 1 FROM holds WHERE window_id = w.id AND call != '' AND outcome = 'open')
        AND w.ended_at IS NULL AND NOT w.idle AND NOT w.owes_brief
        AND w.deferral != 'put off' AND w.seen_at > strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-10 minutes')
        AND NOT EXISTS (SELECT 1 FROM window_news WHERE window_id = w.id AND state = 'unconfirmed')
        AND NOT EXISTS (SELECT 1 FROM dings d JOIN actors a ON a.id = d.actor_id
            WHERE d.to_id = p.id AND d.answered_at IS NULL AND a.role != 'guest'
                AND {UNTOLD.format(kind="ding", ref="d.id")})
        AND NOT EXISTS (SELECT 1 FROM timed_dings
            WHERE to_persona_id = p.id AND due_at <= {NOW})
        AND NOT EXISTS ({ENDED.format(actor="p.actor_id", persona="p.id", read="p.read_seq", now=NOW)})
        AND NOT EXISTS ({OWNERS_MENTION} AND t.seq > p.read_seq)
        AND NOT EXISTS ({OWNERS_MENTION} AND t.edit_number > 0 AND t.edit_number > p.read_edit)"""
PART = """by_hook AND reader = ?1
    AND persona_id IN (SELECT persona_id FROM windows WHERE name = ?1 AND left_at IS NULL AND ended_at IS NULL)"""
NOBODY = "nobody"


def if_quiet(home: str, window: str) -> str | None:
    """If nothing waits for the window, return how far its transcript has been searched. Otherwise return None.

    For a window that has no persona, return NOBODY.
    """
    if not os.path.isfile(os.path.join(home, "tavern.db")):
        return None
    try:
        with _connected(home) as connection:
            count = connection.execute(f"SELECT count(*) {WINDOWS}", (window,)).fetchone()[0]
            quiet = connection.execute(QUIET, (window,)).fetchall() if count else []
    except (sqlite3.Error, UnicodeError):  # The full hook upgrades the database, or says what is wrong.
        return None
    return NOBODY if not count else quiet[0][0] if len(quiet) == count else None


def cues(home: str, kinds: set[str]) -> list[tuple[str, str]] | None:
    """Return the kind and the pattern of everybody's cues of these kinds, or None if they cannot be read."""
    if not os.path.isfile(os.path.join(home, "tavern.db")):
        return None
    sql = (
        "SELECT kind, pattern FROM lesson_cues JOIN lessons l ON l.id = lesson_id WHERE kind = ? AND retired_at IS NULL"
    )
    try:
        with _connected(home) as connection:
            return [row for kind in kinds for row in connection.execute(sql, (kind,))]
    except sqlite3.Error:
        return None


def _connected(home: str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(os.path.join(home, "tavern.db"), timeout=1))


def _part_value(home: str, column: str, condition: str, *values: object) -> int | None:
    try:
        with _connected(home) as connection:
            row = connection.execute(
                f"SELECT {column} FROM brief_parts WHERE {PART} AND {condition}", values
            ).fetchone()
    except (sqlite3.Error, UnicodeError):  # The parts stay due, and the full hook says what is wrong.
        return None
    return row[0] if row else None


def has_sent_first_part(home: str, window: str, process: int) -> bool:
    return bool(_part_value(home, "1", "number = 1 AND sent_by = ?2", window, process))


def part_is_due(home: str, window: str, number: int) -> bool:
    return bool(_part_value(home, "1", "number = ?2 AND sent_by IS NULL", window, number))


def sender_of_part(home: str, window: str, number: int) -> int | None:
    return _part_value(home, "sent_by", "number = ?2", window, number)


@contextmanager
def sending_part(home: str, window: str, number: int, process: int) -> Iterator[str]:
    """Yield a part that is due, or nothing. It counts as sent only if the block ends well."""
    sql = f"UPDATE brief_parts SET sent_by = ?3 WHERE {PART} AND number = ?2 AND sent_by IS NULL RETURNING text, ending"
    with _connected(home) as connection:
        connection.execute("PRAGMA synchronous = NORMAL")  # A power cut ends the window too.
        with connection:
            try:
                rows = connection.execute(sql, (window, number, process)).fetchall()
            except sqlite3.Error:
                rows = []
            yield "\n\n".join(filter(None, rows[0])) if rows else ""
