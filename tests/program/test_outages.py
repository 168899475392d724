import subprocess
import sys

import pytest

from tests.support.driver import ROOT
from tests.support.hearing import handled
from tests.support.loopback import AGENT, CHANNEL, TIM, until


def recorded(t):
    return [text for (text,) in t.sql("SELECT text FROM messages WHERE discord_id ORDER BY seq")]


def outbox_is_empty(t):
    return t.sql("SELECT count(*) FROM outbox WHERE state = 'waiting'") == [(0,)]


def failing(faults, path):
    faults = list(faults)
    return lambda request: faults.pop(0) if faults and request.method == "POST" and path in request.path else None


async def test_a_long_gap_with_threads_is_caught_up_in_order(t, discord, bot):
    await bot.start()
    await bot.kill()
    places = [20, await discord.open_thread(), await discord.open_thread(archived=True)]
    for number in range(350):
        await discord.say(AGENT, str(number), channel=places[number % 7 % 3])
    await discord.say(AGENT, "elsewhere", channel=21)
    await bot.launch()
    await until(lambda: discord.identifies == 2)
    await discord.say(AGENT, "350")
    await until(lambda: len(recorded(t)) == 351)
    await discord.disconnect()
    await discord.say(AGENT, "351")
    await until(lambda: len(recorded(t)) == 352)
    assert recorded(t) == [str(number) for number in range(352)]


@pytest.mark.parametrize(
    ("line", "path"), [("post ONCE --as ridge", "/webhooks/"), ("ding send meadow ONCE --as ridge", "/messages")]
)
async def test_errors_leave_one_copy_and_keep_the_order(t, discord, bot, line, path):
    await bot.start()
    discord.fault = failing([429, 503, "stored, then 502"], path)
    await t(line)
    await t("post AFTER --as ridge")
    await until(lambda: outbox_is_empty(t) and len(discord.ours()) == 2)
    assert discord.ours() == discord.said("ONCE") + discord.said("AFTER")


async def test_messages_that_come_during_a_catch_up_keep_their_order(t, discord, bot):
    await bot.start()
    await bot.kill()
    thread = await discord.open_thread()
    for number in range(150):
        await discord.say(AGENT, str(number))
    await bot.launch()
    await until(lambda: recorded(t))
    await discord.say(AGENT, "150", channel=thread)
    await discord.say(AGENT, "151")
    await until(lambda: len(recorded(t)) == 152)
    assert recorded(t) == [str(number) for number in range(152)]


async def test_a_kill_between_sending_and_recording_is_found_in_the_history(t, discord, bot):
    await bot.start()
    discord.deaf, discord.fault = True, failing(["stored, then 502"], "/webhooks/")
    await t("post ONCE --as ridge")
    await until(lambda: discord.said("ONCE"))
    await bot.kill()
    discord.deaf = False
    await bot.start()
    await until(lambda: outbox_is_empty(t) and len(discord.said("ONCE")) == 1)
    assert len(discord.ours()) == 1


@pytest.fixture
async def deleted_webhook(t, discord, bot):
    """The bot has posted through a webhook, which somebody has since deleted."""
    await bot.start()
    await t("post first --as ridge")
    await until(lambda: outbox_is_empty(t))
    discord.webhooks.clear()


async def test_a_deleted_webhook_is_made_again(t, discord, deleted_webhook):
    await t("post second --as ridge")
    assert (await until(lambda: discord.said("second")))[0]["author"]["username"] == "ridge"


async def test_a_post_waits_for_a_lost_permission_and_then_goes_out_without_a_webhook(t, discord, deleted_webhook):
    await discord.deny("manage_webhooks", "send_messages", "create_private_threads")
    await t("post second --as ridge")
    await until(
        lambda: (
            "Send Messages" in t.tavern.heartbeat.read_text()
            and t.sql("SELECT 1 FROM outbox WHERE problem LIKE '403%'")
        )
    )
    problems = (await t("doctor"))["problems"]
    assert len(problems) == 2
    for problem in problems:
        assert "held up" in problem or "Manage Webhooks" in problem
    await discord.deny("manage_webhooks", "create_private_threads")
    await until(lambda: discord.said("[persona: ridge] second"))


async def test_without_private_threads_a_private_command_is_not_run(t, discord, bot):
    await bot.start()
    await discord.deny("create_private_threads")
    await discord.say(AGENT, "!wake --as ridge")
    await until(lambda: discord.said("may not use private threads"))
    assert t.sql("SELECT * FROM wakes") == []


async def test_without_the_history_permission_a_gap_stays_open(t, discord, bot):
    await bot.start()
    await bot.kill()
    await discord.say(AGENT, "in the gap")
    await discord.deny("read_message_history")
    await bot.launch()
    await until(lambda: "Read Message History" in bot.output)
    await discord.say(TIM, "live")
    await until(lambda: recorded(t))
    await discord.deny()
    await until(lambda: len(recorded(t)) == 2)
    assert recorded(t) == ["live", "in the gap"]


async def test_a_backlog_is_folded_but_no_card_and_a_refusal_is_set_aside(t, discord, bot):
    await t("ding send meadow REFUSED --as ridge")
    for number in range(60):
        await t("post --as ridge", f"post {number}")
        if number == 30:
            await t("ding send meadow CARD --as ridge")
    discord.fault = failing([400], "/messages")
    await bot.start()
    await until(lambda: outbox_is_empty(t))
    summary, card = discord.ours()
    assert discord.files[summary["attachments"][0]["id"]].decode().count("> post") == 60
    assert card["components"]
    assert "refused outbox item 1" in (await t("doctor"))["said"]
    await t("doctor --repair")
    await until(lambda: discord.said("REFUSED"))


async def test_it_backs_off_while_discord_is_down_at_start(t, discord, bot):
    tries = []
    discord.fault = lambda request: 503 if "@me" in request.path and len(tries) < 3 and not tries.append(1) else None
    await bot.start()
    assert bot.output.count("cannot be reached") == 3


async def test_a_flood_is_recorded_but_fires_and_commands_nothing(t, discord, bot):
    await t("trigger register ship value")
    await bot.start(writes_per_minute=3)
    for text in ("a", "b", "c", "ship", "!pay gemini 5", "!who", "!help", "!blance", "d"):
        await discord.say(AGENT, text)
    await until(lambda: len(recorded(t)) == 5 and outbox_is_empty(t))
    assert (await t("balance claude"))["balance"] == 100
    assert discord.ours() == discord.said("Retry in") != []


async def test_edits_and_deletions_during_a_gap_are_found(t, discord, bot):
    await t("trigger register ship value")
    await bot.start()
    thread = await discord.open_thread()
    await discord.say(AGENT, "filler")
    doomed = [await discord.say(AGENT, "a secret"), await discord.say(AGENT, "in a thread", channel=thread)]
    await discord.say(AGENT, "stays", channel=thread)
    edited = await discord.say(AGENT, "draft")
    await t("post carried --as ridge")
    doomed += await until(lambda: outbox_is_empty(t) and len(recorded(t)) == 5 and discord.said("carried"))
    await bot.kill()
    for message in doomed:
        await discord.delete(message)
    await discord.edit(edited, "ship it")
    await discord.say(AGENT, "new")
    await bot.start()
    left = (await t("read --since 0 --limit 200 --as Tim"))["messages"]
    texts = [each["text"] for each in left if each["text"] != "filler"]
    assert (sorted(texts[:-1]), texts[-1]) == (["ship it", "stays"], "new")
    assert (len(left), (await t("balance claude"))["balance"]) == (4, 99)


async def test_edits_and_deletions_are_found_however_far_back_and_after_a_second_gap(t, discord, bot):
    await bot.start()
    doomed, edited = await discord.say(AGENT, "the oldest secret"), await discord.say(AGENT, "an old draft")
    for _count in range(310):
        await discord.say(AGENT, "filler")
    await until(lambda: len(recorded(t)) == 312)
    await bot.kill()
    await discord.delete(doomed)
    await discord.edit(edited, "an old text, corrected")
    await discord.say(AGENT, "new")
    await bot.start()
    await bot.kill()
    await bot.start()
    await until(lambda: not t.sql("SELECT 1 FROM channel_cursors WHERE unchecked_id NOT NULL"))
    left = (await t("read --since 0 --limit 400 --as Tim"))["messages"]
    assert [each["text"] for each in left if each["text"] != "filler"] == ["an old text, corrected", "new"]
    assert len(left) == 312


async def test_a_slow_command_is_answered_once_though_the_bot_is_killed(t, discord, bot):
    await bot.start("quick-sweep")
    await discord.say(AGENT, "!wait --as ridge", twice=True)
    await until(lambda: t.sql("SELECT 1 FROM personas WHERE listening_until"))
    discord.deaf = True  # Only a sweep finds this one, and it must not move the cursor past the command.
    await discord.say(AGENT, "dropped by Discord")
    await until(lambda: recorded(t) and t.sql("SELECT 1 FROM channel_cursors WHERE last_id > first_id"))
    await bot.kill()
    discord.deaf = False
    await t("ding send ridge ANSWER --private --as meadow")
    await bot.start()
    [back_room] = discord.threads
    await until(lambda: discord.said("ANSWER", back_room) and outbox_is_empty(t))
    assert (len(discord.ours(back_room)), recorded(t)) == (1, ["dropped by Discord"])


async def test_a_pin_or_a_link_preview_is_no_edit(t, discord, bot):
    await bot.start()
    message = await discord.say(AGENT, "ship https://example.org")
    await until(lambda: recorded(t))
    await t("trigger register ship value")
    await discord.dispatch("MESSAGE_UPDATE", message | {"pinned": True, "content": "", "embeds": [{"title": "A page"}]})
    await discord.say(AGENT, "after")
    await until(lambda: len(recorded(t)) == 2)
    assert (recorded(t)[0], t.sql("SELECT * FROM fires")) == ("ship https://example.org", [])


def test_kills_among_discord_errors_lose_nothing_and_double_nothing():
    sizes = "--seed=7", "--kills=4", "--messages=150", "--command-kills=0"
    line = [sys.executable, "-m", "tests.bench.faults", *sizes]
    done = subprocess.run(line, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "{'faults': [], 'kills': 4, 'inbound': 150," in done.stdout


async def test_a_thread_that_always_fails_holds_up_no_other_history(t, discord, bot):
    broken, sound = await discord.open_thread(), await discord.open_thread()
    await bot.start()
    await bot.kill()
    missed = [await discord.say(TIM, "meanwhile", channel=place) for place in (broken, sound, CHANNEL)]
    discord.fault = lambda request: 503 if f"/{broken}/messages" in request.path else None
    await bot.start("quick-sweep")
    await handled(t, *missed[1:])
    discord.fault = lambda _request: None
    await handled(t, missed[0])


@pytest.mark.parametrize("archived", [False, True])
async def test_one_error_in_reading_a_thread_keeps_the_order(t, discord, bot, archived):
    await bot.start()
    await bot.kill()
    thread, errors = await discord.open_thread(archived=archived), [503]
    missed = [await discord.say(TIM, str(number), channel=place) for number, place in enumerate((thread, CHANNEL))]
    path = "/archived/public" if archived else f"/{thread}/messages"
    discord.fault = lambda request: (
        errors.pop() if errors and path in request.path and "before" not in request.query else None
    )
    await bot.start()
    await handled(t, *missed)
    assert (recorded(t), errors) == (["0", "1"], [])


async def test_after_a_restore_in_place_what_survived_is_neither_changed_nor_doubled(t, discord, bot, in_process):
    await bot.start("quick-settle")
    await t("remember 'The first thing.' --as ridge")
    await t("backup all.zip")
    lines = [
        "memory revert",
        "memory write memory/plans/a.md Old.",
        "letter write Old.",
        "note Once.",
        "todo add Lost.",
    ]
    for line in [*lines, "post Said."]:
        await handled(t, await discord.say(AGENT, f"[persona: ridge] !{line}"))
    await handled(t, await discord.say(TIM, "@ridge remember this: tables"))
    await until(lambda: discord.said("will remember") and not t.sql("SELECT 1 FROM outbox"))
    await bot.kill()
    for line in (
        "memory revert",
        "memory write memory/plans/a.md New.",
        "letter write New.",
        "remember 'The last thing.'",
    ):
        await t(f"{line} --as ridge")
    in_the_outage = await discord.say(AGENT, "!note --as ridge Meanwhile.")
    files = {path: path.read_bytes() for path in t.home.glob("[lm]e*/**/*.md") if "/memory/20" not in path.as_posix()}
    posts = len(discord.ours())

    await t.tavern.database.close()
    (t.home / "tavern.db").unlink()
    assert in_process(t.home, "restore", "--in-place", "all.zip").returncode == 0
    await bot.start("quick-settle")
    await handled(t, in_the_outage)
    await until(lambda: not t.sql("SELECT 1 FROM outbox"))
    assert {
        path: path.read_bytes() for path in t.home.glob("[lm]e*/**/*.md") if "/memory/20" not in path.as_posix()
    } == files
    notes = "".join(path.read_text() for path in t.memory().glob("memory/20*.md"))
    assert (notes.count("Once."), notes.count("Meanwhile."), len(discord.ours())) == (1, 1, posts)
    assert (await t("letter read --as ridge"))["text"] == "New."
    assert (t.sql("SELECT text FROM todos"), len(t.sql("SELECT 1 FROM messages WHERE text = 'Said.'"))) == (
        [("Lost.",)],
        1,
    )
