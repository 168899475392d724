"""The prompt compiler and its reminders.

Changing a system prompt throws away a model's prompt cache. So each conversation keeps its
compiled text byte for byte, and changes to memory reach it as reminders.
"""

import difflib
import json

from bot.core import hints
from bot.core.i18n import _, listed
from bot.core.printed import command
from bot.core.tavern import Tx
from bot.core.text import neutralise
from bot.memory import writes
from storage import conversations
from storage.conversations import Conversation
from storage.memory import Audit
from storage.people import Persona, Speaker

DEFAULT = "default"
SLOT = "{CORE_MEMORY}"


def compile_prompt(raw: str, core: str) -> str:
    return raw.replace(SLOT, core) if SLOT in raw else f"{raw.rstrip()}\n\n{core}".lstrip("\n")


async def conversation(
    tx: Tx, audit: Audit, name: str, raw: str | None, *, recompile: bool = False, memory: str | None = None
) -> tuple[Conversation, bool]:
    """Return the conversation with its prompt, and whether the prompt came from the cache.

    If `raw` is None, the conversation's stored raw prompt is used. In a new prompt, `memory` replaces core memory.
    """
    known = await conversations.get(tx, audit.persona_id, name)
    if known and known.compiled and raw in (None, known.raw_prompt) and not recompile:
        return known, True
    raw = raw if raw is not None else known.raw_prompt if known else ""
    columns: conversations.Prompt = {
        "raw_prompt": raw,
        "compiled": compile_prompt(raw, memory or audit.core),
        "revision": audit.revision,
        "compiled_at": tx.stamp,
        "known_core": audit.core,
    }
    if known:
        await conversations.change(tx, known, **columns)
    return known or await conversations.add(tx, persona_id=audit.persona_id, name=name, **columns), False


def reminder(text: str) -> str:
    return f"<system-reminder>\n{neutralise(text)}\n</system-reminder>"


def commit_advice(paths: list[str]) -> str:
    step = hints.step("memory commit")
    return _("These changes take effect only after {step}: {paths}", step=step, paths=listed(paths))


async def take_reminders(
    tx: Tx, speaker: Speaker, persona: Persona, talk: Conversation, audit: Audit, largest_update: int | None = None
) -> list[str]:
    """Return the reminders that this conversation has not been given yet, and mark them, so that each is given once."""
    folder = writes.folder_of(tx.settings, persona).root
    found = []
    if not talk.greeted:
        info = _(
            "You are {persona}, a persona of {actor}. Conversation: {conversation}. Memory folder: {folder}",
            persona=persona.name,
            actor=speaker.actor.name,
            conversation=talk.name,
            folder=folder,
        )
        found.append(reminder(info))
    if talk.known_core != audit.core:
        found.append(_update(talk.known_core, audit.core, largest_update, str(folder)))
    if talk.warned_head != audit.head and (problems := json.loads(audit.problems)):
        advice = _("Invalid files stay out of your prompt until you fix and commit them:")
        found.append(reminder("\n".join([f"MEMORY INVALID. {advice}", *(f"- {each}" for each in problems[:8])])))
    if changed := json.loads(talk.uncommitted):
        found.append(reminder(f"MEMORY COMMIT NEEDED. {commit_advice(changed[:20])}"))
    await conversations.change(tx, talk, greeted=True, known_core=audit.core, warned_head=audit.head, uncommitted="[]")
    return found


def _update(old: str, new: str, largest: int | None, folder: str) -> str:
    lead, body = _("Your memory changed. This replaces the core memory in your prompt."), new
    if largest and len(new) > largest:
        lead = neutralise(_("Your memory changed in these lines. The whole files are in {folder}.", folder=folder))
        changed = list(difflib.unified_diff(old.splitlines(), new.splitlines(), n=0, lineterm=""))[2:]
        body = neutralise("\n".join(line for line in changed if not line.startswith("@@")))
        if len(body) > largest:
            body = body[:largest] + "\n… " + _("(the rest: {command})", command=command("prompt --fresh"))
    return f"<system-reminder>\n<memory_update>\n{lead}\n{body}\n</memory_update>\n</system-reminder>"
