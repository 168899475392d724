"""Sending one part to Discord: under its persona's name if possible, and without its files if they are refused."""

import copy
import io
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import discord

from bot.channel import retries
from bot.channel.outbound import parts
from bot.channel.outbound.parts import Part
from bot.channel.outbound.webhook import Webhook, allowed_name
from bot.core.i18n import _, listed
from bot.core.tavern import Tavern
from storage import jobs, people
from storage.db.outbox import Item
from storage.files import textfiles

log = logging.getLogger(__name__)
Destination = discord.TextChannel | discord.Thread


@dataclass(frozen=True)
class Target:
    """Where a part goes, the message that it replies to, and the bot that it answers."""

    place: Destination
    reply_to: int | None
    mention: int | None


def thread_of(place: object) -> discord.abc.Snowflake:
    return place if isinstance(place, discord.Thread) else discord.utils.MISSING


async def send(webhook: Webhook, target: Target, part: Part, marker: str, item: Item) -> discord.Message:
    """Send a part. If Discord refuses its files, send it without them, and record the problem for `doctor`."""
    try:
        return await _send(webhook, target, part, marker, item)
    except discord.HTTPException as error:
        if not part.files or error.status not in (403, 413) or webhook.client.is_silenced:
            raise
        problem = _(
            "Discord refused {files}, so a post went without: {why}",
            files=listed(part.files),
            why=retries.cause_of(error),
        )
    sent = await _send(
        webhook, target, replace(part, files={}, text=part.text_without_files or part.text), marker, item
    )
    async with webhook.client.tavern.write() as tx:
        await jobs.set_aside(tx, "files", tx.stamp, problem)
    return sent


async def _accounts(tavern: Tavern, part: Part) -> list[int]:
    async with tavern.read() as tx:
        actors = [actor for actor in part.ping if not part.continues or await people.has_bot(tx, actor)]
        return [each for actor in actors for each in (await people.discord_ids(tx, actor))[:2]]


def _files(part: Part) -> list[discord.File]:
    return [discord.File(io.BytesIO(data), name) for name, data in part.files.items()] or discord.utils.MISSING


async def _send(webhook: Webhook, target: Target, part: Part, marker: str, item: Item) -> discord.Message:
    client, place = webhook.client, target.place
    users = list(dict.fromkeys(filter(None, [target.mention, *await _accounts(client.tavern, part)])))
    part = replace(part, embeds=copy.deepcopy(part.embeds))  # Signing changes a footer, and there may be a second try.
    content = parts.signed(part, " ".join(f"<@{user}>" for user in users), marker)
    mentions = discord.AllowedMentions(
        everyone=False, roles=False, replied_user=False, users=[discord.Object(user) for user in users]
    )
    if part.name and (sent := await _send_as_persona(webhook, place, part, content, mentions)):
        return sent
    options: dict[str, Any] = {"embeds": part.embeds, "silent": part.silent, "allowed_mentions": mentions}
    if part.files:
        options["files"] = _files(part)
    if part.buttons:
        options["view"] = view = discord.ui.View(timeout=None)
        for button in part.buttons:
            view.add_item(button)
    if target.reply_to and client.permissions.read_message_history:
        options["reference"] = discord.MessageReference(
            message_id=target.reply_to, channel_id=place.id, fail_if_not_exists=False
        )
    prefix = f"[persona: {part.name}]" + ("\n" if content[0] in "`#>-" else " ") if part.name else ""
    return await place.send(
        prefix + content or None, nonce=textfiles.fingerprint(f"{marker} {item.at}")[:25], **options
    )


async def _send_as_persona(
    webhook: Webhook, place: Destination, part: Part, content: str, mentions: discord.AllowedMentions
) -> discord.Message | None:
    """Send the part through the webhook, under the persona's name. Return None when the bot has to post it itself."""
    hook = await webhook.get()
    if hook is None:
        return None
    try:
        sent = await hook.send(
            content,
            username=allowed_name(part.name or ""),
            avatar_url=part.avatar or discord.utils.MISSING,
            allowed_mentions=mentions,
            files=_files(part),
            thread=thread_of(place),
            wait=True,
        )
    except discord.HTTPException as error:
        if error.status in (401, 404):
            webhook.forget()
            raise ConnectionError("the webhook is gone, and a new one will be made") from error
        if retries.is_temporary(error):
            raise
        log.warning("Discord refused a post under the name of %s: %s", part.name, error)
        return None
    if sent.channel.id != place.id:
        webhook.forget()
        with suppress(discord.HTTPException):
            await sent.delete()
        raise ConnectionError("the webhook was moved to another channel, and a new one will be made")
    return sent
