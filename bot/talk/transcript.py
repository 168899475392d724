"""One chat's messages. The rows are the record, and messages.jsonl in the home follows from them."""

import asyncio
import json
from dataclasses import dataclass
from pathlib import Path

from pydantic_ai.messages import ModelMessage

from bot.core.settings import Settings
from bot.core.tavern import Tavern, Tx
from bot.minds import exchange, thinking
from bot.people import names
from storage import talk
from storage.files import textfiles
from storage.people import Persona


@dataclass(frozen=True)
class Transcript:
    persona: Persona
    conversation: str

    def folder(self, settings: Settings) -> Path:
        """Return the transcript's folder.

        A conversation's name gets a suffix if it is unfit for a folder, or if Windows could confuse it with another
        name.
        """
        name = self.conversation
        if name != name.casefold() or not names.is_legal(name, spaces=False):
            name = f"{names.legal_form(name, 'chat')}-{textfiles.fingerprint(name)[:8]}"
        return settings.home / "conversations" / self.persona.name / name

    async def add(self, tx: Tx, message: ModelMessage, *, starts_afresh: bool = False) -> int:
        tx.after_commit(self.write_file)
        body = thinking.as_json(message)
        return await talk.add(tx, self.persona.id, self.conversation, tx.stamp, body, starts_afresh=starts_afresh)

    async def set_aside(self, tx: Tx, start: int) -> None:
        await talk.set_aside(tx, self.persona.id, self.conversation, start)

    async def history(self, tx: Tx) -> dict[int, ModelMessage]:
        """Return the messages that the mind is given, by their ids, with all that a provider has put into them."""
        rows = await talk.listed(tx, self.persona.id, self.conversation, whole=False)
        return {row.id: thinking.from_json(row.body) for row in rows}

    async def write_file(self, tavern: Tavern) -> None:
        async with tavern.read() as tx:
            rows = await talk.listed(tx, self.persona.id, self.conversation, whole=True)
        lines = (
            json.dumps({"at": row.at, **each}, ensure_ascii=False) + "\n"
            for row in rows
            for each in exchange.readable([thinking.from_json(row.body)])
        )
        path = self.folder(tavern.settings) / "messages.jsonl"
        data = await asyncio.to_thread(lambda: "".join(lines).encode("utf-8", "replace"))
        await asyncio.to_thread(textfiles.write_atomic, path, data, durable=False)
