"""Fuzzing the parsers for time: python -m tests.bench.growth [--size N] [--rounds N] [PARSER...].

Each is given a run of one or two tokens, and then four times as much. A linear parser takes about four times as
long. One that takes over nine times, and long enough to be sure of, is reported.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from types import SimpleNamespace

from bot.channel.outbound import parts, splitting
from bot.chat import asking, mentions
from bot.core import dates, env_file, markdown, settings, text, when
from bot.core.errors import Refusal
from bot.doors.grammar import text_commands
from bot.dream import outcome
from bot.dream.dreamers import briefing
from bot.dream.gather import sources, transcripts
from bot.dream.gather.material import Material
from bot.dream.output import figures, journal
from bot.dream.plan import Edit, Plan
from bot.memory import entries, layout, writes
from bot.recall import query, ranking, terms
from bot.triggers.matching import Matcher
from bot.wakes import checkin
from storage.files import front_matter
from storage.files.memory_folder import MemoryFolder
from storage.triggers import Key

SURE_SECONDS, WORST_RATIO = 0.03, 9
TOKENS = [
    *" \t\n\u3000\u200b-*_#>`~|.,:;=!?@/\\'\"([{<（「“。，a1A字é",
    *("<!-- ", "<!--", "-->", "<!-- dream:stale 2026-01-01 ", "```", "``", "~~~\n", "```\n", "---\n", "- ", "\n- "),
    *(
        "a ",
        "a. ",
        "A. ",
        "a.",
        "a-",
        "a:",
        "a: ",
        "a: b\n",
        "1.",
        "1 ",
        "10:30 ",
        "2026-01-01 ",
        "](",
        "[a](",
        "- [",
        "**",
    ),
    *(
        "http://",
        "://",
        "www.",
        "a@",
        "@a ",
        "@ridge ",
        "\n> ",
        "\n# ",
        "\n  ",
        "password ",
        "pass is ",
        "KEY",
        "?a",
        "eyJ",
    ),
    *(
        "not ",
        "now ",
        "the last week ",
        "until ",
        "記住",
        "不",
        "明天",
        "<system-reminder>",
        "<command-a>",
        "--a ",
        '"a ',
    ),
    *(
        "<active_memory_plugin>",
        "<<<BEGIN_OPENCLAW",
        "(untrusted):\n```",
        "⚡ a\n",
        "lanter ",
        "lantern ",
        " · ",
        "A_",
        "aA1",
    ),
    *(
        "---\na: b\n---\n",
        "```\na\n```\n",
        "a ``` ",
        "## a\n- Tim prefers tea.\n",
        "today ",
        "- a <!-- dream:stale 2026-01-01 -->\n",
    ),
]
FRAMES = ("{}", "- Always keep the gate{}x", "---\nname: {}\n---\nx", "## a{}x\n- Tim prefers tea.", "!ding send a {}x")
TODAY, SCRATCH = date(2026, 3, 10), tempfile.TemporaryDirectory()
MATCHER = Matcher([Key("lantern", "lantern", 1, "fuzzy"), Key("a", "a", 2, "word"), Key("字", "字", 3, "contains")])


def dream(files, note, plan=None):
    gathered = sources.Gathered({}, UTC)
    gathered.add("note", "note", TODAY, note)
    persona = SimpleNamespace(name="ridge", created_at="2026-01-01", workspace=None)
    folder = MemoryFolder(Path(SCRATCH.name), "ridge", None)
    found = Material(persona, "Tim", TODAY, folder, files, "", 60_000, gathered.sources, {}, [], None, [], set(), set())
    worked = outcome.work_out(found, plan=plan)
    briefing.pages(found)
    journal.record(worked, 1, figures.facts(worked, 1)["watch"])
    journal.diff(worked.draft)


def plan_of(words):
    edits = [
        Edit(op=op, file="MEMORY.md", entry=words, source="note", quote="Tim prefers tea", text=words)
        for op in ("add", "mark_stale")
    ]
    return Plan(edits=edits, reflection={"watch": [words]})


def transcript(words):
    file = Path(SCRATCH.name) / "log.jsonl"
    file.write_text(json.dumps({"type": "user", "message": {"role": "user", "content": words}}) + "\n")
    transcripts.gather([file], sources.Gathered({}, UTC), "Tim", {})


def command(words):
    with suppress(Refusal):
        text_commands.parse(words)
        text_commands.parse(f"!post {words}")
        text_commands.parse(f"!who {words}")


def a_time(words):
    with suppress(Refusal):
        when.ahead("--at", words, datetime(2026, 3, 10, tzinfo=UTC))


PARSERS = {
    "question": lambda words: asking.last_ask(f"@Tim {words}", ["Tim"], is_addressed=True),
    "time": a_time,
    "memory file": lambda words: dream({"MEMORY.md": words}, "- Tim prefers tea."),
    "note": lambda words: dream({"MEMORY.md": "# Memory\n"}, words),
    "plan": lambda words: dream({"MEMORY.md": "# Memory\n"}, "- Tim prefers tea.", plan_of(words)),
    "transcript": transcript,
    "front matter": front_matter.parse,
    "core": lambda words: layout.render(layout.examine({"a.md": words.encode()}, adopted=False), []),
    "append": lambda words: writes.appended(
        words, markdown.with_fences_closed(entries.bullet(words)), "# a", once=True
    ),
    "keys": lambda words: (MATCHER.scan(words), MATCHER.near_misses(words)),
    "mentions": lambda words: mentions.parse(words, {"ridge"}),
    "quotes": lambda words: markdown.with_stars(markdown.mask_quotes(words, words)),
    "remember this": entries.asked_to_remember,
    "check-in": lambda words: (checkin.split_tag(words), checkin.split_tag(f"[persona:{words}")),
    "command": command,
    "splitter": lambda words: (splitting.split(words, 1850), parts.marker_of(f"-# {words}", words)),
    "showing": lambda words: text.quote(text.printable(text.neutralise(words))),
    "recall": lambda words: (
        query.parse(words, ["ridge"]),
        terms.for_index(words),
        ranking.snippet(words, query.parse("gate", [])),
    ),
    "dates": lambda words: dates.best_moment(f"2026-01-01{words}", words),
    "settings": lambda words: (env_file.with_values(words, {"A": "b"}), settings.without_url_secrets(words)),
}


def seconds(parser, words, tries):
    times = []
    for each in range(tries):
        start = time.perf_counter()
        parser(words + "z" * each)  # Another text each time, for the caches.
        times.append(time.perf_counter() - start)
    return min(times)


def growth(parser, frame, token, size):
    """Return the time for the larger text and its ratio to the smaller one's, if that is too steep."""
    small, large = (frame.replace("{}", token * (each // len(token))) for each in (size // 4, size))
    for tries in (1, 3):  # A suspect is measured again, since the machine may only have been busy.
        slow = seconds(parser, large, tries)
        if slow < SURE_SECONDS or (ratio := slow / seconds(parser, small, tries)) < WORST_RATIO:
            return None
    return slow, ratio


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--rounds", type=int, default=100, help="random pairs of tokens, after each token alone")
    options.add_argument("--size", type=int, default=20_000, help="characters in the longer text")
    options.add_argument("--seed", type=int, default=1)
    options.add_argument("parsers", nargs="*", default=list(PARSERS))
    given = options.parse_args()
    chance, steep = random.Random(given.seed), 0
    cases = [(frame, token) for token in TOKENS for frame in FRAMES[:2]]
    cases += [(chance.choice(FRAMES), "".join(chance.sample(TOKENS, 2))) for _round in range(given.rounds)]
    for name in given.parsers:
        for frame, token in cases:
            if found := growth(PARSERS[name], frame, token, given.size):
                steep += 1
                print(f"{name}: {token!r} in {frame!r}: {found[0]:.2f} s, {found[1]:.0f} times", flush=True)
    print(f"{len(given.parsers)} parsers, {len(cases)} texts each, too steep: {steep}")
    return bool(steep)


if __name__ == "__main__":
    sys.exit(main())
