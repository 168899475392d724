"""A key goes only to the server that it was set for, and only the owner can raise what an actor may spend."""

import pytest

from bot.core import settings
from bot.minds import choice, providers
from bot.people.names import find_persona
from tests.support import model_server


async def key_sent(t, name):
    """Return the key and the host that the provider's own client would use."""
    async with t.tavern.read() as tx:
        client = providers.model_of(await choice.of(tx, await find_persona(tx, name)), {}).client
    return client.api_key, client.base_url.host


@pytest.fixture(autouse=True)
def _providers_own_keys(monkeypatch):
    for name in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{name}_API_KEY", f"{name.lower()}-own")
        monkeypatch.delenv(f"{name}_BASE_URL", raising=False)


async def test_another_provider_does_not_get_the_taverns_key(t):
    t.set(mind="anthropic:small", mind_api_key="for-anthropic")
    await t("persona set meadow --mind openai:small")
    assert await key_sent(t, "ridge") == ("for-anthropic", "api.anthropic.com")
    assert await key_sent(t, "meadow") == ("openai-own", "api.openai.com")


async def test_a_key_that_names_no_server_is_for_the_only_provider_in_use(t, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    t.set(mind_api_key="for-anthropic")
    await t("persona set ridge --mind anthropic:small")
    assert (await key_sent(t, "ridge"))[0] == "for-anthropic"
    await t("persona set meadow --mind openai:small")
    assert (await key_sent(t, "meadow"))[0] == "openai-own"


@pytest.mark.parametrize("mind", ["anthropic:small", "openai:small", "openai-responses:small"])
async def test_another_server_does_not_get_a_providers_own_key(t, mind):
    t.set(mind=mind, mind_base_url="http://127.0.0.1:9/v1")
    assert await key_sent(t, "ridge") == ("none", "127.0.0.1")


def test_a_folder_cannot_redirect_keys_memory_or_letters(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.env").write_text("TAVERN_MIND=anthropic:small\nTAVERN_MIND_API_KEY=for-anthropic\n")
    theirs = {"MIND_BASE_URL": "http://127.0.0.1:9", "MIND": "openai:x", "DREAM_MODEL": "openai:x", "LETTERS_DIR": "."}
    (tmp_path / ".env").write_text("".join(f"TAVERN_{name}={value}\n" for name, value in theirs.items()))
    found = settings.load()
    assert (found.mind, found.mind_base_url, found.dream_model, found.letters_dir) == ("anthropic:small", *[None] * 3)
    assert len(settings.passed_over(found)) == 4


def test_the_homes_key_stays_home_when_the_environment_names_another_server(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/.env").write_text("TAVERN_MIND=anthropic:small\nTAVERN_MIND_API_KEY=for-anthropic\n")
    monkeypatch.setenv("TAVERN_MIND", "anthropic:large")
    assert settings.load().mind_api_key
    monkeypatch.setenv("TAVERN_MIND", "openai:small")
    assert not settings.load().mind_api_key


async def test_a_persona_that_a_member_adds_brings_no_fresh_budget(t):
    async with model_server.mind(t, lambda _request: "Hello.") as asked:
        t.set(mind_calls_per_day=1)
        await t("chat -p hi --as meadow")
        await t("persona add brook", pinned="meadow")
        assert "budget" in await t.refused("mind_budget", "chat -p hi --as brook")
        await t("persona set brook --mind default")
        await t("chat -p hi --as brook")
    assert len(asked) == 2
