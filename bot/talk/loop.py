"""The loop of a chat: ask the mind, run its tool calls, and ask again. Each step is stored before the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

from bot.briefs.past_selves import PastSelf
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.tavern import Tavern
from bot.core.text import neutralise
from bot.memory import audit, prompts
from bot.minds import calls
from bot.minds.choice import Mind
from bot.minds.exchange import MindRequest, ToolCall, Utterance
from bot.talk import tools
from bot.talk.transcript import Transcript
from storage.people import Speaker

MOST_STEPS = 12
LONGEST_RESULT = 30_000  # characters. A whole core file fits.


class StepData(TypedDict):
    tool: str
    arguments: dict[str, Any]
    ok: bool
    result: str
    memory_changed: bool


@dataclass
class Talk:
    """One turn of a chat with a persona, or with `past` its earlier self."""

    tavern: Tavern
    speaker: Speaker
    mind: Mind
    transcript: Transcript
    past: PastSelf | None = None
    steps: list[StepData] = field(default_factory=list)
    reminders: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    async def history(self) -> dict[int, Utterance]:
        async with self.tavern.read() as tx:
            return await self.transcript.history(tx)

    async def add(self, utterance: Utterance) -> None:
        async with self.tavern.write() as tx:
            await self.transcript.add(tx, utterance)
        self.warnings += tx.warnings

    async def answer(self) -> str:
        """Go on from the last stored step until the mind has answered, and return its words."""
        for _step in range(MOST_STEPS):
            await self.run_open_calls()
            system = await self._resolve_prompt()
            history = list((await self.history()).values())
            if self.past:  # A past self may not write a letter, so it forgets how a long talk began.
                history = newest(history, self.tavern.settings.mind_context)
            request = MindRequest(system, history, tools.offered(tools.READING if self.past else tools.ALL))
            reply = await calls.ask(self.tavern, self.transcript.persona, self.mind, request)
            if not reply.saw_all:
                self.warnings.append(_("The server read only part of the prompt. Raise its context."))
            if not reply.calls:
                await self.add(Utterance(role="assistant", content=reply.text))
                return reply.text
            await self.add(Utterance(role="assistant", content=reply.text, tool_calls=list(reply.calls)))
        await self.run_open_calls()
        raise Refusal("mind_failed", _("The mind used tools for {count} steps, and gave no answer.", count=MOST_STEPS))

    async def run_open_calls(self) -> None:
        """Run the last reply's tool calls that have no result yet."""
        history = await self.history()
        last = max((key for key, each in history.items() if each["role"] == "assistant"), default=0)
        done = sum(key > last and each["role"] == "tool" for key, each in history.items())
        for number, call in list(enumerate(history[last].get("tool_calls", []) if last else []))[done:]:
            ok, text = await self._run(call, f"chat:{last}:{number}")
            await self.add(Utterance(role="tool", content=text, tool_call_id=call["id"], name=call["name"]))
            self.steps.append(
                StepData(tool=call["name"], arguments=call["arguments"], ok=ok, result=text, memory_changed=False)
            )

    async def _run(self, call: ToolCall, request_id: str) -> tuple[bool, str]:
        try:
            if self.past:
                text = await tools.run_in_the_past(self.tavern, self.past, call)
            else:
                text = await tools.run(self.tavern, self.transcript.persona, call, request_id)
        except EXPECTED as error:
            return False, neutralise(explain(error).message)
        rest = f"\n… ({_('cut short')})" if len(text) > LONGEST_RESULT else ""
        return True, neutralise(text[:LONGEST_RESULT]) + rest

    async def _resolve_prompt(self) -> str:
        """Return the system prompt, which stays as it was compiled. A change to memory is added to the chat, once."""
        if self.past:
            return self.past.prompt
        persona = self.transcript.persona
        found = await audit.refresh(self.tavern, persona)
        async with self.tavern.write() as tx:
            cached, _was_cached = await prompts.conversation(tx, found, self.transcript.conversation, None)
            if self.steps and cached.known_core != found.core:
                self.steps[-1]["memory_changed"] = True
            if reminders := await prompts.take_reminders(tx, self.speaker, persona, cached, found):
                await self.transcript.add(tx, Utterance(role="user", content="\n\n".join(reminders)))
        self.reminders += reminders
        return cached.compiled


def size(history: Sequence[Utterance]) -> int:
    return sum(len(each["content"]) + len(str(each.get("tool_calls", ""))) for each in history)


def newest(history: list[Utterance], characters: int) -> list[Utterance]:
    """Return the last whole turns that fit, and always the very last."""
    starts = [index for index, each in enumerate(history) if each["role"] == "user"]
    return history[next((start for start in starts if size(history[start:]) <= characters), starts[-1]) :]
