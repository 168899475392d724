"""The steps of "Add a feature" in docs/architecture.md work as written, and touch nothing else."""

import re
import shutil
import subprocess
import sys
import textwrap

from tests.support.driver import ROOT, environment

CHECK = """
import asyncio
from bot import api
from bot.channel.client import TavernClient
from bot.core import settings
from bot.core.tavern import Tavern
from bot.main import main
from bot.toasts import ToastRaised
from cogs.loading import COGS

async def draw():
    async with Tavern(settings.load()) as tavern, TavernClient(tavern, COGS) as client:
        for cog in COGS:
            await client.add_cog(cog(client))
        [part] = await client.get_cog("Toasts").draw(ToastRaised(by="ridge", to="meadow"))
        print(part.text, "toast" in client.delivery.renderers, client.tree.get_command("toast").description)

main()
asyncio.run(draw())
"""


async def test_a_toast_takes_two_files_and_one_line(t, tmp_path):
    for package in ("bot", "cogs", "storage"):
        shutil.copytree(ROOT / package, tmp_path / "source" / package)
    steps = (ROOT / "docs/architecture.md").read_text(encoding="utf-8").partition("## Add a feature")[2]
    for name, code in re.findall(r"in `(\w+/toasts.py)`.*?```python\n(.*?) *```", steps, re.DOTALL)[:2]:
        (tmp_path / "source" / name).write_text(textwrap.dedent(code), encoding="utf-8")
    table, line = tmp_path / "source/bot/commands.py", re.search(r"`bot/commands.py`: `(.*?)`", steps)[1]
    table.write_text(table.read_text().replace("MODULES = {", f"MODULES = {{{line}"))
    done = subprocess.run(
        [sys.executable, "-c", CHECK, "toast", "meadow", "--as", "claude"],
        cwd=tmp_path / "source",
        env=environment(t.home) | {"TAVERN_CHANNEL_ID": "20", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.stdout.splitlines() == ["Cheers!", "🍻 ridge drinks to meadow. True Raise a toast"], done.stderr
    assert t.sql("SELECT kind FROM outbox") == [("toast",)]
