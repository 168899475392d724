"""Who is a persona, and who keeps a name."""

import pytest

LETTER = "---\nwritten_by_persona: {}\nwritten_at: 2026-05-0{}T00:00:00Z\n---\nLetter {}"


async def personas(t):
    return {each["name"]: each["actor"] for each in (await t("persona list"))["personas"]}


@pytest.fixture
def namesakes(put, say):
    """Vega is a persona of gemini's, and also the account of the persona comet."""
    put("AwakenInit/_registry_meta.json", {"agent_banks": {"gemini": "gemini", "Vega": "Vega"}})
    put("AwakenInit/personas/Vega.json", {"agent": "gemini"})
    put("AwakenInit/personas/comet.json", {"agent": "Vega"})
    put(
        "Treasury/ledger/2026-05-12/v.json",
        {"ts": "2026-05-12T00:00Z", "type": "credit", "amount": 5, "account_id": "Vega"},
    )
    say(7, "Vega", sender_persona="comet")


@pytest.mark.parametrize("first", [None, "Treasury"])
async def test_a_persona_keeps_its_name_against_an_account(empty, source, namesakes, first):
    if first:
        await empty("import", source / first)
    assert "the account Vega is called Vega-agent" in (await empty("import", source))["said"]
    await empty("import", source)
    found = await personas(empty)
    assert (found["Vega"].lower(), found["comet"]) == ("gemini", "Vega-agent")
    assert (await empty("balance Vega-agent"))["balance"] == 5
    assert [each["name"] for each in (await empty("post '@Vega hello' --as Tim"))["recipients"]] == ["Vega"]


async def test_the_accounts_later_tokens_do_not_go_to_the_persona(empty, source, namesakes, put):
    await empty("import", source)
    put(
        "Treasury/ledger/2026-05-12/w.json",
        {"ts": "2026-05-13T00:00Z", "type": "credit", "amount": 1, "account_id": "Vega"},
    )
    await empty("import", source / "Treasury")
    assert (await empty("balance Vega-agent"))["balance"] == 6


async def test_an_actor_that_was_made_here_keeps_its_name(empty, source, namesakes):
    await empty("actor add Vega")
    assert "Vega is called Vega-2" in (await empty("import", source))["said"]


async def test_a_word_under_a_message_is_shown_but_makes_no_persona(empty, source, say):
    for seq, label in [(7, "nobody"), (8, "hooks"), (9, "gemini")]:
        say(seq, "gemini", sender_persona=label)
    await empty("import", source)
    assert set(await personas(empty)) == {"basecamp", "ridge-001", "meadow"}
    assert empty.sql("SELECT sender FROM messages WHERE seq > 6") == [(None,), ("hooks",), (None,)]


async def test_a_folder_is_the_personas_that_signed_most_of_it(empty, source, put):
    for day in (1, 2):
        put(f"LETTERS/mea/{day}.md", LETTER.format("meadow", day, day))
    put("LETTERS/mea/20260503T000000Z.md", "Unsigned")
    put("LETTERS/mea/_keys_open.md", "- [ ] mow")
    put("LETTERS/_unassigned/4.md", LETTER.format("basecamp 大小姐", 4, 4))
    put("LETTERS/between/20260505T000000Z.md", "---\nfrom_persona: meadow\nto_persona: basecamp\n---\nHello")
    put("LETTERS/Tim/portraits/by_meadow.md", "A portrait")
    await empty("import", source)
    assert set(await personas(empty)) == {"basecamp", "ridge-001", "meadow"}
    assert len((await empty("letter list --as meadow"))["letters"]) == 4
    assert empty.sql("SELECT p.name FROM todos JOIN personas p ON p.id = owner_persona_id WHERE text = 'mow'") == [
        ("meadow",)
    ]


async def test_one_misrouted_letter_does_not_give_a_folder_away(empty, source, put):
    put("LETTERS/willow/1.md", LETTER.format("meadow", 1, 1))
    put("LETTERS/willow/20260503T000000Z.md", "Private")
    await empty("import", source)
    assert (await empty("letter read --as willow"))["text"] == "Private"
