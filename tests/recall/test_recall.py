import os
import random
from datetime import UTC, datetime

import pytest

from bot.core.text import fold
from bot.recall import candidates
from storage import recall
from storage.db import migrate
from tests.support.driver import Driver


async def sources(t, query, who="ridge"):
    return [hit["source"] for hit in (await t(f"recall --limit 50 --as {who}", query))["hits"]]


@pytest.fixture
async def lanterns(t):
    """ridge has written "lantern" everywhere that it can."""
    for line in (
        "post",
        "baton write",
        "letter write",
        "digest write",
        "note",
        "remember",
        "lesson add",
        "ding send ridge-001",
        "dialogue open --to ridge-001",
    ):
        await t(f"{line} lantern --as ridge")


async def test_it_finds_every_source_with_the_durable_ones_first(t, lanterns):
    found = await sources(t, "lanterns")
    assert set(found) == {"chat", "baton", "letter", "digest", "note", "memory", "lesson", "ding", "dialogue"}
    assert found[0] == "lesson"
    assert found.index("letter") < found.index("baton") < found.index("chat")


async def test_others_find_only_what_is_shared(t, lanterns):
    for other in ("meadow", "claude"):
        assert set(await sources(t, "lantern", other)) == {"chat", "lesson"}


async def test_a_recipient_finds_a_ding_at_once_and_a_dialogue_once_it_is_relayed(t, lanterns):
    assert set(await sources(t, "lantern", "ridge-001")) == {"chat", "lesson", "ding"}
    await t("dialogue relay 1")
    assert "dialogue" in await sources(t, "lantern", "ridge-001")


async def test_every_hit_names_the_command_that_shows_it(t, lanterns):
    await t("dialogue relay 1")
    for hit in (await t("recall lantern --as ridge"))["hits"]:
        assert "lantern" in (await t(f"{hit['where']} --as ridge"))["said"]
        assert (hit["seq"] is None) == (hit["source"] != "chat")


@pytest.mark.parametrize(
    "query",
    [
        "don't",
        '"',
        "AND",
        "a OR",
        "*",
        "NEAR(",
        "x:y",
        "-",
        "^",
        "{",
        "%",
        "\0",
        "",
        "🦉",
        "C++",
        "on 31 February 2026",
        "9999年99月",
        "word " * 3000,
    ],
    ids=lambda query: ascii(query[:20]),
)
async def test_any_text_is_a_query(t, query):
    await t("post --as Tim", "don't AND C++ 🦉")
    await t("post --as Tim", "plain C")
    hits = (await t("recall --as ridge", query))["hits"]
    assert [hit["seq"] for hit in hits] == ([1] if query in ("don't", "AND", "🦉", "C++") else [])


async def test_short_chinese_queries_find_exactly_the_messages_that_hold_them(empty):
    chance, characters = random.Random(1), "燈灯籠笼記记憶忆酒館馆的，a "
    posts = ["x" + "".join(chance.choices(characters, k=12)) for _count in range(200)]
    for text in posts:
        await empty("post --as Tim", text)
    for query in ("燈", "灯", "的", "燈籠", "记忆", "酒館", "馆的"):
        hits = (await empty("recall --limit 500 --as Tim", query))["hits"]
        assert (
            {hit["seq"] for hit in hits}
            == {seq for seq, text in enumerate(posts, 1) if fold(query) in fold(text)}
            != set()
        )


async def test_a_question_finds_an_answer_that_lacks_its_words(t):
    await t("post 'What is your favourite mountain trail?' --as ridge")
    await t("post 'Yushan, by far.' --as meadow")
    assert 2 in [
        hit["seq"] for hit in (await t("recall --as Tim", "Which mountain trail is meadow's favourite?"))["hits"]
    ]


async def test_the_index_follows_files_and_the_snippet_holds_the_match(t):
    (t.memory() / "LEARN.md").write_text("filler " * 500 + "quokka " + "filler " * 500)
    assert "quokka" in (await t("recall quokka --as ridge"))["hits"][0]["text"]
    (t.memory() / "LEARN.md").unlink()
    assert await sources(t, "quokka") == []


@pytest.mark.parametrize(
    ("text", "queries"),
    [("도서관에서 Figma를 열었다", ["도서관", "Figma"]), ("Réunion à Zürich demain", ["Zurich", "zürich", "reunion"])],
)
async def test_a_particle_or_an_accent_hides_no_word(t, text, queries):
    await t("post --as meadow", text)
    for query in queries:
        assert [hit["text"] for hit in (await t("recall --as ridge", query))["hits"]] == [text]


async def test_an_index_with_the_older_terms_is_made_anew(tmp_path):
    home = tmp_path / "old"
    migrate.migrate(home / "tavern.db", migrate.MIGRATIONS[:6])
    old = Driver(home)
    old.sql("INSERT INTO messages (seq, at, kind, text) VALUES (1, '2026-01-01T00:00:00.000Z', 'notice', 'à Zürich')")
    old.sql(
        "INSERT INTO search_documents SELECT 1, 'message', 1, 0, 'chat', at, '', '', room, 1, NULL, text FROM messages"
    )
    old.sql("INSERT INTO search_terms (rowid, terms) VALUES (1, 'à zürich')")
    old.sql("UPDATE search_progress SET message_id = 1")
    async with old.tavern:
        assert len((await old("recall Zurich --as Tim"))["hits"]) == 1


async def test_a_search_keeps_to_a_source_a_writer_and_a_time(t):
    await t("post 'lantern one' --as meadow")
    t.later(days=2)
    await t("post 'lantern two' --as ridge-001")
    await t("todo add 'lantern three' --as ridge")
    wanted = {
        "--source todo": {"three"},
        "--from meadow": {"one"},
        "--from claude --source chat": {"two"},
        "--since 1d": {"two", "three"},
        "--until 2026-03-10": {"one"},
    }
    for options, words in wanted.items():
        assert {hit["text"].split()[1] for hit in (await t(f"recall lantern {options} --as ridge"))["hits"]} == words
    assert "letter" in await t.refused("usage", "recall lantern --source leter --as ridge")
    await t.refused("unknown_name", "recall lantern --from nobody --as ridge")


async def test_ones_own_latest_letter_and_todos_are_not_buried_by_chat(t):
    for word in ("舊的", "新的"):
        t.later(days=1)
        await t("letter write --as ridge", f"{'今天做了很多別的事。' * 200}我還欠 meadow 一份{word}地圖。")
    await t("todo add --for ridge --as Tim", "還欠 meadow 一把傘")
    t.sql(
        """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
        INSERT INTO messages (seq, at, actor_id, persona_id, kind, text)
        SELECT i, '2026-03-01T00:00:00.000Z', 3, 3, 'chat', iif(i % 2, '我還欠一杯茶', '什麼事') FROM n"""
    )
    hits = (await t("recall --as ridge", "我還欠 meadow 什麼"))["hits"]
    own = [hit for hit in hits[:6] if hit["source"] != "chat"]
    assert ("新的地圖" in own[0]["text"], {hit["source"] for hit in own}) == (True, {"letter", "todo"})


async def test_of_very_many_matches_an_old_one_with_a_rare_word_is_found(t, monkeypatch):
    monkeypatch.setattr(candidates, "MOST_RANKED", 20)
    await t("post 'the heron took the lantern' --as meadow")
    t.sql(
        """WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
        INSERT INTO messages (seq, at, kind, text) SELECT i, '2026-03-11T00:00:00.000Z', 'chat', 'a lantern' FROM n"""
    )
    hits = (await t("recall 'heron lantern' --as ridge"))["hits"]
    assert (hits[0]["seq"], len(hits)) == (1, 10)


async def texts(t, query):
    return [hit["text"] for hit in (await t("recall --as ridge", query))["hits"]]


@pytest.mark.parametrize(
    ("query", "written", "near"),
    [
        ("BUG-30", "修好了bug-30的問題", "BUG-300 and bug 7, 30 times"),
        ("run_cmd.py", "`tools/run_cmd.py`", "run the cmd in py"),
        ("4be1a09", "commit 4be1a09c77d2", "4be1a0"),
        ("4be1a09c77d2", "commit 4be1a09", "4be1a09ffff"),
        ("why did the pump fail with E-1042", "E-1042", "why did the pump fail with 1042"),
        ('who said "prune the hedge" today', "Prune the  hedge", "who said today: the hedge, prune it"),
        ("霜降以前修剪茶樹", "霜降以前修剪茶树", "修剪茶樹，霜降以前"),
    ],
)
async def test_what_is_written_as_asked_comes_first(t, query, written, near):
    await t("post --as meadow", f"{'今天做了很多別的事。' * 150} {written} {'然後休息。' * 150}")
    t.sql(
        """WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
        INSERT INTO messages (seq, at, kind, text) SELECT i, '2026-03-11T00:00:00.000Z', 'chat', ? FROM n""",
        near,
    )
    await t("note --as ridge", near)
    assert written in (await texts(t, query))[0]


async def test_a_short_message_is_not_buried_by_long_replies(t):
    await t("post 'My first sprint ends on the ninth.' --as Tim")
    for number in range(12):
        t.later(days=1)
        await t(
            "post --as meadow",
            f"Plan {number}. "
            + "A sprint has stages, and the first stage ends well. Tea helps. " * 3
            + "More words here. " * 200,
        )
    assert "ninth" in (await texts(t, "When does my first sprint end?"))[0]


async def test_a_file_is_one_hit_that_is_ranked_and_shown_by_its_entries(t):
    filler = "".join(f"- Bed {number} was watered.\n" for number in range(80))
    await t("memory write memory/topics/apart.md --as ridge", "- A blue door.\n- A valve.\n- It sticks.\n")
    await t(
        "memory write memory/topics/one.md --as ridge",
        f"- The blue valve sticks.\n{filler}- That blue valve sticks again.\n",
    )
    first, _second = await texts(t, "valve blue sticks")
    assert first == "- The blue valve sticks.\n…\n- That blue valve sticks again."


async def test_a_memory_file_is_dated_by_the_taverns_day(t):
    t.set(timezone="Asia/Taipei")
    await t("remember 'The key is by the door.' --as ridge")
    evening = datetime(2026, 3, 9, 21, tzinfo=UTC).timestamp()
    os.utime(t.memory() / "MEMORY.md", (evening, evening))
    assert "memory · 2026-03-10 · " in (await t("recall door --source memory --as ridge"))["said"]


async def test_the_gaps_that_reindexing_leaves_are_not_counted_as_documents(t):
    for number in range(3):
        await t("memory write memory/projects/shed.md --as ridge", f"- The shed has {number} coats of paint.\n")
        await t(f"post 'coat {number}' --as ridge")
        await t("recall shed --as ridge")
    [(count, last_id)] = t.sql("SELECT count(*), max(id) FROM search_documents")
    async with t.tavern.read() as tx:
        assert (await recall.frequencies(tx, ["shed"]))[0] == count < last_id
