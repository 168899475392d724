"""The loop of a chat: ask the mind, run its tool calls, and ask again. Each step is stored before the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolReturnPart

from bot.briefs.past_selves import PastSelf
from bot.core.errors import EXPECTED, Refusal, explain
from bot.core.i18n import _
from bot.core.tavern import Tavern
from bot.core.text import neutralise
from bot.memory import audit, prompts
from bot.minds import exchange, thinking
from bot.minds.choice import Mind
from bot.minds.exchange import MindRequest, ToolCall, Utterance
from bot.minds.providers import WITHOUT_TOOLS
from bot.talk import tools
from bot.talk.steps import StepData
from bot.talk.transcript import Transcript
from storage.people import Speaker

MOST_STEPS = 12
LONGEST_RESULT = 30_000  # characters. A whole core file fits.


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

    async def history(self) -> dict[int, ModelMessage]:
        async with self.tavern.read() as tx:
            return await self.transcript.history(tx)

    async def add(self, message: ModelMessage) -> None:
        async with self.tavern.write() as tx:
            await self.transcript.add(tx, message)
        self.warnings += tx.warnings

    async def answer(self) -> str:
        """Go on from the last stored step until the mind has answered, and return its words."""
        for _step in range(MOST_STEPS):
            await self.run_open_calls()
            system, history = await self._resolve_prompt(), list((await self.history()).values())
            offered = tools.offered(tools.READING if self.past else tools.ALL)
            request = MindRequest(system, history, offered, goes_on=True)
            response = await thinking.respond(self.tavern, self.transcript.persona, self.mind, request)
            if not thinking.saw_all(request, response):
                self.warnings.append(_("The server read only part of the prompt. Raise its context."))
            if WITHOUT_TOOLS in (response.metadata or {}):
                self.warnings.append(_("This model has no tools, so it can neither search its memory nor change it."))
            await self.add(response)
            if not response.tool_calls:
                return exchange.words_of(response)
        await self.run_open_calls()
        raise Refusal("mind_failed", _("The mind used tools for {count} steps, and gave no answer.", count=MOST_STEPS))

    async def run_open_calls(self) -> None:
        """Run the last reply's tool calls that have no result yet."""
        history = await self.history()
        if not (responses := {key: each for key, each in history.items() if isinstance(each, ModelResponse)}):
            return
        last = max(responses)
        since = exchange.readable([each for key, each in history.items() if key > last])
        done = sum(each["role"] == "tool" for each in since)
        # The mind made these calls before it had any of their results.
        known = exchange.readable([each for key, each in history.items() if key < last])
        for number, call in list(enumerate(exchange.calls_of(responses[last])))[done:]:
            ok, text = await self._run(call, f"chat:{last}:{number}", known)
            await self.add(ModelRequest([ToolReturnPart(call["name"], text, call["id"])]))
            self.steps.append(
                StepData(tool=call["name"], arguments=call["arguments"], ok=ok, result=text, memory_changed=False)
            )

    async def _run(self, call: ToolCall, request_id: str, known: list[Utterance]) -> tuple[bool, str]:
        try:
            if self.past:
                text = await tools.run_in_the_past(self.tavern, self.past, call)
            else:
                text = await tools.run(self.tavern, self.transcript.persona, call, request_id, known)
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
                await self.transcript.add(tx, exchange.said(*reminders))
        self.reminders += reminders
        return cached.compiled


def size(history: Sequence[ModelMessage]) -> int:
    """Return how many characters these messages take, with their reasoning."""
    parts = [part for message in history for part in message.parts]
    return sum(len(str(getattr(part, "content", None) or getattr(part, "args", ""))) for part in parts)
