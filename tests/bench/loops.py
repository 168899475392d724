"""Post every message of a file-based tavern again, at its own time, and count the days on which the loop guard trips.

python -m tests.bench.loops FOLDER
"""

import asyncio
import io
import sys
import tempfile
from contextlib import redirect_stderr
from datetime import datetime
from pathlib import Path

from bot.chat import messages
from storage import people
from tests.support.driver import Driver

HISTORY = """SELECT at, actor_id, persona_id, reply_to, text FROM messages
    WHERE imported AND room = 'tavern' AND kind != 'notice' AND actor_id ORDER BY at"""


async def main(source, home):
    driver = Driver(home)
    async with driver.tavern:
        with redirect_stderr(io.StringIO()):
            await driver("import", source)
        rows = driver.sql(HISTORY)
        async with driver.tavern.write() as whole:
            for at, actor, persona, reply_to, text in rows:
                whole.now, whole.stamp = datetime.fromisoformat(at), at
                is_there = reply_to and await whole.value("SELECT 1 FROM messages WHERE seq = ?", reply_to)
                draft = messages.NewMessage(text, reply_to=reply_to if is_there else None)
                await messages.post(whole, await people.speaker(whole, actor, persona), draft)
                whole.warnings.clear()
        trips = driver.sql("SELECT at, text FROM messages WHERE kind = 'notice' AND NOT imported")
    print(f"{len(rows):,} messages on {len({row[0][:10] for row in rows})} days. The guard tripped {len(trips)} times.")
    for at, text in trips:
        print(at, text)
    return bool(trips)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(asyncio.run(main(Path(sys.argv[1]).resolve(), Path(folder) / "home")))
