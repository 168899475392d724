"""`init`: asking for the few settings that matter, and writing them where every process finds them."""

import getpass
import sys
from contextlib import suppress
from pathlib import Path

from bot.core import env_file, i18n, settings
from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.settings import Settings
from bot.core.tavern import Tavern
from bot.doors import output, stdin
from bot.people import names
from storage import people
from storage.errors import NoTavern
from storage.files import textfiles


def ask(question: str, current: str, *, hidden: bool = False) -> str:
    shown = f"{question} [{'…' if hidden else current}]: " if current else f"{question}: "
    if hidden and stdin.is_terminal():
        try:
            return getpass.getpass(shown).strip() or current
        except EOFError:  # Ctrl-D, which is an empty answer to the other questions too.
            return current
    sys.stderr.write(shown)
    sys.stderr.flush()
    answer = sys.stdin.readline(2000) if stdin.is_terminal() else textfiles.decode(sys.stdin.buffer.readline(2000))
    return answer.strip() or current


async def suggested_owner(now: Settings) -> str:
    """Return the owner's name if the settings or the tavern have one, and else the user's own."""
    if "owner" in now.model_fields_set:
        return now.owner
    with suppress(NoTavern):
        async with Tavern(now) as tavern, tavern.read() as tx:
            if owner := await people.owner(tx):
                return owner.name
    with suppress(OSError, KeyError, ImportError):  # The system has no name for this user.
        return names.legal_form(getpass.getuser(), "owner")
    return "owner"


def interview(now: Settings, owner: str, given: dict[str, str]) -> dict[str, str]:
    """Ask for what was not given. At a terminal a wrong answer is asked again."""
    token = now.discord_token.get_secret_value() if now.discord_token else ""
    questions = (
        ("owner", i18n.N_("The owner's name"), owner),
        ("language", i18n.N_("Language (en, zh-TW, zh-CN)"), now.language),
        ("timezone", i18n.N_("Time zone"), getattr(now.zone, "key", "")),
        ("discord_token", i18n.N_("Discord bot token (empty for a local tavern)"), token),
        ("channel_id", i18n.N_("Discord channel id"), str(now.channel_id or "")),
    )
    answers: dict[str, str] = {}
    for name, question, current in questions:
        while name != "channel_id" or answers.get("discord_token") or name in given:
            answer = given.get(name) or ask(_(question), current, hidden=name == "discord_token")
            try:
                checked = settings.validated({"language": now.language} | answers | ({name: answer} if answer else {}))
            except Refusal as refusal:
                if name in given or not stdin.is_terminal():
                    raise
                output.say(refusal.message, sys.stderr)
                continue
            answers |= {name: answer} if answer else {}
            i18n.use(checked.language)
            break
    return answers


def write_env(path: Path, answers: dict[str, str]) -> None:
    env_file.write(path, {settings.variable(name): value for name, value in answers.items()})
