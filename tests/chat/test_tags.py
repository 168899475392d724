import re

import pytest


async def texts(t, line):
    return [each["text"] for each in (await t(f"{line} --as ridge"))["messages"]]


@pytest.fixture
async def posts(t):
    for text, option in (("a", "--tag 'build log'"), ("b", ""), ("c", "--tag 閒聊"), ("d", "--tag 'Build log'")):
        await t(f"post {text} {option} --as meadow")


def import_room(t, count):
    for seq in range(1, count + 1):
        sql = "INSERT INTO messages (room, seq, at, kind, imported, text) VALUES ('old hall', ?, ?, 'chat', 1, ?)"
        t.sql(sql, seq, f"2025-01-01T00:00:{seq:02}.000Z", f"old {seq}")


async def test_a_tag_is_kept_and_shown(t, posts):
    page = await t("read --as ridge")
    assert [each["tag"] for each in page["messages"]] == ["build log", None, "閒聊", "Build log"]
    assert "meadow [閒聊]" in page["said"]


async def test_reading_one_tag_leaves_the_rest_unread(t, posts):
    assert await texts(t, "read --tag 'build log'") == ["a", "d"]
    assert await texts(t, "read") == ["a", "b", "c", "d"]
    assert "`tavernkeep read --since 0 --tag 閒聊 --as ridge`" in (await t("read --tag 閒聊 --as ridge"))["said"]


async def test_reading_without_a_tag_passes_over_it(t, posts):
    assert await texts(t, "read --without-tag 'build log'") == ["b", "c"]
    assert await texts(t, "read --without-tag 'build log'") == []


async def test_the_next_step_keeps_the_room_and_the_tags(t, posts):
    import_room(t, 2)
    for line, following in (("read --tag 'build log'", ["d"]), ("read --room 'old hall'", ["old 2"])):
        page = await t(f"{line} --limit 1 --as ridge")
        assert page["remaining"] == 1
        assert await texts(t, re.search(r"Next: `tavernkeep (.*)`", page["said"])[1]) == following


async def test_a_bad_tag_is_refused(t):
    await t.refused("empty", "post a --tag '' --as ridge")
    await t.refused("too_long", f"post a --tag {'x' * 65} --as ridge")
    await t.refused("usage", "read --tag a --catch-up --as ridge")


async def test_an_imported_inbox_is_counted_read_and_cleared(t):
    import_room(t, 40)
    t.sql("INSERT INTO old_inbox (actor_id, persona_id, room, seq) SELECT 2, 1, room, seq FROM messages")
    brief = (await t("brief --as ridge"))["brief"]
    assert ("wait for you: 40" in brief, "old 40" in brief) == (True, False)
    assert (await t("read --inbox --as meadow"))["messages"] == []
    assert await texts(t, "read --inbox --limit 1 --peek") == await texts(t, "read --inbox --limit 1") == ["old 40"]
    assert len(await texts(t, "read --inbox --catch-up")) == 30
    assert "--inbox" not in (await t("brief --as ridge"))["brief"]
