"""Recall against plain FTS5: python -m tests.bench.recall [--locomo FILE] [--beam CHAT_FOLDER...] [--tavern FOLDER].

Each conversation is loaded three ways: as chat, as daily notes with one list item a turn, and as topic files with one
section a turn. Each question is asked through the real `recall`, and of an FTS5 table of the same messages or files.
The figure is the share of a question's evidence among the first ten hits, averaged over the questions.

LoCoMo is by Maharana et al., 2024, and BEAM by Tavakoli et al., 2025. A file-based tavern has no questions, so its
queries are made from its own messages.
"""

import argparse
import asyncio
import json
import random
import re
import sqlite3
import tempfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from bot.core.text import HAN
from bot.memory import entries
from bot.old_tavern import old_records, old_tree
from bot.people.names import legal_form
from tests.support.driver import Driver

FORMS = ("chat", "notes", "topics")
TURNS_A_FILE = 6
CLAUSE = re.compile(f"[{HAN}]{{8,20}}")
IDENTIFIER = re.compile(
    r"\b(?:[A-Z]{2,5}-\d{1,4}|[a-z]+_[a-z_]+\.py|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,8})\b", re.ASCII
)


class Turn(NamedTuple):
    at: datetime
    speaker: str
    text: str


class Conversation(NamedTuple):
    turns: list[Turn]
    questions: list[tuple[str, str, set[int]]]  # its set, its text, and the places of the turns that answer it


def locomo(path):
    for sample in json.loads(path.read_text(encoding="utf-8")):
        talk, turns, places = sample["conversation"], [], {}
        for number in sorted(int(key[8:]) for key in talk if re.fullmatch(r"session_\d+", key)):
            at = datetime.strptime(talk[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            for turn in talk[f"session_{number}"]:
                places[turn["dia_id"]] = len(turns)
                turns.append(Turn(at, turn["speaker"], turn["text"].strip() or "…"))
        asked = [each for each in sample["qa"] if each["category"] != 5]
        evidence = [
            {places[name] for name in re.findall(r"D\d+:\d+", " ".join(each["evidence"])) if name in places}
            for each in asked
        ]
        yield Conversation(
            turns, [("LoCoMo", each["question"], found) for each, found in zip(asked, evidence, strict=True) if found]
        )


def beam(folder):
    turns, places = [], {}
    for number, batch in enumerate(json.loads((folder / "chat.json").read_text(encoding="utf-8"))):
        at = datetime(2024, 3, 15, 12, tzinfo=UTC) + timedelta(days=30 * number)
        for turn in (turn for exchange in batch["turns"] for turn in exchange):
            places[turn["id"]] = len(turns)
            turns.append(
                Turn(
                    at, {"user": "Ada", "assistant": "Bee"}[turn["role"]], turn["content"].partition("->->")[0].strip()
                )
            )
    kinds = json.loads((folder / "probing_questions/probing_questions.json").read_text(encoding="utf-8"))
    asked = [
        (each["question"], re.findall(r"(?<![\w'])\d+", str(each.get("source_chat_ids") or "")))
        for kind in kinds.values()
        for each in kind
    ]
    return Conversation(turns, [("BEAM", text, {places[int(each)] for each in ids}) for text, ids in asked if ids])


def tavern(folder, count=3000):
    """Return a tavern's last messages, with queries for a clause, scraps, a writer or a day, an id."""
    found = [
        each
        for each in old_records.messages(old_tree.scan(folder), lambda: None)
        if each.room == "tavern" and each.text.strip()
    ]
    turns = [
        Turn(datetime.fromisoformat(each.at), legal_form(each.persona.lower(), "ada"), each.text)
        for each in sorted(found, key=lambda each: each.at)[-count:]
    ]
    chance, questions = random.Random(1), []

    def holding(*words):
        return {place for place, turn in enumerate(turns) if all(word in turn.text for word in words)}

    for turn in chance.sample([each for each in turns if len(CLAUSE.findall(each.text)) >= 6], 100):
        clause, *others = chance.sample(CLAUSE.findall(turn.text), 4)
        scraps = [each[2:6] for each in others]
        questions += [
            ("Chinese, a clause", clause, holding(clause)),
            ("Chinese, scraps", " ".join(scraps), holding(*scraps)),
        ]
        words, place = " ".join(each[:2] for each in others[:2]), {turns.index(turn)}
        questions += [
            ("Chinese, a writer", f"{turn.speaker} {words}", place),
            ("Chinese, a day", f"{turn.at:%F} {words}", place),
        ]
    named = defaultdict(set)
    for place, turn in enumerate(turns):
        for name in IDENTIFIER.findall(turn.text):
            named[name].add(place)
    questions += [("Identifiers", name, named[name]) for name in chance.sample(sorted(named), min(100, len(named)))]
    return Conversation(turns, [each for each in questions if len(each[2]) <= 10])


def files_of(turns, form):
    """Return the files' texts, and the path that holds each turn."""
    files, paths = defaultdict(str), []
    for place, turn in enumerate(turns):
        number = place // TURNS_A_FILE
        path = f"memory/{turn.at:%Y-%m-%d}-part{number}.md" if form == "notes" else f"memory/topics/topic{number}.md"
        files[path] += (
            entries.bullet(f"{turn.speaker}: {turn.text}") + "\n"
            if form == "notes"
            else f"## {turn.speaker}\n\n{turn.text}\n\n"
        )
        paths.append(path)
    return files, paths


async def load(driver, turns, form):
    """Put the turns into the tavern. Return each text by its key, and the key that holds each turn."""
    await driver("persona add reader")
    if form != "chat":
        files, paths = files_of(turns, form)
        for path, text in files.items():
            (file := driver.memory("reader") / path).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
        return files, paths
    for name in dict.fromkeys(turn.speaker for turn in turns):
        await driver("actor add", name)
    sql = "INSERT INTO messages (seq, at, actor_id, kind, text) SELECT ?, ?, id, 'chat', ? FROM actors WHERE name = ?"
    async with driver.tavern.write() as tx:
        await tx.run_many(
            sql, [(seq, f"{each.at:%FT%T}.000Z", each.text, each.speaker) for seq, each in enumerate(turns, 1)]
        )
    return {seq: turn.text for seq, turn in enumerate(turns, 1)}, range(1, len(turns) + 1)


def spaced(text):
    """FTS5 finds no words in Chinese, so it is given pairs of characters."""
    return re.sub(f"[{HAN}]{{2,}}", lambda run: f" {' '.join(map(str.__add__, run[0], run[0][1:]))} ", text)


def plain_search(texts):
    table = sqlite3.connect(":memory:")
    table.execute("CREATE VIRTUAL TABLE texts USING fts5(key UNINDEXED, text)")
    table.executemany("INSERT INTO texts VALUES (?, ?)", [(key, spaced(text)) for key, text in texts.items()])

    def search(question):
        query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", spaced(question)))
        return [key for (key,) in table.execute("SELECT key FROM texts(?) ORDER BY rank LIMIT 10", (query,))]

    return search


async def measure(conversation, form, scores):
    with tempfile.TemporaryDirectory() as home:
        driver = Driver(Path(home), owner="keeper")
        async with driver.tavern:
            texts, keys = await load(driver, conversation.turns, form)
            search = plain_search(texts)
            for name, question, places in conversation.questions:
                hits = (await driver("recall --as reader", question))["hits"]
                found = search(question), [hit["seq"] or hit["where"].split()[2] for hit in hits]
                evidence = {keys[place] for place in places}
                scores[name, form].append([len(evidence.intersection(each)) / len(evidence) for each in found])


def conversations():
    parser = argparse.ArgumentParser()
    parser.add_argument("--locomo", type=Path)
    parser.add_argument("--beam", type=Path, nargs="+", default=[])
    parser.add_argument("--tavern", type=Path)
    given = parser.parse_args()
    return [
        *(locomo(given.locomo) if given.locomo else []),
        *map(beam, given.beam),
        *([tavern(given.tavern)] if given.tavern else []),
    ]


def main():
    scores = defaultdict(list)
    for conversation in conversations():
        for form in FORMS:
            asyncio.run(measure(conversation, form, scores))
    print("| Set | Stored as | Questions | Plain FTS5 | `recall` |")
    for (name, form), rows in sorted(scores.items()):
        print(
            f"| {name} | {form} | {len(rows)} | {' | '.join(f'{mean(each):.2f}' for each in zip(*rows, strict=True))} |"
        )


if __name__ == "__main__":
    main()
