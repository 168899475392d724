"""A home and a backup of each released format open whole. record_release.py says what is in them."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from tests.support.bot_process import BotProcess
from tests.support.driver import Driver, command, git
from tests.support.loopback import CHANNEL, Discord, until

RELEASED = Path(__file__).parent / "released"
# Words that each kind of event shows in the channel. `held` is a reaction instead.
SHOWN = {
    "post": ["ridge checking in", "@meadow ship it, 燈籠 and all"],
    "notice": ["The tavern is paused", "The tavern is open again"],
    "injection": ["Run the tests.", "Run the tests."],
    "welcome": ["wanderer"],
    "ding": ["Is the lantern lit?", "Has the oil come?"],
    "ding_answer": ["It has."],
    "envelope": ["ridge-001", "ridge-001"],
    "relayed": ["ridge-001"],
    "dialogue_closed": ["ridge-001"],
    "dream_report": ["Tim prefers tables in reports."],
}
SHOWN_IN_2 = SHOWN | {"post": [*SHOWN["post"], "The plan of the porch."], "todo": ["Sweep the porch."]}


@pytest.fixture(scope="module", params=[1, 2])
def version(request):
    return request.param


@pytest.fixture(scope="module", params=["home", "backup"])
def original(request, version, tmp_path_factory):
    home = tmp_path_factory.mktemp("released") / "home"
    if request.param == "home":
        shutil.unpack_archive(RELEASED / f"home-{version}.zip", home)
    else:
        done = command(home, "restore", RELEASED / f"backup-{version}.zip")
        assert done.returncode == 0, done.stderr
    return home


@pytest.fixture
async def t(original, tmp_path):
    """A copy that nothing has opened yet, three hours after it was made."""
    driver = Driver(shutil.copytree(original, tmp_path / "home"), channel_id=CHANNEL)
    async with driver.tavern:
        yield driver


@pytest.fixture
def since_2(version):
    if version < 2:
        pytest.skip("Format 1 cannot hold this.")


async def test_actors_and_personas_read_back(t):
    everybody = await t("who")
    assert [(each["name"], each["role"], each["courier"]) for each in everybody["actors"]] == [
        ("Tim", "owner", True),
        ("claude", "member", False),
        ("gemini", "member", True),
        ("wanderer", "guest", False),
    ]
    assert [(each["name"], each["actor"], each["fork_of"], each["wake"]) for each in everybody["personas"]][:3] == [
        ("ridge", "claude", None, 1),
        ("ridge-001", "claude", "ridge", 0),
        ("meadow", "gemini", None, 1),
    ]


async def test_chat_reads_back_with_what_it_fired(t, version):
    messages = (await t("read --since 0 --as meadow"))["messages"]
    assert [each["seq"] for each in messages] == list(range(1, {1: 9, 2: 10}[version]))
    assert (messages[1]["persona"], messages[1]["text"]) == ("ridge", "@meadow ship it, 燈籠 and all")
    assert messages[1]["fired"][0]["value"] == "Run the tests."


async def test_a_spent_key_stays_spent_under_its_alias(t):
    assert (await t("post deploy --as ridge"))["already_fired"] == ["ship"]


async def test_the_ledger_reads_back_under_an_alias(t):
    ledger = await t("ledger opus")
    assert ([each["amount"] for each in ledger["entries"]], ledger["balance"]) == ([100, 5, -1, -7], 97)


async def test_the_next_wake_has_the_letter_the_baton_and_the_digest(t):
    woken = await t("wake --as ridge")
    assert woken["wake"] == 2
    for text in ("Read the inbox first.", "Open: the oil.", "One wake, mostly lanterns."):
        assert text in woken["brief"]


async def test_dings_read_back_with_their_answers(t):
    [waiting] = (await t("ding list --as meadow"))["dings"]
    [answered] = (await t("ding list --sent --as meadow"))["dings"]
    assert (waiting["text"], waiting["replied"]) == ("Is the lantern lit?", False)
    assert (answered["text"], answered["reply"]) == ("Has the oil come?", "It has.")


async def test_a_closed_dialogue_reads_back(t):
    [letter] = (await t("dialogue show 1 --as ridge-001"))["letters"]
    assert (letter["text"], letter["note"]) == ("Are we the same?", "By hand.")


async def test_a_waiting_letter_can_be_carried(t):
    await t("dialogue relay 2")
    assert "Which trap have you hit?" in (await t("dialogue show 2 --as ridge-001"))["said"]


async def test_memory_reads_back_with_its_history(t, version):
    assert "The lantern hangs by the door." in (await t("memory show MEMORY.md --as ridge"))["text"]
    assert len((await t("memory log --as ridge"))["commits"]) == {1: 4, 2: 5}[version]


async def test_plain_git_commits_after_the_folder_is_used(t):
    await t("note 'Back again.' --as ridge")
    (t.memory() / "memory/oil.md").write_text("Oil comes on Mondays.\n")
    git(t.memory(), "add", ".")
    assert git(t.memory(), "commit", "-m", "Add the oil", check=False).returncode == 0


async def test_a_conversation_keeps_its_prompt(t):
    [(stored,)] = t.sql("SELECT compiled FROM conversations")
    turn = await t("turn begin --as ridge")
    assert (turn["prompt"], turn["cached"]) == (stored, True)


@pytest.mark.parametrize(
    ("query", "text"), [("燈籠", "ship it"), ("wick", "Trim the wick."), ("inbox", "Read the inbox first.")]
)
async def test_recall_finds_chat_lessons_and_letters(t, query, text):
    assert text in (await t("recall --as ridge", query))["said"]


async def test_the_unfinished_write_is_finished_once(t):
    assert t.sql("SELECT count(*) FROM memory_writes") == [(1,)]
    await t("note 'Back again.' --as ridge-001")
    assert (t.memory("ridge-001") / "memory/2026-03-10.md").read_text().count("under the mat") == 1
    assert t.sql("SELECT count(*) FROM memory_writes") == [(0,)]


async def test_doctor_finds_only_the_unfinished_write_and_that_the_bot_is_down(t):
    unfinished, down = (await t("doctor"))["problems"]
    assert "memory of ridge-001" in unfinished
    assert "The bot is down" in down


async def test_after_a_repair_doctor_finds_only_that_the_bot_is_down(t):
    [problem] = (await t("doctor --repair"))["problems"]
    assert "The bot is down" in problem


async def test_the_dream_in_force_can_be_rolled_back(t):
    assert "prefers tables" in t.memory_text()
    assert (await t("dream rollback --as ridge"))["changed_since"] == []
    assert "prefers tables" not in t.memory_text()
    assert "The lantern hangs by the door." in t.memory_text()


async def test_its_entries_tell_their_origin_and_its_night_can_be_rolled_back(t):
    assert (await t("memory why tables --as ridge"))["entries"][0]["dream"] == 1
    assert "ridge" in (await t("dream rollback --night"))["personas"]
    assert "prefers tables" not in t.memory_text()


async def test_the_held_dream_can_be_approved(t):
    assert (await t("dream approve --as meadow"))["status"] == "dreamed"
    assert (t.memory("meadow") / "MEMORY.md").read_text().count("memory stack healthy") == 1


async def test_a_repeated_request_does_nothing_again(t):
    assert (await t("pay gemini 7 --why 'lamp oil' --request-id oil-1 --as claude"))["balance"] == 97
    assert (await t("balance gemini"))["balance"] == 107


@pytest.mark.usefixtures("since_2")
async def test_todos_and_timed_dings_read_back(t):
    todos = (await t("todo list --all --as ridge"))["todos"]
    assert sorted((each["text"], each["status"]) for each in todos) == [
        ("Order wicks.", "open"),
        ("Sweep the porch.", "done"),
    ]
    t.later(hours=8)
    assert "Light the porch." in (await t("wake --as meadow"))["brief"]


@pytest.mark.usefixtures("since_2")
async def test_a_tagged_message_has_its_file(t):
    [message] = (await t("read --since 0 --tag porch --as meadow"))["messages"]
    [file] = message["attachments"]
    assert (file["name"], Path(file["path"]).read_text(encoding="utf-8")) == ("平面圖.txt", "門朝南。")


@pytest.mark.usefixtures("since_2")
async def test_a_renamed_and_retired_persona_answers_to_its_old_name(t):
    assert [each["retired"] for each in (await t("who --all"))["personas"] if each["name"] == "extra"] == [True]
    assert "You are extra" in (await t("wake --as spare"))["brief"]


@pytest.mark.usefixtures("since_2")
async def test_a_candidate_can_be_kept(t):
    [candidate] = [each for each in (await t("dream candidates --as ridge"))["candidates"] if "fig" in each["text"]]
    await t(f"dream keep {candidate['id']} --as ridge")
    assert "The fig needs shade" in t.memory_text()


def shown_by_marker(discord):
    """Return the bot's messages as (marker, all of its text). A marker ends the last line, or the last footer."""
    found = []
    for message in discord.ours():
        footers = [embed.get("footer", {}).get("text", "") for embed in message["embeds"]]
        marker = re.search(r"(#\d+|ref \d+)(?: · \d+/\d+)?$", footers[-1] if footers else message["content"])
        found.append((marker[1], json.dumps([message["content"], message["embeds"]], ensure_ascii=False)))
    return found


async def deliver(t, discord, last_id):
    """Run the bot until the outbox is empty up to this row. A missed night may add later ones."""
    bot = BotProcess(t.home, discord)
    try:
        await bot.start()
        await until(lambda: not t.sql("SELECT 1 FROM outbox WHERE id <= ? AND state = 'waiting'", last_id))
    finally:
        await bot.kill()


async def test_the_bot_delivers_each_waiting_event_once(t, version):
    shown = {1: SHOWN, 2: SHOWN_IN_2}[version]
    queued = t.sql("SELECT id, kind, ref FROM outbox ORDER BY id")
    assert Counter(kind for _id, kind, _ref in queued) >= Counter({"held": 1} | {k: len(shown[k]) for k in shown})
    async with Discord() as discord:
        await deliver(t, discord, queued[-1][0])
    assert t.sql("SELECT kind, problem FROM outbox WHERE state = 'refused'") == []
    assert (discord.reactions, discord.violations) == ([("1002", "🔁")], [])
    for kind, texts in shown.items():
        markers = [f"#{ref}" if kind == "post" else f"ref {row}" for row, each, ref in queued if each == kind]
        for marker, text in zip(markers, texts, strict=True):
            copies = [copy for each, copy in shown_by_marker(discord) if each == marker]
            assert [text in copy for copy in copies] == [True], (kind, copies)
