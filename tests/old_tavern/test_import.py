import json
import re
import shutil
import subprocess
import time

import pytest

from tests.support import old_tree
from tests.support.driver import CASES, COMMAND, case, environment

EXPECTED = case("old-tavern.json")


UNTIDY = {
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "mark and blank lines": lambda text: ("\n\n" + re.sub(r"(?m)^(\w+: .*)$", r"\1\n", text) + "\n\n").encode(
        "utf-8-sig"
    ),
    "other case": lambda text: re.sub(
        r'(?m)^[a-z_]+(?=: )|(?<=")(?:ts|body|sender_id|amount|value|agent|agent_banks)(?=":)',
        lambda key: key[0].upper(),
        text,
    ).encode(),
    "other dates": lambda text: re.sub(r"(\d{4})-(\d\d)-(\d\d)T(\d\d:\d\d:\d\d)Z", r"\1/\2/\3 \4 +0000", text).encode(),
}


@pytest.mark.parametrize("style", UNTIDY)
async def test_untidy_files_give_the_same_result(tmp_path, source, imported_into, style):
    _result, clean = await imported_into(tmp_path / "a", source)
    for file in [path for path in source.rglob("*") if path.is_file() and path.parent.name != "media"]:
        file.write_bytes(UNTIDY[style](file.read_text(encoding="utf-8-sig")))
    assert (await imported_into(tmp_path / "b", source))[1] == clean


async def test_broken_files_are_named_and_stop_nothing(empty, source, tmp_path):
    (tmp_path / "outside.md").write_text("OUTSIDE")
    letters, day = "ChatTavern/baton/letters/meadow", "ChatTavern/rooms/tavern/messages/2026-05-12"
    broken = {
        f"{letters}/big5.md": ("給明天的我".encode("big5"), "Big5"),
        f"{letters}/huge.md": (b"x" * 6_000_000, "larger"),
        f"{day}/00000007.json": (b"[" * 200_000, "nested"),
        f"{day}/00000008.json": (b"[]", "object"),
        "Treasury/ledger/2026-05-12/x.json": (
            b'{"ts": "2026-05-12T00:00Z", "type": "credit", "amount": 1.5, "account_id": "gemini"}',
            "amount",
        ),
    }
    for path, (data, _word) in broken.items():
        (source / path).write_bytes(data)
    (source / letters / "link.md").symlink_to(tmp_path / "outside.md")
    result = await empty("import", source)
    reasons = {each["path"]: each["reason"] for each in result["skipped"]}
    assert all(word in reasons[path] for path, (_data, word) in broken.items())
    assert "link" in reasons[f"{letters}/link.md"]
    assert result["imported"] == EXPECTED["imported"]


async def test_letters_imported_first_are_not_doubled_by_the_whole(empty, source, tmp_path):
    part = shutil.copytree(source / "ChatTavern/baton/letters/meadow", tmp_path / "meadow")
    assert (await empty("import", part))["imported"]["letters"] == 1
    assert (await empty("import", source))["imported"]["letters"] == 4
    assert (await empty("balance meadow"))["name"] == "gemini"


def add_a_reply(source):
    record = {"ts": "2026-05-13T00:00:00Z", "sender_id": "gemini-gemini", "body": "later", "reply_to": 6}
    (source / "ChatTavern/rooms/tavern/messages/2026-05-12/000000_123_abc.json").write_text(json.dumps(record))


async def test_messages_are_renumbered_round_the_taverns_own_and_replies_follow(empty, source):
    await empty("post 'already here' --as Tim")
    assert "#1 to #6 are now #2 to #7" in (await empty("import", source))["said"]
    await empty("post 'in between' --as Tim")
    add_a_reply(source)
    await empty("import", source)
    assert empty.sql("SELECT seq, reply_to FROM messages WHERE text = 'later'") == [(9, 7)]


async def test_a_new_account_that_looks_like_a_known_one_gets_a_merge_suggested(empty, source):
    await empty("import", source)
    add_a_reply(source)
    assert "actor merge gemini-gemini gemini" in (await empty("import", source))["said"]


async def test_a_later_entry_that_overdraws_an_account_is_pointed_out(empty, source):
    await empty("import", source)
    debit = {"ts": "2026-05-01T00:00:00Z", "type": "debit", "amount": 25, "account_id": "gemini"}
    (source / "Treasury/ledger/2026-05-11/x.json").write_text(json.dumps(debit))
    assert "leaves gemini at -5" in (await empty("import", source))["said"]


async def test_accounts_of_a_partial_import_are_joined_by_the_whole(empty, source):
    await empty("import", source / "Treasury")
    await empty("import", source)
    assert dict(empty.sql("SELECT lower(name), balance FROM actors WHERE balance")) == EXPECTED["balances"]
    assert {each["name"]: each["actor"].lower() for each in (await empty("who"))["personas"]} == EXPECTED["personas"]


async def test_a_namesake_under_another_actor_gets_no_letters(t, source):
    await t("persona add basecamp --actor gemini")
    for _again in range(2):
        assert "basecamp is called basecamp-2" in (await t("import", source))["said"]
    assert [len((await t(f"letter list --as {name}"))["letters"]) for name in ("basecamp", "basecamp-2")] == [0, 3]


async def test_a_date_in_the_future_hides_no_letter(empty, source):
    (source / "ChatTavern/baton/letters/basecamp/20260501T000000Z.md").write_text(
        "---\nwritten_at: 2962-05-01T00:00Z\n---\nx"
    )
    assert "20260501T000000Z.md" in str((await empty("import", source))["guessed"])
    assert (await empty("letter read --as basecamp"))["text"] == EXPECTED["latest_letter"]["basecamp"]


async def test_a_killed_import_run_again_equals_one_that_was_not(empty, tmp_path, snapshot, imported_into):
    balances = old_tree.generate(tmp_path / "old", 3500, 2500, 30)
    process = subprocess.Popen([*COMMAND, "import", "old"], env=environment(empty.home), stderr=subprocess.DEVNULL)
    while process.poll() is None and not empty.sql("SELECT 1 FROM messages"):
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert (await empty("import old"))["imported"]["ledger"] > 0
    assert snapshot(empty) == (await imported_into(tmp_path / "whole", tmp_path / "old"))[1]
    assert dict(snapshot(empty)[0]) == balances | {"Tim": 0}
    assert (await empty("doctor"))["ok"]


async def test_a_later_import_of_the_whole_adds_the_forks(empty):
    tree = next((CASES / "old-tavern").rglob("ChatTavern"))
    await empty("import", tree / "baton")
    await empty("import", tree.parent)
    forks = {each["name"]: each["fork_of"] for each in (await empty("persona list"))["personas"]}
    assert forks["ridge-001"] == "basecamp"
