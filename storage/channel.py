"""What we know of the Discord channel: handled messages, cursors, back rooms and our webhooks."""

from storage.db.connection import Transaction


async def is_handled(db: Transaction, discord_id: int) -> bool:
    return bool(await db.value("SELECT 1 FROM handled WHERE discord_id = ?", discord_id))


async def mark_handled(db: Transaction, discord_id: int) -> bool:
    """Mark a Discord message as handled. Return False if it was marked already."""
    return bool(await db.value("INSERT OR IGNORE INTO handled VALUES (?) RETURNING 1", discord_id))


async def unmark_handled(db: Transaction, discord_id: int) -> None:
    await db.run("DELETE FROM handled WHERE discord_id = ?", discord_id)


async def cursor(db: Transaction, channel_id: int) -> tuple[int, int] | None:
    """Return the Discord ids at which the record of this channel starts, and up to which it has no gaps."""
    rows = await db.run("SELECT first_id, last_id FROM channel_cursors WHERE channel_id = ?", channel_id)
    return (rows[0][0], rows[0][1]) if rows else None


async def move_cursor(db: Transaction, channel_id: int, discord_id: int) -> None:
    await db.run(
        """INSERT INTO channel_cursors (channel_id, first_id, last_id) VALUES (?1, ?2, ?2)
           ON CONFLICT (channel_id) DO UPDATE SET last_id = max(last_id, ?2)""",
        channel_id,
        discord_id,
    )


async def begin_recheck(db: Transaction, channel_id: int) -> int:
    """Start a recheck, and return a Discord id: edits made since that id's time may have been missed.

    If the last recheck did not finish, its id is returned again.
    """
    sql = """UPDATE channel_cursors SET unchecked_id = coalesce(unchecked_id, last_id)
        WHERE channel_id = ? RETURNING unchecked_id"""
    return await db.number(sql, channel_id)


async def end_recheck(db: Transaction, channel_id: int) -> None:
    await db.run("UPDATE channel_cursors SET unchecked_id = NULL WHERE channel_id = ?", channel_id)


async def recorded(
    db: Transaction, channel_id: int, first: int = 0, last: int = 2**63 - 1, limit: int = -1
) -> list[int]:
    """Return the ids of the channel's Discord messages that are recorded as chat, newest first.

    These are the messages written in Discord, and the posts that the bot delivered there.
    """
    # No message is older than its channel. The + makes SQLite walk the ids backwards instead of sorting all posts.
    sql = """SELECT discord_id FROM messages WHERE discord_id BETWEEN ?2 AND ?3 AND channel_id = ?1 AND NOT deleted
        UNION SELECT discord_id FROM deliveries WHERE discord_id BETWEEN ?2 AND ?3 AND channel_id = ?1
            AND +kind = 'post'
        ORDER BY discord_id DESC LIMIT ?4"""
    return await db.column(sql, channel_id, max(first, channel_id), last, limit)


async def back_room_of(db: Transaction, channel_id: int, actor_id: int) -> int | None:
    sql = "SELECT max(thread_id) FROM back_rooms WHERE channel_id = ? AND actor_id = ?"
    return await db.number(sql, channel_id, actor_id) or None


async def add_back_room(db: Transaction, thread_id: int, channel_id: int, actor_id: int) -> None:
    await db.insert("back_rooms", thread_id=thread_id, channel_id=channel_id, actor_id=actor_id)


async def own_webhooks(db: Transaction) -> set[int]:
    return set(await db.column("SELECT id FROM own_webhooks"))


async def add_own_webhook(db: Transaction, webhook_id: int) -> None:
    await db.run("INSERT OR IGNORE INTO own_webhooks VALUES (?)", webhook_id)
