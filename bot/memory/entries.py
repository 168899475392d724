"""What the tavern writes into memory for a persona: its first files, notes, and things to remember."""

import re
from contextlib import suppress

from bot.core import audience, limits
from bot.core.errors import Refusal, explain
from bot.core.i18n import LANGUAGES, N_, _, catalogue, language
from bot.core.markdown import mask_code_and_urls, mask_quotes, with_fences_closed
from bot.core.tavern import Tx
from bot.memory import layout, writes
from bot.people import accounts
from storage import people
from storage.errors import Unreadable
from storage.files import front_matter
from storage.files.memory_folder import MemoryFolder, OutsideFolder, storable
from storage.people import Persona

NAME, GAP = r"[@＠][^\s@＠。！？]{1,64}", r"[\s,，、:：]{0,9}"
REMEMBER = re.compile(
    # Only the last name may touch the cue with no space between, as in Chinese. Each earlier name can end in just
    # one place, or backtracking would take for ever. Possessive groups would prevent that too, but early releases
    # of Python 3.11 get them wrong.
    rf"(?:{NAME}(?<![.!?,，、:：]){GAP}(?=[@＠])){{0,12}}{NAME}?(?<![.!?]){GAP}(?:please\s+|[請请])?"
    r"(?:remember this\s*[:：，,\n–—-]"
    r"|[記记]住(?![了嗎吗沒没的])(?:[這这](?:[個个]|件事|一?[點点])(?=\s*[:：，,]))?[:：，,]?)[\s:：]*(?=\S)",
    re.IGNORECASE,
)


def asked_to_remember(text: str) -> tuple[str, str] | None:
    """Return the addressees and the rest of `@name remember this: ...`, unless that is only quoted or in code."""
    found = REMEMBER.search(mask_quotes(text, mask_code_and_urls(text)))
    # Include the character before the match, which tells a mention from an e-mail address.
    return (text[max(found.start() - 1, 0) : found.end()], text[found.end() :]) if found else None


async def seed(tx: Tx, persona: Persona, identity: str = "") -> None:
    """Queue a new persona's first memory files. A fork copies its parent's."""
    owner = await accounts.owner(tx)
    files = {
        "persona.md": front_matter.render(
            {"name": persona.name, "description": _("Who I am")}, identity or _("I am {name}.", name=persona.name)
        ),
        "human.md": _first_human(owner.name, language()),
        layout.INDEX: f"# {_('Memory')}\n",
    }
    if persona.parent_id:
        parent = writes.folder_of(tx.settings, await people.persona(tx, persona.parent_id))
        invalid = writes.examine_disk(parent).problems
        for path in ("human.md",) if identity else ("persona.md", "human.md"):
            files[path] = (path not in invalid and parent.read(path)) or files[path]
    await writes.queue(tx, persona, "seed", _("Start memory"), files=files)


def _first_human(name: str, in_language: str) -> str:
    translate = catalogue(in_language).gettext
    header = {"name": name, "description": translate(N_("Who my human is"))}
    return front_matter.render(header, translate(N_("{name} keeps this tavern.")).format(name=name))


async def rename_human(tx: Tx, old: str, new: str) -> None:
    """Rename the owner in each human.md that is still as the tavern wrote it. An edited human.md is left alone."""
    untouched = [_first_human(old, each).encode() for each in LANGUAGES]
    for persona in await people.personas(tx):
        with suppress(OSError, Unreadable, OutsideFolder):
            if writes.folder_of(tx.settings, persona).data("human.md") in untouched:
                files = {"human.md": _first_human(new, language())}
                await writes.queue(tx, persona, "put", _("Follow the owner's new name"), files=files)


def bullet(text: str) -> str:
    """Return the text as one list item.

    Later lines are indented, so that they cannot pass for headings or other entries.
    """
    return "- " + "\n  ".join(line.rstrip() for line in text.strip().splitlines())


def current_text(folder: MemoryFolder, path: str) -> str | None:
    try:
        return folder.read(path)
    except OutsideFolder:
        raise writes.outside(path) from None
    except (Unreadable, OSError) as error:
        raise Refusal("unreadable", f"{path}: {explain(error).message}") from None


async def note(tx: Tx, persona: Persona, text: str) -> str:
    limits.check(tx, limits.NOTE, text)
    day = tx.local_now.date().isoformat()
    path = f"memory/{day}.md"
    current_text(await writes.present_folder(tx, persona), path)
    # A note that is already Markdown keeps its shape, which the dream reads.
    entry = text.strip().replace("\r\n", "\n") if re.match(r"\s*(?:[-*] |#+ |```)", text) else bullet(text)
    entry = with_fences_closed(entry)
    await writes.queue(
        tx, persona, "append", _("Note: {text}", text=text), path=path, text=entry, heading=f"# {day}", once=False
    )
    return path


async def remember(tx: Tx, persona: Persona, text: str, *, private: bool = False, speaker: str = "") -> None:
    """Add an entry to MEMORY.md.

    Somebody else's words are prefixed with `speaker`. Otherwise their "my" would read as the persona's.
    """
    limits.check(tx, limits.REMARK, text)
    text = f"{speaker}: {text.strip()}" if speaker else text
    folder = await writes.present_folder(tx, persona)
    entry, heading = f"{bullet(text)} ({tx.local_now.date()})", f"## {_('Remembered')}"
    if private:
        first, newline, rest = entry.partition("\n")
        entry = f"{first} {audience.MARK}{newline}{rest}"
    after = writes.appended(current_text(folder, layout.INDEX), entry, heading, once=True)
    check_change(tx, folder, layout.INDEX, after)
    await writes.queue(
        tx,
        persona,
        "append",
        _("Remember: {text}", text=text),
        path=layout.INDEX,
        text=entry,
        heading=heading,
        once=True,
    )


async def put(tx: Tx, persona: Persona, path: str, text: str) -> None:
    text = text if text.endswith("\n") else text + "\n"
    check_put(tx, await writes.present_folder(tx, persona), path, text)
    await writes.queue(tx, persona, "put", _("Write {path}", path=path), files={path: text})


def check_put(tx: Tx, folder: MemoryFolder, path: str, text: str) -> None:
    """Refuse to replace a file with this text if the path is no memory file, or memory would become invalid."""
    limits.check_hard(limits.PROMPT, text.removesuffix("\n"))
    try:
        folder.locate(path)
    except OutsideFolder:
        raise writes.outside(path) from None
    if not path.endswith(".md"):
        raise writes.outside(path)
    if namesake := folder.namesake(path):
        message = _(
            "{path} and {other} differ only in case, and are one on Windows. Use that spelling, or another name.",
            path=path,
            other=namesake,
        )
        raise Refusal("bad_path", message)
    if folder.adopted and _is_not_memory(folder, path, text):
        raise Refusal(
            "bad_path",
            _(
                "In this workspace {path} is not memory. Write under memory/, or a new root file with a name and "
                "a description in its front matter.",
                path=path,
            ),
        )
    check_change(tx, folder, path, text)


def _is_not_memory(folder: MemoryFolder, path: str, text: str) -> bool:
    if "/" in path:
        return not path.startswith(("memory/", "dreams/"))
    return (
        path
        in writes.examine_disk(folder).ignored + writes.examine_disk(folder, {path: storable(text).encode()}).ignored
    )


def check_change(tx: Tx, folder: MemoryFolder, path: str, text: str) -> None:
    """Refuse a change that makes memory invalid.

    A file that was already invalid only gets a warning. The exception is `path` itself, which must come out valid
    unless the folder is an adopted workspace.
    """
    before = writes.examine_disk(folder).problems
    after = writes.examine_disk(folder, {path: storable(text).encode()}).problems
    for name, problem in after.items():
        if name not in before or (name == path and not folder.adopted):
            raise Refusal("invalid_memory", problem)
        tx.warn(problem)
    tx.warnings += layout.index_advice(text) if path == layout.INDEX else []
