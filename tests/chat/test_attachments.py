import base64
import io
import json
import random
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from bot.core.operations import Door
from bot.core.runner import Ticket
from bot.doors.mcp.server import Peer
from tests.support.driver import command


@pytest.fixture
async def posted(t, tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "shot.png")
    await t("post look --attach shot.png --as ridge")
    return tmp_path / "shot.png"


async def over_mcp(t, *words):
    return await Peer(t.tavern, Ticket(Door.MCP, pinned_to="meadow")).call(1, "tavern", {"args": list(words)})


async def test_a_reader_is_given_the_file_and_the_command_that_shows_it(t, posted):
    page = await t("read --as meadow")
    [file] = page["messages"][0]["attachments"]
    assert Path(file["path"]).read_bytes() == posted.read_bytes()
    assert "📎 shot.png (image/png, 1 kB) → `tavernkeep attachment show 1 1`" in page["said"]


async def test_over_mcp_an_image_is_image_content(t, posted):
    image = (await over_mcp(t, "attachment", "show", "1")).content[1]
    assert (image.mime_type, base64.b64decode(image.data)) == ("image/png", posted.read_bytes())


async def test_over_mcp_a_large_image_is_shrunk_and_a_false_one_is_not_sent(t, tmp_path):
    Image.frombytes("RGB", (2400, 600), random.Random(0).randbytes(2400 * 600 * 3)).save(tmp_path / "large.png")
    (tmp_path / "false.png").write_text("<html>")
    (tmp_path / "notes.txt").write_text("a line")
    await t("post look --attach large.png --attach false.png --attach notes.txt --as ridge")
    large, false, notes = [(await over_mcp(t, "attachment", "show", "1", number)).content[-1] for number in "123"]
    assert Image.open(io.BytesIO(base64.b64decode(large.data))).size == (2000, 500)
    assert "no PNG" in false.text
    assert notes.text.endswith("> a line")


async def test_only_the_command_line_attaches(t, posted):
    assert (await over_mcp(t, "post", "--attach", str(posted), "hello")).is_error


async def test_what_cannot_be_attached_or_shown_is_refused_with_its_cause(t, posted, tmp_path):
    assert "missing.png" in await t.refused("file", "post x --attach missing.png --as ridge")
    await t.refused("unreadable", "post x --attach . --as ridge")
    await t.refused("unknown_attachment", "attachment show 1 2")
    await t.refused("unknown_message", "attachment show 9")
    (tmp_path / "more.bin").write_bytes(b"x" * 2000)
    t.set(attachment_store_mb=0.001)
    await t.refused("store_full", "post x --attach more.bin --as ridge")
    t.set(attachment_limit_mb=0.001)
    await t.refused("too_long", "post x --attach more.bin --as ridge")
    Path((await t("attachment show 1"))["path"]).unlink()
    assert "gone" in await t.refused("not_stored", "attachment show 1")


async def test_a_backup_holds_the_files(t, posted, tmp_path):
    await t("backup all.zip")
    assert command(tmp_path / "new", "restore", "all.zip").returncode == 0
    path = Path(command(tmp_path / "new", "attachment", "show", 1).stdout.strip())
    assert (path.parent.parent.name, path.read_bytes()) == ("new", posted.read_bytes())


async def test_an_export_holds_the_files(t, posted, tmp_path):
    await t("export copy")
    [message] = (tmp_path / "copy").glob("ChatTavern/rooms/*/messages/*/*.json")
    [ref] = json.loads(message.read_bytes())["refs"]
    assert (ref["label"], (tmp_path / "copy" / ref["path"]).read_bytes()) == ("shot.png", posted.read_bytes())


async def shown(t, name):
    seq = (await t(f"post look --attach {name} --as ridge"))["seq"]
    content = (await over_mcp(t, "attachment", "show", str(seq))).content
    return Image.open(io.BytesIO(base64.b64decode(content[1].data))) if content[1:] else content[0].text


async def test_a_screenshot_has_at_most_2000_pixels_a_side(t, tmp_path):
    Image.new("RGB", (3840, 2160), "blue").save(tmp_path / "screen.png")
    assert (await shown(t, "screen.png")).size == (2000, 1125)


@pytest.mark.parametrize(("size", "upright"), [((2600, 1950), (1500, 2000)), ((40, 30), (30, 40))])
async def test_a_phones_photo_is_upright(t, tmp_path, size, upright):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.new("RGB", size).save(tmp_path / "photo.jpg", exif=exif)
    assert (await shown(t, "photo.jpg")).size == upright


@pytest.mark.parametrize("colour", ["black", "white"])
@pytest.mark.parametrize("width", [9000, 900])
async def test_a_shape_on_no_background_can_be_seen(t, tmp_path, colour, width):
    drawing = Image.new("RGBA", (width, 600))
    drawing.paste(colour, (100, 100, 800, 500))
    drawing.save(tmp_path / "drawing.png")
    darkest, lightest = (await shown(t, "drawing.png")).convert("L").getextrema()
    assert lightest - darkest > 200


async def test_a_long_text_gives_its_start_and_any_other_file_the_reason_why_not(t, tmp_path):
    (tmp_path / "long.log").write_text("開始\n" + "日誌\n" * 200_000, encoding="utf-8")
    (tmp_path / "old.txt").write_text("會議記錄", encoding="big5")
    text = await shown(t, "long.log")
    assert ("only its start" in text, "> 開始" in text, len(text) < 31_000) == (True, True, True)
    assert "Big5" in await shown(t, "old.txt")
