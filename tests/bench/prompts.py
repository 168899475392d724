"""What prompts bring up unasked: python -m tests.bench.prompts HOME PERSONA PROMPTS.

HOME is a tavern, which is copied. PROMPTS is a JSON list of {"prompt": TEXT, "lessons": [ID, ...]}, where the ids are
of the lessons on the prompt's subject, and none means that it is unrelated. A prompt on a memory entry has
"entry": SOME WORDS OF IT instead. Each prompt meets an empty window.
"""

import asyncio
import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from bot.lessons import bearing
from bot.memory import audit
from bot.people import names
from storage import conversations
from tests.support.driver import Driver


async def measure(home, name, cases):
    async with Driver(home).tavern as tavern:
        async with tavern.read() as tx:
            persona = await names.find_persona(tx, name)
        await audit.refresh(tavern, persona)
        await bearing.prepare(tavern, persona)
        about, of_entries, unrelated = [], [], []
        for number, case in enumerate(cases):
            async with tavern.write() as tx:
                window = await conversations.touch_window(tx, persona.id, f"prompt {number}", tx.stamp)
                text = "".join(
                    each.text
                    for each in await bearing.on_prompt(tx, await names.find(tx, name), window, case["prompt"], "")
                )
            brought = set(map(int, re.findall(r"^Lesson (\d+) ·", text, re.MULTILINE)))
            if "entry" in case:
                of_entries.append(case["entry"] in text)
            elif case["lessons"]:
                about.append(bool(brought & set(case["lessons"])))
            else:
                unrelated.append(bool(text))
    print(f"Prompts that bring their lesson: {sum(about)} of {len(about)}")
    print(f"Prompts that bring their memory entry: {sum(of_entries)} of {len(of_entries)}")
    print(f"Unrelated prompts that bring anything: {sum(unrelated)} of {len(unrelated)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(
            sys.argv[1], Path(folder, "home"), ignore=shutil.ignore_patterns("backups", "attachments")
        )
        asyncio.run(measure(copy, sys.argv[2], json.loads(Path(sys.argv[3]).read_text(encoding="utf-8"))))
