"""A second import into a home that the first release has imported to.

old-tavern-released.zip holds `old/`, a small made-up tavern, and `home/`, which that release imported it into.
"""

import shutil

import pytest

from tests.support.driver import CASES, Driver


@pytest.fixture
async def t(tmp_path):
    shutil.unpack_archive(CASES / "old-tavern-released.zip", tmp_path / "released")
    driver = Driver(tmp_path / "released/home")
    async with driver.tavern:
        yield driver


@pytest.fixture
def source(t):
    return t.home.with_name("old")


async def test_it_ends_as_a_fresh_import_does(t, source, tmp_path, snapshot, imported_into):
    result = await t("import", source)
    fresh, expected = await imported_into(tmp_path / "fresh", source)
    assert set(result["imported"].values()) == {0}
    assert result["also"] == fresh["also"]
    assert snapshot(t)[1:] == expected[1:]
    assert {each["name"] for each in (await t("who"))["personas"] if not each["retired"]} == {
        *("basecamp", "ridge-001", "meadow", "Vega", "comet")
    }
    assert "I keep the base" in (await t("prompt --as basecamp"))["text"]
    assert (await t("doctor"))["ok"]


async def test_a_letter_that_was_edited_in_between_is_updated(t, source):
    file = source / "ChatTavern/baton/letters/meadow/20260515T120000Z.md"
    file.write_text(file.read_text(encoding="utf-8") + "\nPS: bring oil.", encoding="utf-8")
    result = await t("import", source)
    assert (result["updated"], result["imported"]["letters"]) == (1, 0)
    assert (await t("letter read --as meadow"))["text"].endswith("PS: bring oil.")


async def test_names_that_were_used_here_stay_as_they_are(t, source):
    await t("post hello --as nobody")
    await t("post hello --as Vega")
    await t("import", source)
    assert t.sql("SELECT retired_at FROM personas WHERE name IN ('nobody', 'Vega-2')") == [(None,), (None,)]
