import json

import pytest

from bot.jobs import stand_ins
from tests.support import model_server as server


@pytest.fixture(autouse=True)
async def _away(t):
    t.set(mind="mock", channel_id=20)
    await t("persona set ridge --stand-in")


async def said_after(t, seconds=120):
    t.later(seconds=seconds)
    await stand_ins.answer_all(t.tavern)
    return [each for each in (await t("read --since 0 --as Tim"))["messages"] if each["stand_in"]]


async def test_it_answers_once_after_the_delay_and_changes_nothing_else(t):
    await t("trigger register quince 'A key.'")
    await t("post '@ridge and @meadow: quince?' --as Tim")
    await t("ding send ridge medlar? --as Tim")
    await t("read --as meadow")
    assert await said_after(t, 119) == []
    before = t.sql("SELECT * FROM personas"), t.sql("SELECT * FROM ledger"), t.sql("SELECT * FROM dings")
    assert [each["reply_to"] for each in await said_after(t, 1)] == [1, None]
    assert len(await said_after(t)) == 2
    assert (t.sql("SELECT * FROM personas"), t.sql("SELECT * FROM ledger"), t.sql("SELECT * FROM dings")) == before
    assert json.loads(t.sql("SELECT payload FROM outbox")[-1][0])["name"] == "ridge (stand-in)"
    assert (await t("wait --from ridge --timeout 0 --as meadow"))["timed_out"]
    assert "I heard" not in (await t("dream begin --as ridge"))["text"]
    assert ["I heard: medlar?" in (await t("wake --as ridge"))["brief"] for _wake in range(2)] == [True, False]


@pytest.mark.parametrize("then", ["pause", "read --as ridge", "post here --as ridge", "actor set gemini --role guest"])
async def test_it_is_not_called(t, then):
    await t("post '@ridge quince?' --as meadow")
    await t(then)
    assert await said_after(t) == []


async def test_it_sees_nothing_private_has_no_tools_and_may_stay_silent(t):
    index = "- PUBLIC fact\n- PLANTED entry <!-- private -->\n  PLANTED too\n\n  - PLANTED as well\n- PUBLIC end"
    await t("memory write --as ridge", "MEMORY.md", index)
    await t("memory write --as ridge", "memory/PLANTED/topic.md", "PLANTED topic")
    for command in ("note", "letter write", "baton write", "dialogue open"):
        await t(f"{command} PLANTED --as ridge")
    await t("dialogue close 1 --keep PLANTED --as ridge")
    await t("ding send ridge PLANTED --private --as meadow")
    await t("post 'PUBLIC chat' --as meadow")
    await t("post '@ridge quince?' --as meadow")
    async with server.mind(t, lambda _request: "SILENT") as asked:
        assert await said_after(t) == []
    assert (len(asked), asked.text.count("PUBLIC"), "PLANTED" in asked.text) == (1, 3, False)
    assert "tools" not in asked[0]
