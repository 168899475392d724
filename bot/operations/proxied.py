"""A person's message that a proxy such as PluralKit deletes, and posts again through a webhook under another name."""

import json
from datetime import timedelta

from bot import clock
from bot.operations.channel_messages import Heard
from bot.tavern import attachments, mentions
from bot.tavern.context import Tavern
from storage import channel, messages, roster

WINDOW = timedelta(seconds=10)


async def take_as_copy(tavern: Tavern, heard: Heard, typed: str, *, is_known_proxy: bool) -> bool:
    """Put a proxy's copy in its original's place in the record, and return whether the message was one.

    The original has been acted on and paid for. The copy lacks only the marks that asked for the proxy.
    """
    async with tavern.write(heard.at) as tx:
        typed = await mentions.with_names(tx, typed, heard.names)
        origin, since = heard.origin, clock.stamp(heard.at - WINDOW)
        for original in await messages.by_people_before(tx, origin.channel_id, origin.message_id, since):
            is_same = typed in original.text if typed else bool(heard.attachments and original.files)
            if is_same and (original.deleted or is_known_proxy) and original.actor_id:
                # The original's files are deleted with it.
                files = attachments.from_discord(tx, await roster.actor(tx, original.actor_id), heard.attachments)
                await channel.mark_handled(tx, origin.message_id)
                await messages.change(
                    tx,
                    original,
                    discord_id=origin.message_id,
                    sender=heard.author.display_name,
                    text=typed,
                    attachments=json.dumps(files),
                    deleted=False,
                )
                if attachments.is_waiting(files):
                    await messages.queue_download(tx, original.seq)
                return True
    return False
