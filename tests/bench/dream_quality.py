"""What dreams with no mind make of real notes: python -m tests.bench.dream_quality LABELS FOLDER [--show].

LABELS is JSON: {"workspaces": {NAME: {"notes": {PATH: {"lasting": [LINE...], "junk": [LINE...]}}}}}, and FOLDER/NAME
holds each workspace. Its labelled notes are dreamed one night at a time, from an empty memory.
"""

import asyncio
import json
import re
import sys
import tempfile
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from bot.core import dates
from bot.core.text import fold
from bot.dream.language import statements
from tests.support.driver import Driver


def words(text):
    return re.sub(r"[\W_]", "", fold(text))


def holds(entries, line):
    """Return whether one entry has four fifths of the line, by runs of four characters."""
    body = statements.BULLET.sub("", line, count=1) if statements.BULLET.match(line) else line
    own = words(statements.CLOCK.sub("", body, count=1) if statements.CLOCK.match(body) else body)
    runs = {own[start : start + 4] for start in range(len(own) - 3)}
    return bool(runs) and any(sum(run in entry for run in runs) >= 0.8 * len(runs) for entry in entries)


async def builtin_night(driver, _path):
    await driver("dream run --force --as dreamer")


async def dream_each(notes, night):
    """Return the entries in memory, and the candidates, after a night for each note."""
    offered = {}
    with tempfile.TemporaryDirectory() as folder:
        driver = Driver(Path(folder) / "home")
        async with driver.tavern:
            await driver("persona add dreamer")
            for path, text in notes.items():
                driver.now = datetime.combine(dates.find_day(path), datetime.max.time(), UTC)
                await driver("memory write --as dreamer", path, text)
                await night(driver, path)
                offered |= {each["id"]: each["text"] for each in (await driver("dream candidates"))["candidates"]}
        entries = [line for line in driver.memory_text("dreamer").splitlines() if "<!-- type:" in line]
    return entries, list(offered.values())


async def measure(labels, folder, night=builtin_night, *, show=False):
    counts = Counter()
    for name, workspace in labels["workspaces"].items():
        notes = {path: (folder / name / path).read_text(encoding="utf-8") for path in workspace["notes"]}
        entries, offers = await dream_each(notes, night)
        applied, offered = list(map(words, entries)), list(map(words, offers))
        counts.update(entries=len(entries), offers=len(offers))
        for path, numbers in workspace["notes"].items():
            for label in ("lasting", "junk"):
                for line in (notes[path].split("\n")[number - 1] for number in numbers.get(label, [])):
                    fate = "applied" if holds(applied, line) else "offered" if holds(offered, line) else "left"
                    counts.update([label, f"{label} {fate}"])
                    if show and f"{label} {fate}" in ("lasting left", "junk applied"):
                        print(f"{label} {fate}: {line[:100]}")
        if show:
            print(*entries, sep="\n")
    return counts


def report(counts):
    reached = counts["lasting applied"] + counts["lasting offered"]
    print(f"Entries: {counts['entries']}. Candidates: {counts['offers']}.")
    for name, part, whole, target in (
        ("Junk lines applied", counts["junk applied"], counts["junk"], "at most 2%"),
        ("Lasting lines applied", counts["lasting applied"], counts["lasting"], "none"),
        ("Lasting lines applied or offered", reached, counts["lasting"], "at least 60%"),
    ):
        print(f"{name}: {part} of {whole}, {part / whole:.1%} (target: {target})")


if __name__ == "__main__":
    found = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    report(asyncio.run(measure(found, Path(sys.argv[2]), show="--show" in sys.argv)))
