"""Chat: what is written in the channel, and how posts from other doors look in it."""

import asyncio
from dataclasses import replace

import discord
from discord.ext import commands

from bot.channel.outbound import parts, splitting
from bot.channel.outbound.parts import Part
from bot.chat import attachments
from bot.chat.events import MessagePosted, PostsFolded
from bot.core import clock
from bot.core.events import Notice
from bot.core.i18n import _
from bot.core.text import one_line, quote, width
from cogs.base import TavernCog
from storage.files import file_store

MOST_NOTICE_PARTS = 8


class Chat(TavernCog):
    async def cog_load(self) -> None:
        self.client.delivery.draws(MessagePosted, self.draw_post)
        self.client.delivery.draws(Notice, self.draw_notice)
        self.client.delivery.draws(PostsFolded, self.draw_backlog)

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        if self.client.is_tavern(message.channel):
            await self.client.inbound.message(message)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        message = event.message
        if self.client.is_tavern(message.channel):
            await self.client.inbound.edit(message)

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._delete(event.channel_id, {event.message_id})

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._delete(event.channel_id, event.message_ids)

    async def _delete(self, channel_id: int, message_ids: set[int]) -> None:
        place = self.client.get_channel(channel_id)
        if place is None or self.client.is_tavern(place):  # An archived thread is not in the cache.
            await self.client.inbound.delete(message_ids)

    async def draw_post(self, event: MessagePosted) -> list[Part]:
        excerpt = discord.utils.escape_markdown(one_line(event.excerpt, 100), ignore_links=False).replace(
            "://", ":\u200b//"
        )
        answers = f"-# ↩ #{event.answers} {excerpt}".rstrip() + "\n" if event.answers else ""
        tag = f"-# 🏷️ {discord.utils.escape_markdown(event.tag, ignore_links=False)}\n" if event.tag else ""
        found = parts.from_text(tag + answers + event.text, event.ping, name=event.name, avatar=event.avatar)
        for number, (name, file) in enumerate(event.files):
            # One message for each file, so that a file that is too large does not make the others fail.
            has_space = not number and width(found[-1].text) < parts.TEXT_LIMIT // 2
            part = found.pop() if has_space else replace(found[-1], text="", files={}, continues=True)
            part.text_without_files = f"{part.text}\n📎 {name}: {attachments.showing(event.ref, number + 1)}".lstrip()
            try:
                part.files = {
                    name: await asyncio.to_thread(file_store.path_of(self.tavern.settings.home, file).read_bytes)
                }
            except FileNotFoundError:
                part.text = part.text_without_files
            found.append(part)
        return found

    async def draw_notice(self, event: Notice) -> list[Part]:
        found = parts.from_text(event.text, event.ping)
        if len(found) > MOST_NOTICE_PARTS:
            cut_short = (
                splitting.clip(found[0].text, 1500)
                + "\n"
                + _("The rest is too long for the channel, and Discord takes no file here.")
            )
            return [replace(found[0], files={"result.txt": event.text.encode()}, text_without_files=cut_short)]
        return found

    async def draw_backlog(self, event: PostsFolded) -> list[Part]:
        folded = event.items
        posts = [each for each in folded if each["kind"] == "post"]
        counted = posts or folded
        sections = [
            f"#{each['seq']} {clock.local(each['at'], self.tavern.settings.zone)} {each['name']}\n{quote(each['text'])}"
            if each["kind"] == "post"
            else "\n".join(f"⚡ #{each['seq']} {fire['key']}\n{quote(fire['value'])}" for fire in each["fired"])
            for each in folded
        ]
        summary = _(
            "📜 {count} posts piled up, #{first} to #{last}. They are all in the file.",
            count=len(counted),
            first=counted[0]["seq"],
            last=counted[-1]["seq"],
        )
        ping = list(dict.fromkeys(actor for each in posts for actor in each.get("ping", [])))[: parts.MOST_PINGS]
        pointer = _(
            "📜 {count} posts piled up. `!read --since {seq}` shows them.",
            count=len(counted),
            seq=counted[0]["seq"] - 1,
        )
        return [
            Part(summary, files={"posts.txt": "\n\n".join(sections).encode()}, ping=ping, text_without_files=pointer)
        ]
