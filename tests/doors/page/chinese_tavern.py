"""A made-up tavern kept in Traditional Chinese: with a running bot, a mind, hooks, and a long chat."""

import io
import json
from datetime import UTC, datetime

from PIL import Image

from bot.core import i18n
from tests.support import model_server
from tests.support.bot_process import BotProcess
from tests.support.driver import command
from tests.support.hearing import handled
from tests.support.loopback import CHANNEL, TIM, Discord, until

DECISION = "我們決定倉庫的屋頂改用鐵皮。"


async def fill(t):
    i18n.use("zh-TW")
    t.set(language="zh-TW", brief_budget=10_000)
    t.tavern.now = lambda: datetime.now(UTC)
    await t.populate()
    await _a_long_chat(t)
    await _through_discord(t)
    await _dreams(t)
    await _work(t)


async def _a_long_chat(t):
    await t("post '第一天：**英倫魔法師**來過。' --tag 開張 --as meadow")
    for number in range(400):
        await t("post --as meadow", f"第 {number} 次澆水，{'北邊' if number % 2 else '南邊'}的田。")
    await t("post '他後來沒再來。' --reply-to 1 --as ridge-001")
    await t("post --as meadow", "@Tim 水泵壞了。" + "我量了很多次。" * 60 + "我打算整個換掉，可以嗎？")
    await t("todo add --for Tim '去買**種子**' --as ridge")
    await t("dialogue open '我們還是同一個人嗎？' --to ridge-001 --as ridge")


async def _through_discord(t):
    Image.new("RGB", (64, 48), "#35804f").save(picture := io.BytesIO(), "PNG")
    async with Discord() as discord:
        bot = BotProcess(t.home, discord)
        try:
            await bot.start("quick-settle", language="zh-TW", channel_id=CHANNEL)
            await handled(t, await discord.say(TIM, "田裡的樣子", files={"麥田.png": picture.getvalue()}))
            await handled(t, await discord.say(TIM, "@ridge 請記住：閥門往左開。"))
            await until(lambda: not t.sql("SELECT 1 FROM downloads") and "閥門" in t.memory_text())
        finally:
            await bot.kill()


async def _dreams(t):
    await t("note --as ridge", DECISION)
    edit = {"op": "add", "file": "memory/projects/decisions.md", "source": f"memory/{datetime.now(UTC):%Y-%m-%d}.md"}
    async with model_server.mind(t, lambda _request: model_server.result({"edits": [edit | {"quote": DECISION}]})):
        assert (await t("dream run --force --as ridge"))["status"] == "dreamed"
    t.set(mind="none")
    await t("sleep --as ridge-001", "給醒來的我：\n\n這次的心得大概是水泵的根因在濾網。")
    await t("dream run --force --as ridge-001")


async def _work(t):
    await t("lesson add '不要強推主線。' --on-command 'push --force' --as ridge")
    await t("topic write 水泵 '濾網換好了，還沒試車。' --as ridge")
    await t("letter write --as meadow", "很長的一封信。" * 3000)
    for name, line in (("SessionStart", ""), ("PreToolUse", "git push --force"), ("PermissionRequest", "rm -r 苗圃")):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(t.home.parent), "source": "startup"}
        event |= {"tool_name": "Bash", "tool_input": {"command": line}}
        command(t.home, "hook", "--client", "claude-code", "--as", "ridge", feed=json.dumps(event))
