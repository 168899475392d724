import re
import signal
from datetime import UTC, datetime, timedelta

from tests.support.loopback import AGENT, TIM, TOKEN, until


async def test_a_whole_day_goes_from_a_check_in_to_the_dream_report(t, discord, bot):
    bot.forked = False  # One test starts the bot from nothing, as a user does.
    await discord.say(AGENT, "said before the first start")
    await bot.start()

    await discord.say(AGENT, "[persona: summit 大小姐] 醒來了。")
    await until(lambda: discord.said("summit is checked in"))

    await discord.say(TIM, "!trigger register 待做清單 Finish the list, {persona}.")
    await discord.say(AGENT, "[persona: summit] 看待做清单")
    await until(lambda: discord.said("fee 1, balance 104"))

    await t("ding send summit 'did it help?' --as meadow")
    [card] = await until(lambda: discord.said("did it help?"))
    await discord.say(AGENT, "it did", reply_to=card)
    assert (await t("wait --timeout 60 --as meadow"))["dings"][0]["reply"] == "it did"

    await t("dialogue open 'PRIVATE question' --to summit --as ridge")
    await until(lambda: discord.said("waits for its courier"))
    for writer in ("summit", "ridge", "summit"):
        await discord.say(TIM, "!dialogue relay 1")
        await discord.say(AGENT, f"!dialogue reply --as {writer} 1 an answer")
    await until(lambda: discord.said("Dialogue 1 is closed"))
    assert discord.said("PRIVATE") == []

    await t("note 'Tim prefers tables in reports.' --as summit")
    await t("post '@everyone good night' --as meadow")
    await until(lambda: discord.said("good night"))
    assert await bot.stop() == 0

    night = datetime.now(UTC) + timedelta(seconds=8)
    await bot.start(dream_cron=f"{night.second} {night.minute} {night.hour} * * *")
    [report] = await until(lambda: discord.said("Dream report"), 120)
    assert ("added 1" in str(report["embeds"]), "tables" in str(report["embeds"])) == (
        True,
        False,
    )  # A note is private.
    assert report["flags"] & 4096  # silent
    bot.process.send_signal(signal.SIGINT)
    assert await bot.process.wait() == 0

    texts = [message["text"] for message in (await t("read --since 0 --as Tim"))["messages"]]
    assert len(texts) == 5
    assert [text for text in texts if text.startswith("!") or "first start" in text] == []
    assert not re.search(f"Traceback|{TOKEN}|hook-secret", bot.output)
