"""Gathering the page's parts, filling in its templates, and writing the file."""

import base64
import hashlib
import os
import sys
import webbrowser
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypedDict

import jinja2
from markupsafe import Markup

from bot import calls, topics
from bot.core import clock, i18n, printed
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.operations import Caller, Result
from bot.core.printed import Reader
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line, printable
from bot.doors.page import briefs, chat, links, markup, memory, personas, tokens, work
from bot.letters import letters
from bot.memory import writes
from bot.people import accounts
from bot.today import operations, waiting
from storage import people, todos
from storage.files import textfiles
from storage.letters import Letter
from storage.people import Actor
from storage.todos import Todo

TEMPLATES = Path(__file__).parent / "templates"
FILE_NAME = "view.html"
HUES = 8  # as many as page.css has


class Written(TypedDict):
    path: str
    left_out: list[str]


@dataclass
class Today:
    day: operations.Today
    stuck: list[str]  # a sentence for each window that waits for a person
    todos: list[Todo]  # the shared ones that others hold, or nobody


@dataclass
class Contents:
    owner: str
    today: Today
    portraits: list[personas.Portrait]
    unassigned: list[Letter]
    work: work.Work
    chat: chat.Chat
    tokens: tokens.Tokens
    left_out: list[str]  # by design, or for want of space
    problems: list[str]  # what should have been read, and could not be


async def write(tavern: Tavern, out: Path | None = None) -> Result[Written]:
    """Write the page for the owner's eyes alone. Nothing in the tavern changes, and nothing is marked as read."""
    path = Path(os.path.abspath(os.path.expanduser(out) if out else tavern.settings.home / FILE_NAME))
    if path.exists() and not (path.is_file() and (path.suffix.lower() in (".html", ".htm") or not path.stat().st_size)):
        raise Refusal(
            "bad_path", _("{path} is there already, and is no page. Name a file that ends in .html.", path=path)
        )
    await calls.ensure_owner(tavern)
    async with tavern.read() as tx:
        owner = await accounts.owner(tx)
    with printed.read_by(Reader(name=owner.name)):
        contents = await gather(tavern)
        textfiles.write_atomic(path, render(tavern, contents), private=True, durable=False)
    lines = [_("The page is at {path}. It holds private letters and memory, so do not share it.", path=path)]
    lines += [_("Not in it:"), *(f"- {each}" for each in contents.left_out)] if contents.left_out else []
    return Result("\n".join(lines), Written(path=str(path), left_out=contents.left_out), contents.problems)


async def gather(tavern: Tavern) -> Contents:
    async with tavern.read() as tx:
        owner = await accounts.owner(tx)
        everybody = sorted(await people.personas(tx), key=lambda each: (not each.retired_at, each.seen_at or ""))
        portraits = [await personas.read(tx, each) for each in reversed(everybody)]
        unassigned, shared, day = await personas.letters(tx, None), await work.read(tx), await _today(tx, owner)
        talk, ledger = await chat.read(tx), await tokens.read(tx)
    chat.add_images(talk)
    for each in portraits:
        await _add_memory(tavern, each)
    problems = [f"{each.persona.name}: {problem}" for each in portraits for problem in each.memory.problems]
    left_out = talk.left_out + shared.left_out + personas.sealed(portraits) + personas.trim(portraits, unassigned)
    async with tavern.read() as tx:
        for each in portraits:
            await memory.trace(tx, each.persona, each.memory)
    return Contents(owner.name, day, portraits, unassigned, shared, talk, ledger, left_out, problems)


async def _today(tx: Tx, owner: Actor) -> Today:
    reader = Caller(owner)
    day, stuck = await operations.gather(tx, reader)
    others = [each for each in await todos.concerning(tx, reader, open_only=True) if each.holder != owner.name]
    return Today(day, [line.partition("\n")[0] for line in stuck], others)


async def _add_memory(tavern: Tavern, portrait: personas.Portrait) -> None:
    """Add the persona's files as they are on disk, and the brief that they make."""
    folder = writes.folder_of(tavern.settings, portrait.persona)
    portrait.memory, core = memory.read(folder), writes.examine_disk(folder).files
    if folder.is_gone:
        portrait.memory.problems = [writes.gone(portrait.persona, folder).message]
    async with tavern.read() as tx:
        portrait.brief = await briefs.parts(tx, portrait.persona, core)


def render(tavern: Tavern, contents: Contents) -> str:
    def local(moment: str | int) -> str:
        stamp = clock.stamp(datetime.fromtimestamp(moment, UTC)) if isinstance(moment, int) else moment
        return clock.local(stamp, tavern.settings.zone)

    ids = {each.persona.name: each.persona.id for each in contents.portraits}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        extensions=["jinja2.ext.do"],
    )
    environment.globals |= {
        "_": _,
        "command": printed.command,
        "waiting": waiting,
        "links": links,
        "titles": letters.titles,
        "marks": chat.marks,
        "largest_first": tokens.largest_first,
        "words": {"cues": work.CUES, "outcomes": work.OUTCOMES, "kinds": topics.HEADINGS},
    }
    environment.filters |= {
        "markdown": markup.render,
        "with_code": markup.with_code,
        "local": local,
        "heading": lambda item: waiting.heading(item, tavern.now()),
        "ago": lambda stamp: clock.ago(stamp, tavern.now()),
        "number": "{:,}".format,
        "hue": lambda name: (ids.get(name) or zlib.crc32(name.encode())) % HUES,
        "one_line": one_line,
        "gist": markup.gist,
        "with_own_fields": letters.with_own_fields,
    }
    style, *scripts = ((TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.css", "chat.js", "page.js"))
    script = "\n".join(scripts)
    return environment.get_template("page.html").render(
        vars(contents),
        ids=ids,
        language=i18n.language(),
        now=clock.stamp(tavern.now()),
        style=Markup(style),
        script=Markup(script),
        history=Markup(chat.packed(tavern.settings, contents.chat)),
        budget=tavern.settings.brief_budget,
        policy=f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'",
    )


def _hash(code: str) -> str:
    """Return the hash by which a content security policy allows exactly this style sheet or script."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"


def open_in_browser(path: Path) -> bool:
    """Open the page, and return whether a browser took it. What the browser prints must not get into our JSON."""
    stdout = os.dup(1)
    try:
        os.dup2(2 if sys.stderr else stdout, 1)
        return webbrowser.open(path.as_uri())
    except webbrowser.Error:
        return False
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)
