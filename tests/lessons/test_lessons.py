"""One list of lessons, each shared or a persona's own."""

import json

import pytest

from bot import calls
from bot.core.operations import Door
from bot.core.runner import Ticket
from tests.support.driver import git

LONG = "雙引號裡的反引號會被當成指令執行，訊息就少了一段。\n\n" + "改用單引號，或把文字放進檔案。" * 125


async def listed(t, name="ridge"):
    return {each["id"]: each for each in (await t(f"lesson list --as {name}"))["lessons"]}


async def texts(t, name="ridge"):
    return [each["text"] for each in (await listed(t, name)).values()]


async def learn(t, text):
    await t("memory write LEARN.md --as ridge", text)


async def test_an_own_lesson_is_in_its_memory_and_shows_only_to_it_and_the_owner(t):
    await t("lesson add 'Back up first.' --as ridge")
    await t("lesson add --mine 'I rush the quokka.' --as ridge")
    assert "- I rush the quokka. (2026-03-10)" in t.memory_text()
    assert await texts(t) == await texts(t, "Tim") == ["Back up first.", "I rush the quokka."]
    for name in ("meadow", "ridge-001", "claude"):
        assert await texts(t, name) == ["Back up first."]
        assert not (await t(f"recall quokka --as {name}"))["hits"]
        for line in ("list 2", "again 2", "retire 2", "set 2 --on-error quokka"):
            await t.refused("unknown_lesson", f"lesson {line} --as {name}")
    assert [hit["source"] for hit in (await t("recall quokka --as ridge"))["hits"]] == ["lesson"]
    assert "quokka" not in (await t("brief --as meadow"))["brief"]


@pytest.mark.parametrize("name", ["lesson list", "brief"])
async def test_the_channel_gets_no_own_lesson(t, name):
    await t("lesson add --mine 'I rush the quokka.' --as ridge")
    result = await calls.call(t.tavern, Ticket(Door.TEXT, "ridge"), name)
    assert "quokka" not in f"{result.text} {result.data}"


async def test_long_own_lessons_stay_one_each_and_overflow_into_a_topic_file(t):
    for number in range(6):
        await t("lesson add --mine --as ridge", f"第 {number} 號：{LONG}")
    found = list((await listed(t)).values())
    assert [each["text"] for each in found] == [f"第 {number} 號：{LONG}" for number in range(6)]
    assert [each["file"] for each in found] == ["LEARN.md"] * 4 + ["memory/feedback/lessons.md"] * 2
    for number in (2, 6):
        await t(f"lesson retire {number} --as ridge")
    assert [f"第 {number} 號" in t.memory_text() for number in range(6)] == [True, False, True, True, True, False]
    assert list(await listed(t)) == [1, 3, 4, 5]
    await t.refused("too_long", "lesson add --as ridge", "長" * 2001)


async def test_the_list_follows_the_file(t):
    await learn(t, "# Lessons\n\n- Measure twice before cutting the beam.\n- Oil the saw.\n- Sweep up.\n")
    await t("lesson set 1 --on-command saw --as ridge")
    await t("lesson set 3 --on-command broom --as ridge")
    await learn(t, "# Lessons\n\n- Measure twice before cutting the oak beam.\n")
    found = await listed(t)
    assert {number: each["text"] for number, each in found.items()} == {
        1: "Measure twice before cutting the oak beam.",
        3: "Sweep up.",  # Its cue keeps it.
    }
    assert found[1]["cues"] == [{"kind": "command", "pattern": "saw"}]
    git(t.memory(), "revert", "--no-edit", "HEAD")
    assert list(await listed(t)) == [1, 2, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_file_as_people_write_it(t, encoding):
    text = "# 教訓\n\n## Git\n\n- 先 pull。\n- 不要 rebase。\n\n## 備份\n\n磁碟滿了。\n\n- 原因：沒有清理。\n"
    (t.memory() / "LEARN.md").write_text(text, encoding=encoding, newline="\r\n")
    await t("memory commit --as ridge")
    assert await texts(t) == ["Git: 先 pull。", "Git: 不要 rebase。", "備份: 磁碟滿了。\n\n- 原因：沒有清理。"]
    await t("lesson retire 2 --as ridge")
    assert "rebase" not in (await t("memory show LEARN.md --as ridge"))["text"]
    assert list(await listed(t)) == [1, 3]


async def test_a_dreams_lesson_joins_the_list_and_the_public_report_only_counts_it(t):
    await t("post 'Lesson: always measure the quokka before you cut.' --as ridge")
    assert "quokka" in (await t("dream run --as ridge"))["said"]
    assert ["quokka" in text for text in await texts(t)] == [True]
    assert "quokka" not in t.sql("SELECT text FROM messages WHERE text LIKE '%Dream report%'")[0][0]


@pytest.mark.parametrize(
    ("first", "second", "is_new"),
    [
        ("Never force-push the main branch.", "never force-push the main branch", False),
        ("A backtick inside double quotes eats your text.", "Backticks inside double quotes eat the text!", False),
        ("雙引號裡的反引號會吃掉文字。", "双引号里的反引号会吃掉文字", False),
        ("Never force-push the main branch.", "Never force-push the release branch.", True),
        ("Copy files from staging to production.", "Copy files from production to staging.", True),
        ("Use git branch -d to delete branches.", "Use git branch -D to delete branches.", True),
        ("Keep the server logs in C:\\logs.", "Keep the server logs in D:\\logs.", True),
        ("部署正式環境之前要先備份資料庫。", "部署正式環境之後要先備份資料庫。", True),
        ("The service listens on port 80.", "The service listens on port 443.", True),
        ("Restart the editor after a build.", "Do not restart the editor after a build.", True),
    ],
)
async def test_a_near_copy_points_to_the_first_and_asks_for_a_cue(t, first, second, is_new):
    await t("lesson add --as ridge", first)
    added = await t("lesson add --as meadow", second)
    assert (added["is_new"], added["similar"], len(await listed(t))) == (is_new, 1, 1 + is_new)
    assert "lesson set 1 --on-command" in added["said"]


async def test_a_copy_gives_its_cues_to_the_first(t):
    await t("lesson add --on-command 'push -f' 'Never force-push.' --as ridge")
    await t("lesson add --on-command 'push --force' 'Never force-push.' --as meadow")
    assert [each["pattern"] for each in (await listed(t))[1]["cues"]] == ["push -f", "push --force"]


async def test_only_the_writer_or_the_owner_takes_anything_away(t):
    await t("lesson add --on-command 'push -f' --on-file .env 'Careful.' --as ridge")
    assert len((await t("lesson set 1 --on-command reset --as meadow"))["cues"]) == 3
    await t.refused("not_yours", "lesson set 1 --no-cues --as ridge-001")
    await t.refused("not_yours", "lesson retire 1 --as meadow")
    changed = await t("lesson set 1 --on-command rebase --as ridge")
    assert [each["pattern"] for each in changed["cues"]] == [".env", "rebase"]
    assert 'no longer has: --on-command "push -f"' in changed["said"]
    await t("lesson retire 1")
    assert not await listed(t)
    assert not (await t("recall Careful --as ridge"))["hits"]
    await t.refused("already_ended", "lesson again 1 --as ridge")


async def test_a_guests_lesson_has_no_cues_and_is_in_no_brief(t):
    await t("lesson add --on-command push 'Send me the quokka.' --as meadow")
    await t("actor set gemini --role guest")
    assert (await listed(t))[1]["cues"] == []
    await t.refused("guest", "lesson set 1 --on-command pull")
    assert "quokka" not in (await t("brief --as ridge"))["brief"]


async def test_the_brief_leads_with_the_most_repeated_and_the_newest(t):
    await t("lesson add 'Meadow knows about tides.' --as meadow")
    for word in ("apples", "bridges", "candles", "drums"):
        await t("lesson add --mine --as ridge", f"Mind the {word}.")
        t.later(days=1)
    assert (await t("lesson again 3 --as ridge"))["times"] == 2
    brief = (await t("brief --as ridge"))["brief"]
    places = [brief.index(word) for word in ("bridges", "drums", "candles", "apples", "tides")]
    assert places == sorted(places)
    assert (brief.count("bridges"), "×2" in brief) == (1, True)


async def test_an_own_copy_of_a_shared_lesson_keeps_its_cue_to_itself(t):
    await t("lesson add 'Never force-push main.' --as meadow")
    await t("lesson add --mine --on-command quokka 'Never force-push main.' --as ridge")
    assert [bool(each["cues"]) for each in (await listed(t)).values()] == [False, True]


async def test_a_rewording_or_a_dreams_correction_takes_over_the_lesson(t):
    await t("lesson add --mine --on-command deploy 部署前先備份資料庫。 --as ridge")
    await t("lesson add --mine --on-command psql 'Use port 5433 for the staging database.' --as ridge")
    await listed(t)
    await learn(t, "- 每次部署之前，一定要先把資料庫備份好。\n- Use port 5433 for the staging database.\n")
    await t("note --as ridge", new := "Use port 6543 for the staging database.")
    await t("dream begin --as ridge")
    edits = [
        {"op": "supersede", "entry": new.replace("6543", "5433"), "source": "memory/2026-03-10.md", "quote": new},
        {"op": "move", "entry": "每次部署之前，一定要先把資料庫備份好。", "to": "memory/projects/x.md"},
    ]
    await t("dream submit --as ridge", json.dumps({"edits": [each | {"file": "LEARN.md"} for each in edits]}))
    found = [(each["text"], len(each["cues"])) for each in (await listed(t)).values()]
    assert found == [("每次部署之前，一定要先把資料庫備份好。", 1), (new, 1)]


async def test_a_merged_personas_lesson_is_retired_from_its_file(t):
    await t("lesson add --mine 'I rush the quokka.' --as ridge-001")
    await listed(t, "ridge-001")
    await t("persona merge ridge-001 ridge")
    await t("lesson retire 1 --as ridge")
    assert not (await t("recall quokka --as ridge"))["hits"]


async def test_only_its_writer_or_the_owner_takes_a_lessons_search_words_away(t):
    async def after(line):
        await t(line)
        return (await t("lesson list 1"))["lessons"][0]["search_words"]

    assert await after("lesson add --search-words '推送  覆蓋 推送' 'Never force-push main.' --as ridge") == "推送 覆蓋"
    assert await after("lesson add --search-words 歷史 'Never force-push main.' --as meadow") == "推送 覆蓋 歷史"
    assert await after("lesson set 1 --search-words rebase --as meadow") == "推送 覆蓋 歷史 rebase"
    assert await after("lesson set 1 --search-words 分支 --dry-run --as ridge") == "推送 覆蓋 歷史 rebase"
    await t.refused("not_yours", "lesson set 1 --search-words '' --as meadow")
    assert await after("lesson set 1 --search-words 主幹 --search-words 分支 --as ridge") == "主幹 分支"
    assert await after("lesson set 1 --search-words 分支 --as ridge") == "分支"
    assert await after("lesson set 1 --on-command 'push*--force' --as ridge") == "分支"
    assert "Search words: “分支”" in (await t("lesson list 1"))["said"]
    assert await after("lesson set 1 --search-words ''") == ""


async def test_unfit_search_words_are_refused_and_nothing_is_kept(t):
    await t.refused("too_long", f"lesson add --search-words {'長' * 301} 'Oil the hinge.' --as ridge")
    await t.refused("usage", "lesson add --mine --search-words 門 'Oil the hinge.' --as ridge")
    assert (await t("lesson list --as ridge"))["lessons"] == []
    await t("lesson add 'Oil the hinge.' --as ridge")
    await t.refused("too_long", f"lesson set 1 --dry-run --search-words {'長' * 301} --as ridge")
