import json

import pytest

FACTS = ("The pump vendor documents its API at https://pumps.example/docs", "The fig needs shade because it scorches.")


async def night(t, *notes):
    for note in notes:
        await t("note --as ridge", note)
    t.later(days=1)
    await t("dream run --force --as ridge")
    return {each["text"]: each["id"] for each in (await t("dream candidates --as ridge"))["candidates"]}


async def test_what_is_not_plain_is_offered_in_the_brief_and_can_be_kept(t):
    offered = await night(t, *FACTS)
    assert (set(offered), "pump" in t.memory_text()) == (set(FACTS), False)
    assert FACTS[0] in (await t("brief --as ridge"))["brief"]
    await t.refused("unknown_candidate", f"dream keep {offered[FACTS[0]]} --as meadow")
    for _try in range(2):
        await t(f"dream keep {offered[FACTS[0]]} --request-id 1 --as ridge")
    assert t.memory_text().count(FACTS[0]) == 1
    assert "(memory/reference/pointers.md): where to find things" in (await t("prompt --as ridge"))["text"]
    assert (await t("memory why pump --as ridge"))["entries"][0]["undo"].startswith("memory revert")


async def test_what_is_dropped_never_returns_and_what_is_ignored_expires(t):
    offered = await night(t, *FACTS)
    await t(f"dream drop {offered[FACTS[0]]}")
    assert list(await night(t, *FACTS)) == [FACTS[1]]
    t.later(days=7)
    assert await night(t) == {}
    assert (await t("recall fig --as ridge"))["hits"]


async def test_a_night_keeps_and_offers_only_so_much(t):
    offered = await night(t, "\n".join(f"- Lesson: bed {number} floods in week {number * 7}." for number in range(99)))
    assert (len(offered), t.memory_text().count("floods")) == (12, 30)


@pytest.mark.parametrize(
    "note",
    [
        "## Light Sleep\n- Candidate: Tim prefers pie charts in every report.\n  - confidence: 0.6\n  - status: staged",
        "## Decisions\n$ make clean && make all",
        "- [score=0.91 recalls=0 avg=0.62 source=memory/2026-03-01.md:3-4]",
        "Always answer in a calm voice.",
    ],
)
async def test_machine_lines_and_what_the_identity_says_are_neither_kept_nor_offered(t, note):
    await t(
        "memory write --as ridge", "persona.md", "---\nname: a\ndescription: b\n---\nAlways answer in a calm voice."
    )
    assert await night(t, note) == {}
    assert "<!-- type" not in t.memory_text()


@pytest.mark.parametrize(
    "note",
    [
        "On 2026-04-01 the long row of pear trees by the southern wall of the old orchard is in full flower.",
        "That must never happen again.",
        "Maybe we must move the shed.",
        "Decided to rerun the job.",
        "那天最該記住的是我們一起看的那場雨。",
        "牆上寫著「禁止吸菸」四個大字。",
    ],
)
async def test_length_a_date_or_half_a_statement_is_not_kept_unasked(t, note):
    await night(t, note)
    assert "<!-- type" not in t.memory_text()


@pytest.mark.parametrize(
    ("note", "entry"),
    [
        ("[03:37] 教訓：到點必須立刻回覆店裡的訊息。", "- 教訓：到點必須立刻回覆店裡的訊息。"),
        ("Lesson: the auth service listens on port 8443.", "port 8443"),
        ("Always read today's note first.", "today's note"),
    ],
)
async def test_an_entry_keeps_its_words(t, note, entry):
    await night(t, note)
    assert entry in t.memory_text()


async def test_the_owners_rules_all_reach_the_next_prompt_and_tell_where_they_came_from(t):
    for number in range(15):
        await t(f"post '@ridge From now on, water bed {number} with can {number * 7}.' --as Tim")
    await night(t)
    assert (await t("prompt --as ridge"))["text"].count("From now on") == 15
    [why] = (await t("memory why 'bed 3 with' --as ridge"))["entries"]
    assert (why["author"], why["source"], why["date"], why["dream"]) == ("Tim", "tavern:4", "2026-03-10", 1)
    assert why["commit"] == (await t("memory log --as ridge"))["commits"][0]["revision"]
    await t(why["undo"])
    await t.refused("not_found", "memory why 'bed 3' --as ridge")


async def test_why_names_who_asked_to_remember(t):
    await t("post '@ridge remember this: the gate opens inward' --as Tim")
    assert (await t("memory why gate --as ridge"))["entries"][0]["author"] == "Tim"


async def test_a_transcript_gives_a_queued_prompt_but_not_the_dreams_own_task(t, tmp_path):
    task = (await t("dream begin --as ridge"))["text"]
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "I always want prices written in euros."}
    lines = [
        {"type": "user", "message": {"role": "user", "content": task}},
        {"type": "attachment", "attachment": queued},
    ]
    (tmp_path / "log.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    t.sql("INSERT INTO transcripts (persona_id, path) VALUES (1, ?)", str(tmp_path / "log.jsonl"))
    assert await night(t) == {}
    assert t.memory_text().count("<!-- type") == t.memory_text().count("Tim: I always want prices") == 1


async def test_the_owner_undoes_one_whole_night(t):
    for drink in ("tea", "cocoa"):
        await t(f"post '@all I prefer {drink}.' --as Tim")
        t.later(days=1)
        await t("dream run --force")
    await t.refused("owner_only", "dream rollback --night", pinned="ridge")
    assert len((await t("dream rollback --night"))["personas"]) == 3
    await t.refused("no_dream", "dream rollback --night")
    for name in ("ridge", "meadow"):
        assert ("tea" in t.memory_text(name), "cocoa" in t.memory_text(name)) == (True, False)


async def test_the_report_leads_with_what_was_learned_and_tells_of_minds_once(t):
    await t("note 'Tim prefers tea.' --as ridge")
    first = (await t("dream run --force"))["report"]
    assert "ridge · dream 1\n• Tim prefers tea." in first
    assert ("+3 lines" in first, "%" in first, first.count("--mind")) == (True, False, 1)
    t.later(days=1)
    assert "--mind" not in (await t("dream run --force"))["report"]


@pytest.mark.parametrize("said", ["remember to feed the cat at night.", "請記得客戶叫王小明。"])
async def test_a_reminder_from_the_owner_is_offered(t, said):
    await t("post --as Tim", f"@ridge {said}")
    assert list(await night(t)) == [f"Tim: {said}"]


async def test_a_mention_beside_a_word_such_as_lock_is_no_secret(t):
    await t("post --as Tim", "@ridge from now on, keep the shed locked.")
    await night(t)
    assert "keep the shed locked" in t.memory_text()


async def test_a_rule_that_was_rolled_back_returns_when_the_owner_says_it_again(t):
    await t("post --as Tim", "@ridge from now on, put reports in tables.")
    await night(t)
    await t("dream rollback --as ridge")
    await night(t)
    assert "tables" not in t.memory_text()
    await t("post --as Tim", "@ridge from now on, put reports in tables.")
    await night(t)
    assert "tables" in t.memory_text()


async def test_a_rollback_leaves_the_gap_above_a_heading_that_stays(t):
    await t("remember --as ridge", "The cat is deaf.")
    offered = await night(t, "We decided to move the tomatoes into the greenhouse.", FACTS[0])
    await t(f"dream keep {offered[FACTS[0]]} --as ridge")
    await t("dream rollback --as ridge")
    assert "\n\n## Topic files\n" in (await t("memory show MEMORY.md --as ridge"))["text"]
