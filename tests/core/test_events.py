import pytest

from bot import commands
from bot.channel.client import TavernClient
from bot.core import events
from cogs.loading import COGS


def kinds(event):
    """The kinds of all the events below a class. Loading the commands and the cogs has defined them."""
    return [
        *([event.kind] if "kind" in vars(event) else []),
        *(k for each in event.__subclasses__() for k in kinds(each)),
    ]


async def test_every_event_has_a_renderer_of_its_own(empty):
    async with TavernClient(empty.tavern, COGS) as client:
        for cog in COGS:
            await client.add_cog(cog(client))
        commands.everything()
        assert sorted(client.delivery.renderers) == sorted(kinds(events.Event)) != []


async def test_events_are_stored_under_the_released_keys(t):
    t.set(channel_id=20)
    await t("trigger register ship value")
    await t("post ship --as ridge")
    await t("pause")
    assert t.sql("SELECT kind, ref, (SELECT group_concat(key, ' ') FROM json_each(payload)) FROM outbox") == [
        ("post", 1, "name avatar answers ping"),
        ("injection", 1, "name free fired already_fired fee balance"),
        ("notice", None, "text"),
    ]


async def test_an_event_published_in_a_read_is_an_error(t):
    async with t.tavern.read() as tx:
        with pytest.raises(RuntimeError, match="outside a write"):
            await tx.publish(events.Notice(text="hello"))


async def test_an_event_published_after_the_commit_is_an_error(t):
    async with t.tavern.write() as tx:
        pass
    with pytest.raises(RuntimeError, match="outside a write"):
        await tx.publish(events.Notice(text="hello"))


async def test_a_write_that_fails_stores_none_of_its_events(t):
    t.set(channel_id=20)
    with pytest.raises(LookupError):
        async with t.tavern.write() as tx:
            await tx.publish(events.Notice(text="hello"))
            raise LookupError
    await t("pause")
    assert t.sql("SELECT count(*) FROM outbox") == [(1,)]
