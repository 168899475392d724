"""The one webhook through which personas post under their own names."""

import logging
import re
import time

import discord

from bot.channel import retries
from bot.channel.context import ChannelContext
from storage import channel

log = logging.getLogger(__name__)
REST_SECONDS = 600


def allowed_name(name: str) -> str:
    """Return the name in a form that a webhook may use.

    Discord refuses a webhook name with `discord` or `clyde` in it.
    """
    return re.sub("(?i)(dis|cl)(cord|yde)", r"\1·\2", name)[:80]


class Webhook:
    """The channel's webhook, found or made on first use.

    The webhook's token is fetched from Discord at each start and never stored, so no backup holds it.
    """

    def __init__(self, client: ChannelContext) -> None:
        self.client = client
        self._found: discord.Webhook | None = None
        self._resting_until = 0.0

    def forget(self) -> None:
        """Drop the cached webhook. Discord bans clients that keep calling a webhook that is gone."""
        self._found = None

    async def get(self) -> discord.Webhook | None:
        if self._found or not self.client.permissions.manage_webhooks or time.monotonic() < self._resting_until:
            return self._found
        place = self.client.channel
        try:
            here = [each for each in await place.webhooks() if each.channel_id == place.id]
            ours = [each for each in here if each.token and each.user == self.client.user]
            found = ours[0] if ours else await place.create_webhook(name="tavernkeep")
        except discord.HTTPException as error:
            if retries.is_temporary(error):
                raise
            log.warning("No webhook, so personas post with a prefix: %s", error)
            self._resting_until = time.monotonic() + REST_SECONDS
            return None
        async with self.client.tavern.write() as tx:
            await channel.add_own_webhook(tx, found.id)
        self.client.own_webhooks.add(found.id)
        self._found = found
        return found
