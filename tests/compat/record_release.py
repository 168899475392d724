"""Record what a release offers and stores: python -m tests.compat.record_release CHECKOUT FORMAT.

The record of the interface replaces the last one. The home and the backup are added, under the number of their format.
The checkout's code runs in this process. The archives hold no path of the machine: the git hooks are written
for a plain `python3`, the home is built with no command that stores its own path, and both are then searched.
"""

import asyncio
import json
import os
import re
import shutil
import sqlite3
import sys
import tempfile
import zlib
from contextlib import chdir, closing
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

from tests.compat import interface, scenario, shell

RELEASED = Path(__file__).resolve().parent / "released"
MORNING = datetime(2026, 3, 10, 9, tzinfo=UTC)  # three hours before the Driver's clock starts
CHANNEL = 20
LINES = """
init --owner Tim --language en --timezone UTC
actor add claude
actor add gemini --courier
actor link claude 300
actor link Tim 200
actor alias claude opus
persona add ridge --actor claude
persona add ridge-001 --fork-of ridge
persona add meadow --actor gemini
trigger register ship 'Run the tests.' --alias deploy
wake --as ridge
checkin --reframe 'Measure first.' --trap 'None so far.' --as ridge
post '@meadow ship it, 燈籠 and all' --as ridge
pay gemini 7 --why 'lamp oil' --request-id oil-1 --as claude
ding send meadow 'Is the lantern lit?' --as ridge
dialogue open 'Are we the same?' --to ridge-001 --as ridge
dialogue relay 1 --note 'By hand.'
dialogue close 1 --as ridge
dialogue open 'Which trap have you hit?' --to ridge-001 --as ridge
note 'Tim prefers tables in reports.' --as ridge
remember 'The lantern hangs by the door.' --as ridge
lesson add 'Trim the wick.' --as ridge
digest write 'One wake, mostly lanterns.' --as ridge
turn begin --as ridge
sleep 'Read the inbox first.' --baton 'Open: the oil.' --as ridge
wake --as meadow
pause
resume
"""
LINES_OF_FORMAT_2 = """
todo add 'Order wicks.' --as ridge
todo add 'Sweep the porch.' --for meadow --as ridge
todo done 2 --note Swept. --as meadow
ding send meadow 'Light the porch.' --cron '0 19 * * *' --as ridge
post 'The plan of the porch.' --attach 平面圖.txt --tag porch --as ridge
persona add spare --actor gemini
persona rename spare extra
persona retire extra
persona set extra --mind mock
"""


def use_checkout(checkout):
    """Import the checkout's code, with a clock that starts at MORNING."""
    sys.path.insert(0, str(checkout))
    from bot import clock

    assert Path(clock.__file__).is_relative_to(checkout), f"{clock.__file__} is not in {checkout}"
    started = datetime.now(UTC)
    clock.utc_now = lambda: MORNING + (datetime.now(UTC) - started)


def record_interface(checkout):
    shell.use_home(Path("interface").resolve())
    commands = re.findall(r"(?m)^## (.+)$", (checkout / "docs/commands.md").read_text(encoding="utf-8"))
    server = [sys.executable, "-P", "-m", "bot.main"], os.environ | {"PYTHONPATH": str(checkout)}
    write_json("commands.json", {command: interface.options(command) for command in commands})
    shell.run("actor add claude")
    write_json("mcp_tools.json", asyncio.run(interface.mcp_tools(*server)))
    settings = re.findall(r"(?m)^#(TAVERN_\w+)=(.*)$", (checkout / ".env.example").read_text(encoding="utf-8"))
    write_json("settings.json", dict(settings))
    codes = (checkout / "docs/errors.md").read_text(encoding="utf-8").partition("| What is wrong | Codes |")[2]
    write_json("error_codes.json", sorted(re.findall(r"`(\w+)`(?=,| \|\n)", codes)))


def record_entries():
    """Record the files that `connect` writes, with a word in the place of each path."""
    shell.use_home(Path("entries").resolve())
    shell.run("persona add ridge")
    files = {}
    for client in scenario.CLIENTS:
        (folder := Path(client)).mkdir()
        with patch.object(sys, "executable", "PYTHON"):
            shell.run(f"connect {client} --as ridge --transcripts --dir", folder)
        texts = {path: path.read_text(encoding="utf-8") for path in sorted(folder.rglob("*")) if path.is_file()}
        files[client] = {
            path.relative_to(folder).as_posix(): text.replace(Path("entries").resolve().as_posix(), "THE_HOME")
            for path, text in texts.items()
            if path.name != "SKILL.md"
        }
    write_json("entries.json", files)


def write_json(name, data):
    (RELEASED / name).write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8", newline="\n")


async def speak_in_discord():
    """Queue the events that no command line can: a held key and a welcome.

    These imports follow the layout of the checkout that is recorded.
    """
    from bot.operations import channel_messages as hearing
    from bot.tavern import chat, context

    from bot import settings

    tim, stranger = hearing.Author(200, "tim", human=True), hearing.Author(500, "wanderer", human=True)
    async with context.Tavern(settings.load()) as tavern:
        for number, (author, text) in enumerate([(tim, "ship now"), (tim, "ship again"), (stranger, "Hello.")], 1001):
            await hearing.chat_message(tavern, hearing.Heard(author, chat.Origin(number, CHANNEL), tavern.now(), text))


def build_home():
    shell.use_home(Path("tavern").resolve(), channel_id=CHANNEL)
    for line in LINES.strip().splitlines():
        shell.run(line)
    shell.run("ding reply --as ridge", shell.run("ding send ridge 'Has the oil come?' --as meadow")["id"], "It has.")
    asyncio.run(speak_in_discord())
    shell.run("memory write MEMORY.md --as meadow", scenario.BLOATED)
    shell.run("note 'The fig needs shade, because it scorches.' --as ridge")
    shell.run("dream run")
    Path("平面圖.txt").write_text("門朝南。", encoding="utf-8")
    for line in LINES_OF_FORMAT_2.strip().splitlines():
        shell.run(line)
    with patch.dict(os.environ, PATH=""):  # Without git, the write stays a row.
        shell.run("note 'The cellar key is under the mat.' --as ridge-001")
    with closing(sqlite3.connect("tavern/tavern.db", isolation_level=None)) as database:  # Its error names the folder.
        database.execute("UPDATE memory_writes SET problem = replace(problem, ?, '')", [str(Path.cwd())])
        database.execute("VACUUM")


def check_neutral(archive, paths):
    with ZipFile(archive) as opened:
        for name in opened.namelist():
            data = opened.read(name)
            data = zlib.decompress(data) if re.search(r"/objects/\w\w/\w+$", name) else data
            found = [path for path in paths if str(path).encode() in data]
            assert not found, f"{name} in {archive} holds {data[data.find(bytes(found[0])) - 80 :][:160]}"


def record_home(checkout, number):
    with patch.object(sys, "executable", "python3"):
        build_home()
        shell.run("backup backup.zip")
    shutil.make_archive("home", "zip", "tavern")
    for archive in ("home.zip", "backup.zip"):
        check_neutral(archive, [Path.cwd(), checkout, RELEASED.parents[2], sys.prefix, Path.home()])
        shutil.copyfile(archive, RELEASED / archive.replace(".", f"-{number}."))


def main(checkout, number):
    use_checkout(checkout)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        record_interface(checkout)
        write_json("json_fields.json", scenario.play())
        record_entries()
        record_home(checkout, number)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
