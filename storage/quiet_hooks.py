"""A quick check, between two tool calls, of whether anything waits for a window.

This runs after every tool call of an agent, so it loads nothing but sqlite3. A false alarm is harmless, since the full
hook then decides. But the check must never report quiet while something waits.
"""

import os
import sqlite3

UNTOLD = """NOT EXISTS (SELECT 1 FROM announced s
        WHERE s.actor_id = p.actor_id AND s.persona_id = p.id AND s.kind = '{kind}' AND s.ref = {ref})
    AND NOT EXISTS (SELECT 1 FROM window_news n
        WHERE n.window_id = w.id AND n.kind = '{kind}' AND n.ref = {ref} AND n.state = 'told')"""
OWNERS_MENTION = f"""SELECT 1 FROM mentions t CROSS JOIN messages m ON m.room = 'tavern' AND m.seq = t.seq
    WHERE t.actor_id = p.actor_id AND t.persona_id = p.id AND t.wakes AND NOT m.deleted
        AND m.actor_id = (SELECT id FROM actors WHERE role = 'owner')
        AND {UNTOLD.format(kind="message", ref="t.seq")}"""
WINDOWS = "FROM windows w JOIN personas p ON p.id = w.persona_id WHERE w.name = ? AND w.left_at IS NULL"
QUIET = f"""SELECT w.transcript_mark {WINDOWS}
        AND NOT EXISTS (SELECT 1 FROM blocks WHERE window_id = w.id)
        AND w.ended_at IS NULL AND NOT w.idle AND NOT w.owes_brief
        AND w.deferral != 'put off' AND w.seen_at > strftime('%Y-%m-%dT%H:%M:%fZ', 'now', '-10 minutes')
        AND NOT EXISTS (SELECT 1 FROM window_news WHERE window_id = w.id AND state = 'unconfirmed')
        AND NOT EXISTS (SELECT 1 FROM dings d JOIN actors a ON a.id = d.actor_id
            WHERE d.to_id = p.id AND d.answered_at IS NULL AND a.role != 'guest'
                AND {UNTOLD.format(kind="ding", ref="d.id")})
        AND NOT EXISTS (SELECT 1 FROM timed_dings
            WHERE to_persona_id = p.id AND due_at <= strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))
        AND NOT EXISTS ({OWNERS_MENTION} AND t.seq > p.read_seq)
        AND NOT EXISTS ({OWNERS_MENTION} AND t.edit_number > 0 AND t.edit_number > p.read_edit)"""
NOBODY = "nobody"


def if_quiet(home: str, window: str) -> str | None:
    """If nothing waits for the window, return how far its transcript has been searched. Otherwise return None.

    For a window that has no persona, return NOBODY.
    """
    path = os.path.join(home, "tavern.db")
    if not os.path.isfile(path):
        return None
    try:
        connection = sqlite3.connect(path, timeout=1)
        try:
            count = connection.execute(f"SELECT count(*) {WINDOWS}", (window,)).fetchone()[0]
            quiet = connection.execute(QUIET, (window,)).fetchall() if count else []
        finally:
            connection.close()
    except (sqlite3.Error, UnicodeError):  # The full hook upgrades the database, or says what is wrong.
        return None
    return NOBODY if not count else quiet[0][0] if len(quiet) == count else None
