"""Tags, attachments and Discord users."""

from pathlib import Path

import pytest

from bot.old_tavern.old_records import tag_of

USER = 100000000000000001
CREDIT = {"ts": "2026-05-12T00:00:00Z", "type": "credit", "amount": 7, "account_id": f"discord:{USER}"}
WRITER = "SELECT a.name, a.balance, sender FROM messages JOIN actors a ON a.id = actor_id WHERE old_discord_user"


@pytest.mark.parametrize(
    ("meta", "tag"),
    [
        ({"subtag": "no", "tag": "Free-Time"}, "free-time"),
        ({"tag": "design,priority:high"}, "design"),
        ({'{"tag"': '"share","category":"chat"}'}, "share"),
        ("category:work;tag:閒聊;round:4", "閒聊"),
        ('{"category": "chat", "tag": "share"}', "share"),
        ({"subtag": "no", "tag": None}, None),
        ([1], None),
    ],
)
def test_a_tag_is_found_in_every_form_of_meta(meta, tag):
    assert tag_of(meta) == tag


async def files_of(t, seq):
    return (await t(f"read --since {seq - 1} --limit 1 --as Tim"))["messages"][0]["attachments"]


async def test_a_ref_becomes_an_attachment(empty, source):
    await empty("import", source)
    [file] = await files_of(empty, 6)
    assert (file["name"], Path(file["path"]).read_text()) == ("wick.txt", "A picture of a wick.\n")


async def test_a_ref_outside_the_folder_or_hidden_in_it_is_only_named(empty, source, say, put, tmp_path):
    (tmp_path / "outside.txt").write_text("outside")
    (source / "link.txt").symlink_to(tmp_path / "outside.txt")
    put(".env", "hidden")
    paths = [
        "../outside.txt",
        str(tmp_path / "outside.txt"),
        "AgentCommands\\..\\outside.txt",
        "link.txt",
        ".env",
        "gone.png",
    ]
    say(7, "gemini", refs=paths)
    assert "only the name is kept: 6" in (await empty("import", source))["said"]
    assert [(each["name"], each["path"]) for each in await files_of(empty, 7)] == [(path, None) for path in paths]


async def test_a_file_over_the_limit_comes_once_the_limit_is_raised(empty, source):
    empty.set(attachment_limit_mb=0)
    await empty("import", source)
    assert "TAVERN_ATTACHMENT_LIMIT_MB" in (await files_of(empty, 6))[0]["problem"]
    empty.set(attachment_limit_mb=1)
    assert (await empty("import", source))["also"]["attachments"] == 1


async def test_a_discord_users_messages_and_tokens_sit_on_one_actor(empty, source, put):
    await empty("import", source)
    put("Treasury/ledger/2026-05-12/tip.json", CREDIT)
    assert f"actor link NAME {USER}" in (await empty("import", source))["said"]
    assert empty.sql(WRITER) == [(f"discord-{USER}", 7, "Tim")]


async def test_a_discord_user_who_is_linked_gets_both_at_once(empty, source, put):
    put("Treasury/ledger/2026-05-12/tip.json", CREDIT)
    await empty(f"actor link Tim {USER}")
    for _again in range(2):
        assert "actor link" not in (await empty("import", source))["said"]
        assert empty.sql(WRITER) == [("Tim", 7, None)]


async def test_a_persona_was_last_seen_at_its_last_post(empty, source):
    await empty("import", source)
    assert empty.sql("SELECT seen_at FROM personas WHERE name = 'meadow'") == [("2026-05-12T09:30:00.000Z",)]


async def test_a_later_link_claims_both(empty, source, put):
    put("Treasury/ledger/2026-05-12/tip.json", CREDIT)
    await empty("import", source)
    await empty(f"actor link Tim {USER}")
    await empty("import", source)
    assert empty.sql(WRITER) == [("Tim", 7, None)]
