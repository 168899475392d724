"""Noting the git commits that a window's own commands have made.

Several personas may share a working tree, so a new commit alone shows nothing. A commit is a command's only if git has
printed its hash, or the command holds its subject, or the command took its message from elsewhere and has just ended.
"""

import asyncio
import os
import re
from pathlib import Path

from bot.chat import messages
from bot.core import hints, secrets
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.operations import Caller
from bot.core.tavern import Tavern, Tx
from bot.core.text import one_line
from bot.lessons.actions import PRINTED_COMMIT, Ran
from bot.todos import todos
from storage import clients, commits
from storage import todos as stored_todos
from storage.commits import Commit
from storage.files import repositories
from storage.files.repositories import Made

LONGEST_COMMAND, A_MOMENT = 1800, 10  # seconds
MOST_FOLDERS = 6
COMMITS = re.compile(r"\bgit(?:\.exe)?\b[^\n;&|]{0,300}?\s(?:commit|revert)(?=\s|$)")
MESSAGE_FROM_ELSEWHERE = re.compile(
    r"\s(?:-\w*[FC]|--file|--no-edit|--amend|--fixup|--reuse-message)|\$[\w{]|\$\(cat [^<]"
)
FOLDER = re.compile(
    r"""(?:\b(?:cd|pushd|Set-Location)(?: /d| -\w*Path)?|\s-C)\s+(?:"([^"]+)"|'([^']+)'|([^\s;&|)]+))"""
)
TRAILER = re.compile(r"Tavern-Todo\s*[:：]([\s,，#\d]+)", re.IGNORECASE)


async def note(tavern: Tavern, caller: Caller, ran: Ran, folders: list[str]) -> list[str]:
    """Note the commits that a command has made, and return what the agent should know of their effects."""
    if not (made := await asyncio.to_thread(_made_by, ran, folders, tavern.now().timestamp())):
        return []
    async with tavern.write() as tx:
        return [line for each in made for line in await _note(tx, caller, each)]


def _made_by(ran: Ran, folders: list[str], now: float) -> list[Made]:
    """Return the commits that a command has made, the oldest first."""
    places = (repositories.newest_commits(each) for each in _folders(ran.command, folders))
    found = {each.hash: each for commits_there in places for each in commits_there}.values()
    is_git = bool(COMMITS.search(ran.command))
    longest = ran.seconds + A_MOMENT if ran.seconds else LONGEST_COMMAND if is_git else 12 * A_MOMENT
    recent = sorted((each for each in reversed(found) if now - each.at <= longest), key=lambda each: each.at)
    printed, typed = tuple(PRINTED_COMMIT.findall(ran.output)), _letters(ran.command)
    own = {each.hash: each for each in recent if printed and each.hash.startswith(printed)}
    if is_git and not own and "nothing to commit" not in ran.output:
        own = {each.subject: each for each in recent if (_letters(each.subject) or "?") in typed}
        if not own and not ran.has_failed and MESSAGE_FROM_ELSEWHERE.search(ran.command):
            return [each for each in recent[-1:] if now - each.at <= (ran.seconds or 0) + A_MOMENT]
    return list(own.values())


def _letters(text: str) -> str:
    """Return a text without what a shell's quoting may add or change."""
    return re.sub(r"[\W_]+", "", text)


def _folders(command: str, known: list[str]) -> list[str]:
    """Return the folders in which a command may have committed: where it ran, and those that it names."""
    named = [os.path.expanduser("".join(each)) for each in FOLDER.findall(command[:10_000])]
    if os.name == "nt":  # Git Bash writes C:/ as /c/.
        named = [re.sub(r"^/([a-zA-Z])/", r"\1:/", each) for each in named]
    chained = [os.path.join(base, *named[: count + 1]) for base in known for count in range(len(named))]
    every = [*known, *chained, *(os.path.join(base, each) for base in known for each in named)]
    return [each for each in dict.fromkeys(map(os.path.normpath, every)) if os.path.isdir(each)][:MOST_FOLDERS]


async def _note(tx: Tx, caller: Caller, made: Made) -> list[str]:
    subject = one_line(secrets.without_secrets(tx.settings.without_secrets(made.subject[:1000])), 200)
    if not await commits.add(tx, Commit(made.hash, caller.me.id, str(made.tree), subject, tx.stamp)):
        return []
    is_amendment = await commits.mark_amended(tx, made.amends)
    public = f"{made.main_tree.name} {made.hash[:7]}: {subject}" if await _is_announced(tx, made) else ""
    lines = [] if is_amendment or not public else await _announce(tx, caller, public)
    trailers = (found[1] for line in made.body if (found := TRAILER.fullmatch(line.strip())))
    for number in dict.fromkeys(int(each) for text in trailers for each in re.findall(r"\d{1,12}", text)):
        lines += await _finish(tx, caller, number, public)
    return lines


async def _is_announced(tx: Tx, made: Made) -> bool:
    trees = (made.tree.resolve(), made.main_tree.resolve())
    return any(
        tree.is_relative_to(each) or _lies_in(Path(each), tree)
        for each in await clients.announcing(tx)
        for tree in trees
    )


def _lies_in(project: Path, tree: Path) -> bool:
    """Return whether a project is a part of this working tree, and has no repository of its own."""
    return next((each for each in (project, *project.parents) if (each / ".git").exists()), None) == tree


async def _announce(tx: Tx, caller: Caller, text: str) -> list[str]:
    try:
        await messages.check_not_paused(tx, caller)
    except Refusal as refusal:
        return [_("Your commit was not announced. {why}", why=refusal.message)]
    await messages.post(tx, caller, messages.NewMessage(text, own_words="", inert=True, tag="commit"))
    return []


async def _finish(tx: Tx, caller: Caller, number: int, note: str) -> list[str]:
    todo = await stored_todos.get(tx, number)
    if todo is None or todo.holder_key != caller.key:
        step = hints.step("todo list")
        return [
            _(
                "Your commit names to-do {id}, which you do not hold, so nothing was done. See {step}.",
                id=number,
                step=step,
            )
        ]
    if todo.status != "open":
        return []
    await todos.end(tx, caller, number, "done", note)
    return [_("To-do {id} is done.", id=number)]
