"""How well `today` picks the messages that ask the owner: `python -m tests.bench.questions HOME LABELS`.

HOME is a tavern with a real chat in it. LABELS is a JSON object that maps message numbers to {"asks": true or false}.
"""

import json
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from bot.chat import asking


def main(home, labels):
    with closing(sqlite3.connect(Path(home) / "tavern.db")) as database:
        [(owner,)] = database.execute("SELECT name FROM actors WHERE role = 'owner'")
        texts = dict(database.execute("SELECT seq, text FROM messages WHERE room = 'tavern'"))
    labelled = {int(seq): label["asks"] for seq, label in json.loads(Path(labels).read_bytes()).items()}
    real = {seq for seq, asks in labelled.items() if asks}
    shown = {seq for seq in labelled if asking.last_ask(texts[seq], [owner], is_addressed=False)}
    sys.stdout.write(
        f"Of {len(labelled)} messages, {len(real)} ask. Shown: {len(shown)}, rightly: {len(shown & real)}.\n"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
