"""A readable copy in the old layout, which imports with the same counts and balances."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import Any

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.tavern import Tx
from bot.memory import writes
from bot.old_tavern.letter_import import COUNTED_AS
from bot.old_tavern.old_names import placeholder
from bot.upkeep import backup, export_work
from storage import dialogues, dings, letters, old_tavern, people, triggers, wakes
from storage.chat import Message
from storage.dings import Ding
from storage.files import file_store, front_matter, privacy, textfiles
from storage.people import Persona, Speaker

PAGE = 2000


class Export:
    """One export of the tavern into a folder."""

    def __init__(self, tx: Tx, root: Path) -> None:
        self.tx = tx
        self.root = root
        self.counts: Counter[str] = Counter()

    def write(self, path: str, content: str | dict[str, Any]) -> None:
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(
            (content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, indent=1) + "\n").encode()
        )

    async def run(self) -> Counter[str]:
        """Write the export, and return its counts. One transaction reads everything, so the export is consistent."""
        if self.root.exists() and (not self.root.is_dir() or any(self.root.iterdir())):
            raise Refusal("not_empty", _("{path} is not an empty folder. Choose a new one.", path=self.root))
        backup.check_outside(self.tx.settings, self.root)
        privacy.make_folder(self.root)
        for part in (self._roster, self._messages, self._ledger, self._letters, self._triggers):
            await part()
        for files_of in (
            export_work.todos,
            export_work.lessons,
            export_work.work,
            export_work.inboxes,
            export_work.topics,
        ):
            for path, content in (await files_of(self.tx, self.counts)).items():
                self.write(path, content)
        return self.counts

    async def _roster(self) -> None:
        tx = self.tx
        actors = {actor.id: actor for actor in await people.actors(tx)}
        aliases = {name.name: actors[name.actor_id].name for name in await people.names(tx) if not name.persona_id}
        self.write(
            "tavernkeep.json",
            {
                "export": {"tavern": (await tx.state()).uid, "at": tx.stamp},
                "roles": {each.name: each.role for each in actors.values()},
            },
        )
        self.write(
            "AwakenInit/_registry_meta.json",
            {
                "agent_banks": {each.name: each.name for each in actors.values()},
                "agent_aliases": {alias: name for alias, name in aliases.items() if alias != name},
            },
        )
        for persona in await people.personas(tx):
            parent = (await people.persona(tx, persona.parent_id)).name if persona.parent_id else None
            actor = actors[persona.actor_id].name
            self.write(
                f"AwakenInit/personas/{persona.name}.json",
                {"agent": actor, "forked_from": parent, "wake_count": await wakes.number(tx, persona.id)},
            )
            await self._constitution(f"ChatTavern/baton/constitution/{actor}/personas/{persona.name}", persona)
        for actor_id, each in actors.items():
            if spent := await triggers.spent(tx, actor_id):
                self.write(f"AutoMessage/fired/{each.name}.json", "\n".join(trigger.key for trigger in spent))
            if own := await dings.received(tx, Speaker(each), open_only=False):
                self.write(f"Dings/{each.name}.md", "\n".join(map(_inbox_entry, own)))
        if timed := await dings.timed(tx):
            fields = ("sender", "recipient", "text", "due_at", "cron")
            self.write(
                "Dings/timed.json", {each.code: {name: getattr(each, name) for name in fields} for each in timed}
            )

    async def _constitution(self, folder: str, persona: Persona) -> None:
        core = writes.examine_disk(writes.folder_of(self.tx.settings, persona))
        if identity := next((file.body for file in core.files if file.path in ("persona.md", "SOUL.md")), None):
            self.write(f"{folder}/_latest.md", identity + "\n")
            self.counts["identities"] += 1
        if inbox := await dings.inbox(self.tx, persona.id, open_only=False):
            self.write(
                f"{folder}/inbox.md", "\n".join([f"# Persona Inbox: {persona.name}\n", *map(_inbox_entry, inbox)])
            )
            self.counts["dings"] += len(inbox)

    async def _messages(self) -> None:
        after = 0
        while page := await old_tavern.messages_after(self.tx, after, PAGE):
            for message in page:
                self.write(
                    f"ChatTavern/rooms/{message.room}/messages/{message.at[:10]}/{message.seq:08}.json",
                    _message(message) | self._copy_files(message),
                )
            after = page[-1].id
            self.counts["messages"] += len(page)
            self.counts["tags"] += sum(bool(message.tag) for message in page)

    def _copy_files(self, message: Message) -> dict[str, list[dict[str, str]]]:
        """Copy the message's files that are stored in the home. Return the `refs` field, which lists all its files."""
        refs = []
        for each in message.files:
            if "file" in each and (stored := file_store.path_of(self.tx.settings.home, each["file"])).is_file():
                refs.append({"path": f"ChatTavern/attachments/{stored.name}", "label": each["name"]})
                (self.root / "ChatTavern/attachments").mkdir(parents=True, exist_ok=True)
                shutil.copyfile(stored, self.root / refs[-1]["path"])
                self.counts["attachments"] += 1
            else:
                refs.append({"path": each["name"]})
        return {"refs": refs} if refs else {}

    async def _ledger(self) -> None:
        after, accounts = 0, {}
        while page := await old_tavern.entries_after(self.tx, after, PAGE):
            for entry in page:
                if entry.actor_id not in accounts:
                    accounts[entry.actor_id] = (await people.actor(self.tx, entry.actor_id)).name
                kind = "credit" if entry.amount > 0 else "debit" if entry.amount else "audit"
                record = {
                    "ts": entry.at,
                    "type": kind,
                    "amount": abs(entry.amount),
                    "account_id": accounts[entry.actor_id],
                    "source_kind": entry.kind,
                    "source_ref": entry.cause,
                }
                self.write(
                    f"Treasury/ledger/{entry.at[:10]}/{entry.at[11:19].replace(':', '')}_{entry.id:08}__{kind}.json",
                    record,
                )
            after = page[-1].id
            self.counts["ledger"] += len(page)

    async def _letters(self) -> None:
        of_chain: dict[int, dict[str, str]] = {}
        for dialogue in await dialogues.listed(self.tx):
            for letter in dialogue.letters:
                closed = {"status": "closed"} if dialogue.closed_at and letter is dialogue.last else {}
                of_chain[letter.writing_id] = {
                    "chain": str(dialogue.id),
                    "reader": dialogue.reader,
                    "delivered": str(bool(letter.delivered_at)).lower(),
                    **closed,
                }
        owners = {
            persona.id: (persona.name, (await people.actor(self.tx, persona.actor_id)).name)
            for persona in await people.personas(self.tx)
        }
        for each in await letters.under(self.tx):
            persona, actor = owners.get(each.persona_id or 0, ("", each.fields.get("actor", "_unassigned")))
            header = (
                each.fields
                | {"written_at": each.written_at, "written_by_persona": persona, "wake": str(each.wake)}
                | of_chain.get(each.id, {})
            )
            # A baton goes in its actor's folder, unless the actor has the name of one of the layout's own folders.
            by_actor = each.kind == "baton" and persona and actor.lower() not in ("letters", "constitution")
            place = f"{actor}/{persona}/{each.file_name}" if by_actor else f"letters/{each.path}"
            self.write(f"ChatTavern/baton/{place}", front_matter.render(header, each.text))
            self.counts.update([COUNTED_AS[each.kind]] if each.kind in COUNTED_AS else [])

    async def _triggers(self) -> None:
        keys = await triggers.keys(self.tx)
        found = {
            each.key: {
                "value": each.value,
                "scope": each.scope,
                "registered_by": each.registered_by,
                "registered_at": each.registered_at,
                "match": each.mode,
                "aliases": [],
            }
            for each in await triggers.listed(self.tx)
        }
        first: dict[int, Any] = {}
        for key in keys:
            if key.trigger_id in first:
                first[key.trigger_id].append(key.key)
            else:
                first[key.trigger_id] = found[key.key]["aliases"]
        self.write("AutoMessage/triggers.json", found)
        self.counts["triggers"] = len(found)


def _message(message: Message) -> dict[str, Any]:
    user = message.old_discord_user
    is_unclaimed = user and message.actor in (None, placeholder(user))
    meta = {"tag": message.tag, "attachments": message.files}
    return {
        "ts": message.at,
        "sender_id": f"discord:{user}" if is_unclaimed else message.actor or "",
        "sender_name": message.sender or message.actor or "",
        "sender_persona": message.persona,
        "kind": "system" if message.kind == "notice" else message.kind,
        "body": message.text,
        "reply_to": message.reply_to,
        "meta": {name: value for name, value in meta.items() if value},
    }


def _inbox_entry(ding: Ding) -> str:
    def inert(text: str) -> str:
        """Return the text with no line that could pass for the start of another ding, or of an answer."""
        return re.sub(r"(?mi)^(?=---|ding_id|#+ *reply by)", " ", textfiles.decode(text.replace("\0", "").encode()))

    header = {
        "from_persona" if ding.persona_id else "from_actor": ding.sender,
        "to_persona": ding.recipient,
        "ding_id": ding.code,
        "ding_at": ding.at,
        "expects_reply": bool(ding.expects_reply),
        "replied": ding.answered_at is not None,
        "private": bool(ding.private),
    }
    text = f"{inert(ding.text)}\n\n— {ding.sender} @ {ding.at}"
    if ding.reply:
        signature = f"{ding.recipient} @ {ding.answered_at}"
        text += f"\n\n### reply by {signature}\n\n{inert(ding.reply)}\n\n— {signature}"
    return front_matter.render(header, text)
