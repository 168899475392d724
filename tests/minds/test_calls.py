import asyncio

import pytest

from bot.core.errors import Refusal
from tests.support import model_server as server


async def failure(t, line="chat -p hello --as ridge"):
    with pytest.raises(Refusal) as caught:
        await t(line)
    return caught.value


async def test_nothing_is_spent_unasked(t):
    assert "--mind" in await t.refused("no_mind", "chat -p hello --as ridge")


async def test_only_the_owner_chooses_a_mind_that_costs(t):
    await t.refused("owner_only", "persona set --mind codex", pinned="ridge")
    await t.refused("owner_only", "chat -p hello --mind codex", pinned="ridge")
    await t.refused("bad_mind", "persona set ridge --mind clever")


async def test_racing_calls_do_not_overspend(t):
    t.set(mind_calls_per_day=2)
    async with server.mind(t, lambda _request: "Hello.") as asked:
        done = await asyncio.gather(
            *(t(f"chat -p hi --conversation c{n} --as ridge") for n in range(5)), return_exceptions=True
        )
        assert len(asked) == 2
        assert [each.code for each in done if isinstance(each, Refusal)] == ["mind_budget"] * 3
        t.later(days=1)
        assert (await t("chat -p hi --as ridge"))["reply"] == "Hello."


async def test_the_token_limit_holds_before_the_call(t):
    t.set(mind="mock", mind_tokens_per_day=100)
    assert "TAVERN_MIND_TOKENS_PER_DAY" in (await failure(t)).message


async def test_a_failing_mind_rests_and_its_key_stays_out_of_sight(t):
    t.set(mind_api_key="a-key-of-ours")
    async with server.mind(t, lambda _request: server.error(401, "bad key a-key-of-ours")) as asked:
        failures = [await failure(t) for _try in range(4)]
        assert [each.code for each in failures] == ["mind_failed"] * 3 + ["mind_resting"]
        assert len(asked) == 3
        t.later(minutes=5)
        assert (await failure(t)).code == "mind_failed"
    doctor = await t("doctor")
    assert "bad key [secret]" in doctor["problems"][0]
    assert doctor["minds"][0]["calls_today"] == 4
    assert not t.holds("a-key-of-ours")
    assert "a-key-of-ours" not in failures[0].message


async def test_a_slow_mind_is_given_up(t):
    t.set(mind_timeout=0.1)
    async with server.mind(t, lambda _request: asyncio.sleep(1, "Late.")):
        assert "no answer in 0.1 s" in (await failure(t)).message


async def test_a_coding_agent_that_is_not_installed_is_named(t, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path))
        assert "`codex` is not on the PATH" in (await t("persona set ridge --mind codex"))["warnings"][0]
