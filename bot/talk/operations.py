"""Chatting with a persona's mind, as it is or as it was."""

from pathlib import Path
from typing import TypedDict

from bot.briefs import past_selves
from bot.core import limits, refusals
from bot.core.errors import UsageError
from bot.core.i18n import N_, _
from bot.core.operations import Caller, Door, Group, Needs, Result, Role, Text, operation
from bot.core.tavern import Tavern
from bot.core.text import neutralise
from bot.memory import prompts, turns
from bot.minds import calls, choice
from bot.minds.choice import Mind
from bot.talk import steps
from bot.talk.steps import StepData


class Replied(TypedDict):
    reply: str
    steps: list[StepData]
    reminders: list[str]
    transcript: str


async def mind_for(tavern: Tavern, caller: Caller, spec: str | None) -> Mind:
    """Return the mind for a chat. Only the owner may name one that costs something."""
    if spec is None:
        async with tavern.read() as tx:
            return await choice.required(tx, caller.me)
    if spec != "mock" and not caller.has_owners_rights:
        raise refusals.owner_only("chat --mind")
    async with tavern.read() as tx:
        if mind := await choice.named(tx, spec):
            return mind
    raise choice.none_set(caller.me)


@operation(
    "chat",
    example=N_('chat --prompt "What is left to do?" --as ridge'),
    group=Group.OWNER,
    reminds=False,
    role=Role.MEMBER,
    needs=Needs.PERSONA,
    doors=Door.CLI | Door.MCP,
    writes=True,
    private=True,
    trusted=True,
    slow=True,
    long=True,
)
async def chat(
    tavern: Tavern,
    caller: Caller,
    *,
    prompt: Text | None = None,
    conversation: str = prompts.DEFAULT,
    system: Path | None = None,
    show_reminders: bool = False,
    mind: str | None = None,
    wake: int | None = None,
) -> Result[Replied]:
    """Talk with a persona's mind, which keeps its own memory up as you go.

    -p, or --prompt, says one thing; without it the chat is interactive. --wake talks to the persona as it was at
    the end of that wake, and changes nothing. --mind mock tries it out, offline.
    """
    if prompt is None:
        raise UsageError(_("{what} is missing.", what="--prompt TEXT"))
    if wake is not None and system:
        raise UsageError(_("A past self has the prompt of its time, so --wake does not go with --system."))
    limits.check_hard(limits.MESSAGE, prompt)
    limits.check_hard(turns.CONVERSATION, conversation)
    thinker = await mind_for(tavern, caller, mind)
    then = None if wake is None else await past_selves.load(tavern, caller.me, wake)
    await calls.load()
    from bot.talk import loop, turn  # They load pydantic-ai, which `--help` and the servers do without.
    from bot.talk.transcript import Transcript

    transcript = Transcript(caller.me, f"{conversation}.wake-{wake}" if then else conversation)
    talk = loop.Talk(tavern, caller, thinker, transcript, then)
    reply = await turn.take(talk, caller, prompt, system)
    lines = [*(talk.reminders if show_reminders else []), *map(steps.describe, talk.steps), neutralise(reply)]
    path = transcript.folder(tavern.settings) / "messages.jsonl"
    data = Replied(reply=reply, steps=talk.steps, reminders=talk.reminders, transcript=str(path))
    return Result("\n".join(lines), data, talk.warnings)


@operation(
    "ask",
    example=N_('ask 3 "Why did you choose SQLite?" --as ridge'),
    group=Group.OWNER,
    role=Role.OWNER,
    owners_say=True,
    needs=Needs.PERSONA,
    writes=True,
    private=True,
    slow=True,
)
async def ask(tavern: Tavern, caller: Caller, wake: int, text: Text) -> Result[Replied]:
    """Ask a persona as it was at the end of a wake. For the owner, with --as PERSONA."""
    return await chat(tavern, caller, prompt=text, conversation="ask", wake=wake)
