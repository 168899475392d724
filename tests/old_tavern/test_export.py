from tests.support.driver import Driver


async def test_an_export_imports_as_the_same_tavern(t, source, tmp_path, snapshot, imported_into):
    await t("import", source)
    for line in (
        "trigger register ship value --alias 出貨 --match fuzzy",
        "post ship --as ridge",
        "pay gemini 3 --as ridge",
        "sleep letter --baton threads --as ridge",
        "digest write digest --as ridge",
        "ding send ridge 'a: b\n— me @ home' --as Tim",
        "dialogue open q --as ridge",
        "dialogue open q2 --to ridge-001 --as ridge",
        "dialogue close 3",
        "topic write 幫浦 old --as ridge",
        "topic write 幫浦 new --as meadow",
        "topic write kiln 'a: b\n---\nc' --kind pitfall --as ridge",
        "topic close kiln",
        "actor add twin",
        "actor merge twin gemini",
    ):
        await t(line)
    exported = await t("export out")
    result, copy = await imported_into(tmp_path / "copy", tmp_path / "out")
    assert (result["imported"], result["skipped"]) == (exported["exported"], [])
    assert result["also"] == exported["also"] | {"topics": result["also"]["topics"]}  # Everybody gets a room's notes.
    assert "matches" in (tmp_path / "copy/memory/basecamp/memory/portraits/by_meadow.md").read_text()
    original = snapshot(t)
    original[0].remove(("twin", 0))
    assert copy == original


async def test_an_export_cannot_go_into_a_memory_folder(t):
    await t.refused("bad_path", "export home/memory/ridge/out")


async def test_an_export_needs_an_empty_folder(t):
    await t("post hi --as ridge")
    await t("export out")
    await t.refused("not_empty", "export out")


async def test_a_tavern_does_not_import_its_own_export(t):
    await t("post hi --as ridge")
    await t("export out")
    await t.refused("own_export", "import out")


async def test_odd_names_come_back_from_an_export_as_they_were(t, tmp_path):
    owners = {"ridge(2)": "claude", "山（二）": "claude", "none": "gemini", "a--b": "letters", "q_": "constitution"}
    for actor in ("letters", "constitution"):
        await t("actor add", actor)
    for persona, actor in owners.items():
        await t(f"persona add --actor {actor}", persona)
        await t(f"sleep --as '{persona}' --baton 'baton of {persona}'", f"letter of {persona}")
    await t("dialogue open 'Status: CLOSED is what I saw' --to ridge-001 --as ridge")
    await t("export out")
    other = Driver(tmp_path / "other")
    async with other.tavern:
        await other("import out")
        assert (await other("persona list"))["said"].count("\n") == 7
        for persona in owners:
            for kind in ("letter", "baton"):
                assert (await other(f"{kind} read --as '{persona}'"))["text"] == f"{kind} of {persona}"
        assert (await other("dialogue show 1"))["status"] == "awaiting_courier"


async def test_dings_to_a_person_and_timed_ones_can_be_read(t, tmp_path):
    await t("ding send Tim quince --as ridge")
    await t("ding send meadow medlar --at 2h --as ridge")
    await t("export copy")
    assert "quince" in (tmp_path / "copy/Dings/Tim.md").read_text(encoding="utf-8")
    assert "medlar" in (tmp_path / "copy/Dings/timed.json").read_text(encoding="utf-8")
