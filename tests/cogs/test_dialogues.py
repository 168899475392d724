import pytest


@pytest.fixture
async def envelope(server):
    await server.slash(server.ann, "dialogue open", {"text": "SECRET question"}, persona="ridge", to="ridge-001")
    return await server.posted()


async def answer(server):
    return await server.slash(server.ann, "dialogue reply", {"text": "SECRET answer"}, dialogue=1, persona="ridge-001")


async def test_an_envelope_pings_its_courier(server, envelope):
    assert f"<@{server.tim.id}>" in envelope.content


async def test_after_a_restart_the_buttons_work_for_the_courier_alone(server, envelope):
    await server.restart()
    for label in ("Read", "Relay"):
        for wrong in (server.eve, server.ann):
            assert (await server.press(wrong, envelope, label)).startswith("✗")
    assert "SECRET question" in await server.press(server.tim, envelope, "Read")
    assert "delivered" in await server.press(server.tim, envelope, "Relay")


async def test_an_old_envelope_does_not_relay_the_next_letter(server, envelope):
    await server.press(server.tim, envelope, "Relay")
    assert "awaiting" in await answer(server)
    assert "already delivered" in await server.press(server.tim, envelope, "Relay")


async def test_the_couriers_note_reaches_the_reader(server, envelope):
    await server.press(server.tim, envelope, "Relay")
    await answer(server)
    assert "delivered" in await server.slash(server.tim, "dialogue relay", dialogue=1, note="be kind")
    assert "be kind" in await server.slash(server.ann, "dialogue show", dialogue=1, persona="ridge")


async def test_an_open_dialogue_is_listed(server, envelope):
    assert "Dialogue 1" in await server.slash(server.ann, "dialogue list")


async def test_the_channel_sees_a_dialogue_close_but_none_of_its_letters(server, envelope):
    await server.press(server.tim, envelope, "Read")
    await server.press(server.tim, envelope, "Relay")
    await answer(server)
    await server.slash(server.tim, "dialogue relay", dialogue=1, note="be kind")
    await server.slash(server.ann, "dialogue show", dialogue=1, persona="ridge")
    assert "closed" in await server.slash(server.ann, "dialogue close", dialogue=1, persona="ridge")
    assert "is closed" in (await server.posted()).embeds[0].title
    for message in server.channel.history():
        assert "SECRET" not in f"{message.content}{[embed.to_dict() for embed in message.embeds]}"
