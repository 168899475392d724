from contextlib import suppress
from datetime import date
from pathlib import Path

from bot.upkeep import backup
from tests.support import shapes
from tests.support.hearing import delivered, handled, woken
from tests.support.loopback import AGENT, OTHER, TIM, until


async def files(t):
    return [file for each in (await t("read --since 0 --as Tim"))["messages"] for file in each["attachments"]]


async def downloaded(t):
    await until(lambda: not t.sql("SELECT 1 FROM downloads"))
    return await files(t)


async def test_a_members_file_is_kept_by_its_hash_and_a_guests_is_not(t, discord, bot):
    await bot.start("quick-settle")
    await discord.say(TIM, "look", files={"../../螢幕.png": b"pixels", "again.png": b"pixels"})
    await handled(t, await discord.say(OTHER, "", files={"guest.png": b"other"}))
    first, again, guests = await downloaded(t)
    assert (first["name"], first["type"], first["size"]) == ("../../螢幕.png", "image/png", 6)
    assert [Path(first["path"])] == [Path(again["path"])] == list((t.home / "attachments").iterdir())
    assert Path((await t("attachment show 1 2"))["said"]).read_bytes() == b"pixels"
    assert (guests["path"], guests["problem"]) == (None, "A guest's files are not kept.")


async def test_past_a_limit_the_name_is_kept_and_the_channel_is_told_why(t, discord, bot):
    await bot.start(attachment_limit_mb=0.001, attachment_store_mb=0.001)
    for name, data in {"huge.bin": b"x" * 1001, "fits.bin": b"y" * 600, "late.bin": b"z" * 600}.items():
        await handled(t, await discord.say(TIM, "", files={name: data}))
        found = await downloaded(t)
    assert [(each["name"], bool(each["path"])) for each in found] == [
        ("huge.bin", False),
        ("fits.bin", True),
        ("late.bin", False),
    ]
    await until(lambda: discord.said("TAVERN_ATTACHMENT_LIMIT_MB") and discord.said("TAVERN_ATTACHMENT_STORE_MB"))


async def test_a_slow_download_holds_nothing_up_and_is_finished_after_a_restart(t, discord, bot):
    discord.slow_files.clear()
    await bot.start()
    await discord.say(TIM, "@meadow look", files={"slow.png": b"pixels"})
    await handled(t, await discord.say(TIM, "@meadow after"))
    assert await woken(t, "meadow") == ["@meadow look", "@meadow after"]
    assert (await files(t))[0]["problem"] == "It is not downloaded yet."
    await bot.kill()
    t.sql(
        "UPDATE messages SET attachments = json_set(attachments, '$[0].url', ?) WHERE seq = 1", expired(await files(t))
    )
    discord.slow_files.set()
    await bot.start()
    assert Path((await downloaded(t))[0]["path"]).read_bytes() == b"pixels"


def expired(found):
    return found[0]["url"] + "?ex=past"


async def test_a_post_sends_its_files_under_its_personas_name(t, discord, bot, tmp_path):
    for name in ("圖.png", "log.txt"):
        (tmp_path / name).write_bytes(name.encode())
    await t("post results --attach 圖.png --attach log.txt --as meadow")
    for number in range(60):  # A backlog, which must not fold the files away.
        await t("post --as ridge", number)
    await bot.start()
    await delivered(t)
    sent = [each for each in discord.ours() if each["author"]["username"] == "meadow"]
    assert [discord.files[file["id"]] for each in sent for file in each["attachments"]] == [
        "圖.png".encode(),
        b"log.txt",
    ]
    assert "results" in sent[0]["content"]


async def test_a_file_that_discord_refuses_is_named_in_its_post(t, discord, bot, tmp_path):
    (tmp_path / "a.png").write_bytes(b"pixels")
    discord.refuses_uploads = True
    await bot.start()
    await t("post results --attach a.png --as meadow")
    [post] = await until(lambda: discord.said("results"))
    assert "a.png: `tavernkeep attachment show 1 1`" in post["content"]


async def test_a_file_keeps_its_own_name_and_one_in_an_embed_or_a_component_is_kept(t, discord, bot):
    await bot.start("quick-settle")
    url = discord.upload("c953b519a8c28c42.pdf", b"minutes")
    file = {"id": "5", "filename": "c953b519a8c28c42.pdf", "title": "會議記錄", "size": 7, "url": url, "proxy_url": url}
    component = {"type": 13, "file": {"url": discord.upload("log.txt", b"lines")}, "name": "log.txt", "size": 5}
    elsewhere = {"url": f"http://{discord.address}/elsewhere/attachments/1/2/a.png"}
    await handled(
        t,
        await discord.say(TIM, "", attachments=[file]),
        await discord.say(
            AGENT, "", **shapes.embed(image={"url": discord.upload("chart.png", b"pixels")}, thumbnail=elsewhere)
        ),
        await discord.say(AGENT, "", flags=shapes.COMPONENTS_V2, components=[{"type": 17, "components": [component]}]),
    )
    kept = [(each["name"], Path(each["path"]).read_bytes()) for each in await downloaded(t)]
    assert kept == [("會議記錄.pdf", b"minutes"), ("chart.png", b"pixels"), ("log.txt", b"lines")]


async def test_a_file_goes_with_the_last_message_that_has_it(t, discord, bot):
    def stored():
        with suppress(FileNotFoundError):  # The bot is removing one just now.
            return sorted(path.read_bytes() for path in t.home.glob("**/attachments/*"))

    await bot.start()
    first, second, edited = [await discord.say(TIM, "look", files={"a.png": data}) for data in (b"x", b"x", b"y")]
    await handled(t, first, second, edited)
    await downloaded(t)
    await backup.nightly(t.tavern, date(2026, 3, 9))
    await discord.delete(first)
    await discord.edit(edited, "look", attachments=[])
    await until(lambda: stored() == [b"x", b"x"])
    await discord.delete(second)
    await until(lambda: stored() == [])

    discord.slow_files.clear()
    await handled(t, late := await discord.say(TIM, "look", files={"late.png": b"z"}))
    await discord.delete(late)
    await until(lambda: len(t.sql("SELECT 1 FROM messages WHERE deleted")) == 3)
    discord.slow_files.set()
    await handled(t, await discord.say(TIM, "look", files={"kept.png": b"k"}))
    await until(lambda: stored() == [b"k"])
