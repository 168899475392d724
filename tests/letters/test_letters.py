import pytest

from storage.files import front_matter


def folder(t):
    return t.home / "letters" / "ridge"


async def test_two_letters_in_one_second_have_two_files(t):
    await t("letter write first --as ridge")
    await t("letter write second --as ridge")
    assert len(list(folder(t).glob("2026*.md"))) == 2
    assert front_matter.parse((folder(t) / "_latest.md").read_text(encoding="utf-8"))[1] == "second"
    assert (await t("letter read --as ridge"))["text"] == "second"


async def test_a_writer_can_add_to_the_front_matter_but_not_forge_it(t):
    await t("letter write --as ridge", "---\nactor: forged\nmood: no\nwritten_at: 1999\n---\nThe body.")
    header, body = front_matter.parse((folder(t) / "_latest.md").read_text(encoding="utf-8"))
    assert body == "The body."
    assert (header["actor"], header["mood"], header["written_at"]) == ("claude", "no", "2026-03-10T12:00:00.000Z")
    assert {"type", "written_by_persona", "session_context", "intended_reader"} <= header.keys()


async def test_a_fork_cannot_read_its_parents_letters(t):
    await t("letter write first --as ridge")
    await t.refused("not_found", "letter read 1 --as ridge-001")


@pytest.fixture
async def files(t):
    """Of two letters, written an hour apart. Another hour has passed."""
    for text in ("lost", "original"):
        await t("letter write --as ridge", text)
        t.later(hours=1)
    return sorted(folder(t).glob("2026*.md"))


async def test_a_deleted_file_is_written_again(t, files):
    files[0].unlink()
    await t("wake --as ridge")
    assert "lost" in files[0].read_text()


async def test_an_edit_by_hand_changes_the_letter_and_adds_none(t, files):
    files[1].write_text(files[1].read_text().replace("original", "edited"))
    await t("wake --as ridge")
    assert (await t("letter read 2 --as ridge"))["text"] == "edited"
    assert len((await t("letter list --as ridge"))["letters"]) == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_file_added_by_hand_is_read_in_once_and_never_overwritten(t, files, encoding):
    dropped = "---\r\nWritten_At: 2026/3/10 13:30\r\ntitle: a: b\r\n---\r\n手寫的信\r\n".encode(encoding)
    (folder(t) / "by hand.md").write_bytes(dropped)
    assert "手寫的信" in (await t("wake --as ridge"))["brief"]
    assert (folder(t) / "by hand.md").read_bytes() == dropped
    await t("wake --as ridge")
    assert len((await t("letter list --as ridge"))["letters"]) == 3


async def test_an_unreadable_file_is_named_and_holds_up_no_other(t, files):
    (folder(t) / "big5.md").write_bytes("手寫的信".encode("big5"))
    (folder(t) / "by hand.md").write_text("---\nwritten_at: 2026/3/10 13:30\n---\nreadable")
    woken = await t("wake --as ridge")
    assert "big5.md" in woken["warnings"][0]
    assert "readable" in woken["brief"]
    assert len((await t("letter list --as ridge"))["letters"]) == 3


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("x" * 501, "house style"),
        ("To the next agent: hi", "next agent"),
        ("永別了", "farewell"),
        ("open: the lantern", "baton"),
    ],
)
async def test_advice_is_a_warning_and_the_letter_is_kept(t, text, advice):
    assert advice in (await t("sleep --baton 'open: the lantern' --as ridge", text))["warnings"][0]
    assert (await t("letter read --as ridge"))["text"] == text


async def test_a_strict_tavern_refuses_a_letter_that_breaks_house_style(t):
    t.set(strict=True)
    await t.refused("house_style", "sleep --baton kept? --as ridge", "x" * 501)


async def test_the_draft_knows_what_is_open(t):
    code = (await t("ding send ridge hello --as meadow"))["id"]
    draft = (await t("letter draft --as ridge"))["text"]
    assert draft.count("## ") == 9
    assert code in draft


async def test_words_in_a_letters_front_matter_reach_its_reader(t):
    await t("sleep --as ridge", "---\ntodo: fix the cache\ntodo: call Tim\n# and rest\n---\nThe body.")
    for said in ((await t("wake --as ridge"))["brief"], (await t("letter read --as ridge"))["said"]):
        assert "The body.\n\ntodo: fix the cache\ncall Tim\ncomments: # and rest" in said
