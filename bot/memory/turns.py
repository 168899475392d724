"""The compiled prompt, and the two ends of a turn."""

import asyncio
import json
from pathlib import Path
from typing import TypedDict

from bot.core import limits
from bot.core.errors import explain
from bot.core.i18n import N_, _
from bot.core.operations import Caller, Group, Needs, Result, Text, declare_family, operation
from bot.core.tavern import Tavern, Tx
from bot.core.text import neutralise
from bot.memory import audit, layout, prompts, writes
from bot.triggers import firing
from bot.triggers.firing import Firing
from storage import conversations, memory
from storage.errors import StorageError
from storage.files import textfiles
from storage.memory import Audit
from storage.people import Persona, Speaker

CONVERSATION = limits.Limit(limits.NAME.what, 200)


class CompiledPrompt(TypedDict):
    text: str
    cached: bool
    revision: str


class TurnStart(firing.FiringData):
    prompt: str
    cached: bool
    revision: str
    reminders: list[str]


class TurnEnd(TypedDict):
    uncommitted: list[str]
    problems: list[str]
    revision: str


async def audit_memory(tavern: Tavern, caller: Caller) -> list[str]:
    """Audit the newest revision, and return warnings. If the folder fails, the last audit stays in force."""
    try:
        await audit.refresh(tavern, caller.me)
        await _drop_stale_nag(tavern, caller.me)
    except (OSError, StorageError) as error:
        async with tavern.read() as tx:
            if not await memory.audit(tx, caller.me.id):
                raise
        return [explain(error).message]
    return []


async def audit_for_brief(tavern: Tavern, caller: Caller) -> list[str]:
    """Audit the newest revision, and return warnings. One names the edits on disk that the brief will lack."""
    folder = writes.folder_of(tavern.settings, caller.me)
    warnings = await audit_memory(tavern, caller)
    async with tavern.read() as tx:
        in_force = {file.path: file.body for file in layout.files_in((await audited(tx, caller.me)).core)}
    on_disk = [] if warnings else (await asyncio.to_thread(writes.examine_disk, folder)).files
    if not (edited := [file.path for file in on_disk if in_force.get(file.path) != neutralise(file.body)]):
        return warnings
    if not folder.adopted:
        return [prompts.commit_advice(edited)]
    await writes.save(tavern, caller.me, _("Save the workspace at a wake"))  # as at the end of each turn
    return await audit_memory(tavern, caller)


async def _drop_stale_nag(tavern: Tavern, persona: Persona) -> None:
    """Drop the reminder about uncommitted changes, if they have been committed since."""
    async with tavern.read() as tx:
        nagging = await conversations.any_uncommitted(tx, persona.id)
    if nagging and not (await asyncio.to_thread(writes.uncommitted, writes.folder_of(tavern.settings, persona)))[0]:
        async with tavern.write() as tx:
            await conversations.clear_uncommitted(tx, persona.id)


async def audited(tx: Tx, persona: Persona) -> Audit:
    """Return the persona's stored audit, which `audit_memory` has made."""
    found = await memory.audit(tx, persona.id)
    assert found, "audit_memory runs first"
    return found


def _raw_prompt(conversation: str, system: Path | None) -> str | None:
    limits.check_hard(CONVERSATION, conversation)
    return textfiles.read_text(system) if system else None


@operation(
    "prompt",
    example="prompt --conversation main --as ridge",
    group=Group.PROGRAMS,
    needs=Needs.PERSONA,
    writes=True,
    counted=False,
    private=True,
    trusted=True,
    prepare=audit_memory,
    long=True,
)
async def prompt(
    tx: Tx,
    caller: Caller,
    *,
    conversation: str = prompts.DEFAULT,
    system: Path | None = None,
    fresh: bool = False,
    recompile: bool = False,
) -> Result[CompiledPrompt]:
    """Show a conversation's system prompt, with core memory in the place of {CORE_MEMORY} in --system.

    --fresh shows what a new conversation would get. --recompile replaces the cached prompt.
    """
    raw, found = _raw_prompt(conversation, system), await audited(tx, caller.me)
    tx.warnings += json.loads(found.problems)
    if fresh and not recompile:
        known = await conversations.get(tx, caller.me.id, conversation)
        text = prompts.compile_prompt(raw if raw is not None else known.raw_prompt if known else "", found.core)
        return Result(text, CompiledPrompt(text=text, cached=False, revision=found.revision))
    talk, cached = await prompts.conversation(tx, found, conversation, raw, recompile=recompile)
    return Result(talk.compiled, CompiledPrompt(text=talk.compiled, cached=cached, revision=talk.revision))


async def fire_on_prompt(tx: Tx, speaker: Speaker, text: str) -> Firing:
    """Fire the keys in a prompt, at the agent's cost. The prompt itself is neither posted nor stored."""
    if len(text) > limits.PROMPT.hard:
        tx.warn(
            _("The prompt has over {limit:,} characters, so it was not scanned for keys.", limit=limits.PROMPT.hard)
        )
        text = ""
    fired = await firing.plan(tx, speaker, text)
    await firing.settle(tx, speaker.actor, fired, "a prompt")
    tx.warnings += [fired.unpaid] if fired.unpaid else []
    return fired


declare_family("turn", Group.PROGRAMS, N_("Memory updates, for a harness of your own:"))


@operation(
    "turn begin",
    example="turn begin --conversation main --as ridge",
    needs=Needs.PERSONA,
    writes=True,
    counted=False,
    private=True,
    trusted=True,
    prepare=audit_memory,
    long=True,
)
async def turn_begin(
    tx: Tx,
    caller: Caller,
    text: Text = "",
    *,
    conversation: str = prompts.DEFAULT,
    system: Path | None = None,
    recompile: bool = False,
) -> Result[TurnStart]:
    """Start a turn: get the prompt, the reminders, and what the keys in TEXT inject."""
    limits.check_hard(limits.PROMPT, text if text.strip() else "-")
    found = await audited(tx, caller.me)
    talk, cached = await prompts.conversation(
        tx, found, conversation, _raw_prompt(conversation, system), recompile=recompile
    )
    reminders = await prompts.take_reminders(tx, caller, caller.me, talk, found)
    fired = await fire_on_prompt(tx, caller, text)
    parts = [talk.compiled, *reminders, *map(neutralise, fired.describe())]
    data = fired.data()
    for fire in data["fired"]:
        fire["value"] = neutralise(fire["value"])
    return Result(
        "\n\n".join(parts),
        TurnStart(prompt=talk.compiled, cached=cached, revision=talk.revision, reminders=reminders, **data),
    )


@operation(
    "turn end",
    example="turn end --conversation main --as ridge",
    needs=Needs.PERSONA,
    writes=True,
    counted=False,
    private=True,
)
async def turn_end(tavern: Tavern, caller: Caller, *, conversation: str = prompts.DEFAULT) -> Result[TurnEnd]:
    """End a turn: check memory, and queue reminders for the next one."""
    limits.check_hard(CONVERSATION, conversation)
    async with writes.locked(tavern, caller.me) as folder:
        if folder.adopted:
            await asyncio.to_thread(writes.commit_valid, folder, _("Save the workspace at the end of a turn"))
        changed = (await asyncio.to_thread(writes.uncommitted, folder))[0]
    found = await audit.refresh(tavern, caller.me)
    async with tavern.write() as tx:
        talk, _cached = await prompts.conversation(tx, found, conversation, None)
        await conversations.change(tx, talk, uncommitted=json.dumps(changed))
    problems = json.loads(found.problems)
    lines = [prompts.commit_advice(changed)] if changed else []
    return Result(
        "\n".join(lines + problems) or _("Memory is valid."),
        TurnEnd(uncommitted=changed, problems=problems, revision=found.revision),
    )
