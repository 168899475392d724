"""The manual's pictures: the real cogs as simcord's preview draws them, and the owner's page, in Chromium.

uv run --with 'simcord[screenshot]==3.2.1' python -m tests.bench.pictures CHROMIUM
"""

import asyncio
import io
import sys
import tempfile
from datetime import UTC, datetime
from functools import partialmethod
from pathlib import Path

import simcord
from PIL import Image, ImageDraw, ImageFont
from playwright.async_api import BrowserType, async_playwright
from simcord.backend.cdn import CDN_BASE

from bot.channel.client import TavernClient
from bot.doors.page import page
from cogs.loading import COGS
from tests.support import lively
from tests.support.driver import ROOT, Driver

AVATARS = {"basecamp": "#b85c1c", "ridge-001": "#3573b5"}
NOTES = {
    "basecamp": [
        "Tim prefers tables over long prose.",
        "We decided to keep seed data in SQLite.",
        "Never deploy on Fridays.",
        "The pump's API docs are at https://pumps.example/docs",
        "Lesson: a migration needs a backup first.",
        "Reports go out every Monday.",
        "Tim dislikes alerts at night.",
        "We agreed to freeze the API tomorrow.",
    ],
    "小梅": [
        "截圖一律貼到頻道。",
        "",
        "Tim 喜歡簡短的回覆。",
        "",
        "決定改用繁體中文。",
        "刪檔之前必須先確認。",
        "",
        "教訓：時區要寫死。",
    ],
}


async def a_morning(t, tim, channel, deliver):
    await t("sleep 'Measure before you tune.' --baton 'Lantern work' --as basecamp")
    await t("trigger register 'ship it' 'Run the tests, then report back.'")
    await t("wake --as basecamp")
    await t("checkin --reframe 'measure before you tune' --trap 'none so far' --as basecamp")
    await t("post 'The lantern is fixed, so ship it.' --as basecamp")
    await t("post 'Good. I will take the pump.' --as ridge-001")
    await t("ding send ridge-001 'Did the short letters help?' --as basecamp")
    await t("dialogue open 'Are we the same?' --to ridge-001 --as basecamp")
    await deliver()


async def eight_nights(t, tim, channel, deliver):
    for night in range(8):
        t.sql("DELETE FROM outbox")
        for persona, notes in NOTES.items():
            if notes[night]:
                await t(f"note --as {persona}", notes[night])
        t.later(days=1)
        await t("dream run")
    await deliver()


def avatar(name, colour):
    """A name's initial on a colour, as the file that simcord shows in the place of a URL."""
    image = Image.new("RGB", (160, 160), colour)
    ImageDraw.Draw(image).text((80, 80), name[0].upper(), "white", ImageFont.load_default(92), "mm", stroke_width=2)
    image.save(file := io.BytesIO(), "PNG")
    return f"{name}.png", file.getvalue()


async def take(name, scene, height):
    with tempfile.TemporaryDirectory() as home:
        t = Driver(Path(home))
        t.now = datetime(2026, 1, 1, tzinfo=UTC)
        client = TavernClient(t.tavern, COGS)
        async with t.tavern, simcord.run(client) as env:
            bot = env.backend.bot_user
            bot.name, bot.avatar = "tavernkeep", "own"
            assets = {f"{CDN_BASE}/avatars/{bot.id}/own.png": avatar("tavernkeep", "#35804f")}
            guild = env.create_guild("Tim's server")
            channel, tim = guild.create_text_channel("tavern"), guild.add_member(env.create_user("Tim"))
            await env.settle()
            t.set(channel_id=channel.id)
            for line in (
                "actor add claude",
                "persona add basecamp --actor claude",
                "persona add ridge-001 --fork-of basecamp",
                "persona add 小梅 --actor claude",
            ):
                await t(line)
            for persona, colour in AVATARS.items():
                assets[url := f"https://avatars.example/{persona}.png"] = avatar(persona, colour)
                await t(f"persona set {persona} --avatar {url}")
            t.sql("UPDATE discord_accounts SET discord_id = ?", tim.id)
            await scene(t, tim, channel, client.delivery.drain)
            await env.settle()
            size = {"width": 760, "height": height}
            async with env.preview(channel, viewers=[tim], layout="channel", assets=assets, **size) as preview:
                await preview.screenshot(ROOT / "docs" / f"{name}.png", mode="viewport", allow_incomplete=True)


async def take_page():
    with tempfile.TemporaryDirectory() as folder:
        t = Driver(Path(folder) / "home")
        async with t.tavern, async_playwright() as playwright:
            await lively.fill(t)
            written = await page.write(t.tavern)
            tab = await (await playwright.chromium.launch()).new_page(viewport={"width": 1000, "height": 900})
            await tab.goto(Path(written.data["path"]).as_uri())
            await tab.screenshot(path=ROOT / "docs" / "view.png")


BrowserType.launch = partialmethod(BrowserType.launch, executable_path=sys.argv[1])
asyncio.run(take("channel", a_morning, 980))
asyncio.run(take("dream-report", eight_nights, 860))


asyncio.run(take_page())
