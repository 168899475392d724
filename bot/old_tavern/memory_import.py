"""Importing identities and topic files into memory. What a persona has written or changed here is never replaced."""

from collections import Counter

from bot.core.i18n import LANGUAGES, N_, _, catalogue
from bot.core.markdown import with_fences_closed
from bot.core.settings import Settings
from bot.core.tavern import Tx
from bot.core.text import fold_name
from bot.memory import entries, layout, writes
from bot.old_tavern.old_names import Names
from bot.old_tavern.old_topics import OldTopic
from bot.old_tavern.old_tree import text_of
from storage import lessons, memory, old_tavern
from storage.errors import Unreadable
from storage.files import front_matter
from storage.files.memory_folder import OutsideFolder
from storage.files.textfiles import fingerprint
from storage.old_tavern import Seen
from storage.people import Persona

IDENTITY = "persona.md"
WHOLE_CONSTITUTION, OLDER_IDENTITY = "memory/archive/constitution.md", "memory/archive/identity.md"
ROLE = "memory/archive/role.md"
IDENTITY_BYTES = layout.CORE_FILE_BYTES - 1000  # The front matter and a pointer need the rest.
MOST_NAMES = 100


async def add(tx: Tx, names: Names, home: Settings) -> Counter[str]:
    """Queue the writes of each persona's memory files.

    `home` is the real home's settings. A dry run's `tx.settings` point to a scratch home with no memory folders.
    """
    counts: Counter[str] = Counter()
    merged = set(map(fold_name, await old_tavern.merged_personas(tx)))
    for persona in names.personas:
        files = _Files(tx, names, persona, home, merged)
        is_due = persona.id in names.new or any(each.kind == "seed" for each in await memory.writes(tx, persona.id))
        if files.folder.is_gone and not is_due:
            names.notes.append(writes.gone(persona, files.folder).message)
            continue
        counts["identities"] += await _add_identity(files)
        for topic in names.old.topics:
            if not topic.persona or files.is_for(topic.persona):
                counts["topics"] += await _add_topic(files, topic)
        if files.texts:
            await writes.queue(tx, persona, "put", _("Import from the old tavern"), files=files.texts)
    for topic in names.old.topics:
        if not (names.persona(topic.persona) if topic.persona else names.personas):
            names.old.tree.unread += topic.files
            names.old.tree.skip(topic.files[0].path, _("There is no persona whose memory could take it."))
    return counts


class _Files:
    """The files that one import writes into one persona's memory."""

    def __init__(self, tx: Tx, names: Names, persona: Persona, home: Settings, merged: set[str]) -> None:
        self.tx, self.names, self.persona = tx, names, persona
        self.folder = writes.folder_of(home, persona)
        self._merged = merged - {fold_name(persona.name)}
        self.texts: dict[str, str] = {}

    def is_for(self, name: str) -> bool:
        """Return whether the files under this old name are to be imported for the persona.

        The name of a persona that was merged into this one does not count: the merge has already moved its files.
        """
        return self.names.persona(name) == self.persona and fold_name(name) not in self._merged

    async def seen(self, path: str) -> str | None:
        """Return the fingerprint of what the last import had for this path."""
        found = await old_tavern.seen(self.tx, [f"memory {self.persona.id} {path}"])
        return next((each.version for each in found.values()), None)

    async def mark(self, path: str, text: str) -> None:
        await old_tavern.mark_seen(
            self.tx, {f"memory {self.persona.id} {path}": Seen(self.persona.id, fingerprint(text))}
        )

    async def is_free(self, path: str, text: str) -> bool:
        """Return whether the text can be written to this path without replacing anything that the persona wrote."""
        try:
            now = self.folder.read(path)
        except (OSError, Unreadable, OutsideFolder):
            return False
        return not self.folder.namesake(path) and (
            now in (None, text) or fingerprint(now or "") == await self.seen(path)
        )

    async def put(self, wanted: str, text: str) -> str | None:
        """Queue the text for `wanted`, or for a numbered file beside it if the persona has changed `wanted`.

        Return the path used. Return None if the text is unchanged since the last import, or if no path is free.
        """
        if await self.seen(f"source of {wanted}") == fingerprint(text):
            return None
        for number in range(1, MOST_NAMES):
            path = wanted if number == 1 else f"{wanted.removesuffix('.md')}-imported-{number}.md"
            if await self.is_free(path, text):
                break
        else:
            self.names.notes.append(f"{self.persona.name}: {writes.outside(wanted).message}")
            return None
        if path != wanted:
            self.names.notes.append(
                _(
                    "{name} has changed {path} here, so the imported text is in {other}.",
                    name=self.persona.name,
                    path=wanted,
                    other=path,
                )
            )
        self.texts[path] = text
        await self.mark(path, text)
        await self.mark(f"source of {wanted}", text)
        return path


async def _add_topic(files: _Files, topic: OldTopic) -> bool:
    path = await files.put(topic.path, topic.text)
    if path and topic.path.startswith("memory/fragments/"):
        await _follow_lesson(files.tx, files.persona, topic, path)
    return path is not None


async def _follow_lesson(tx: Tx, persona: Persona, topic: OldTopic, path: str) -> None:
    """Keep an open lesson as one of the persona's own, and retire it once the old tavern has closed it."""
    known = next((each for each in await lessons.own(tx, persona.id) if each.path in (topic.path, path)), None)
    if known and topic.lesson:
        await lessons.change(tx, known, text=topic.lesson[0], first_times=topic.lesson[1], path=path)
    elif known:
        await lessons.change(tx, known, retired_at=known.retired_at or tx.stamp)
    elif topic.lesson:
        text, times = topic.lesson
        await lessons.add(
            tx,
            at=tx.stamp,
            actor_id=persona.actor_id,
            persona_id=persona.id,
            text=text,
            is_own=True,
            path=path,
            first_times=times,
        )


async def _add_identity(files: _Files) -> bool:
    """Fill persona.md from the constitution, or else from the older identity text, or else from the registry's role.

    Return whether the text is new since the last import.
    """
    old, persona = files.names.old, files.persona
    constitution = next((text for name, text in old.constitutions.items() if files.is_for(name)), "")
    older = next((text for name, (_actor, text) in old.identities.items() if files.is_for(name)), "")
    if older and (constitution or await files.seen("constitution")):  # It may be imported already.
        await files.put(OLDER_IDENTITY, older + "\n")
        older, replaced = "", older
    else:
        replaced = older
    whole, archive = (constitution, WHOLE_CONSTITUTION) if constitution else (older, OLDER_IDENTITY)
    full = front_matter.parse(constitution)[1] if constitution else older
    source = "constitution" if constitution else "identity"
    if not (full or await files.seen("constitution") or await files.seen("identity")):
        whole = full = _role(files)
        archive, source = ROLE, "role"
    text = _fitted(full, archive)
    if persona.id in files.names.new:
        await entries.seed(files.tx, persona, text)
    if not text or await files.seen(source) == fingerprint(whole):
        return False
    await files.mark(source, whole)
    is_placed = persona.id in files.names.new or await _replace_identity(files, text, replaced)
    if is_placed:
        await files.mark(IDENTITY, text)
    if (text != full or not is_placed) and (path := await files.put(archive, whole + "\n")):
        message = (
            N_("The identity text of {name} is too long for persona.md, which has its start. All of it is in {path}.")
            if is_placed
            else N_("The identity text of {name} is in {path}, and not in persona.md.")
        )
        files.names.notes.append(_(message, name=persona.name, path=path))
    return True


def _role(files: _Files) -> str:
    roles = (
        text_of(record, "layer_role").strip() for name, record in files.names.old.personas.items() if files.is_for(name)
    )
    return next((f"{_('I am {name}.', name=files.persona.name)}\n\n{role}" for role in roles if role), "")


def _fitted(text: str, archive: str) -> str:
    """Return as much of the text as fits in a core file.

    A longer text is cut, at a line end unless that would lose half of it, and ends with a pointer to `archive`.
    """
    if len(text.encode()) <= IDENTITY_BYTES:
        return text
    start = text.encode()[:IDENTITY_BYTES].decode(errors="ignore")
    lines = start.rpartition("\n")[0]
    start = with_fences_closed((lines if len(lines) > len(start) / 2 else start).rstrip())
    return f"{start}\n\n" + _("This goes on in {path}.", path=archive)


async def _replace_identity(files: _Files, text: str, older: str) -> bool:
    """Put the text in persona.md, and return whether the file will hold it.

    The file is replaced only if it is still as the tavern or an import wrote it.
    """
    try:
        header, body = front_matter.split(files.folder.read(IDENTITY) or "") or ({}, "")
    except (OSError, Unreadable, OutsideFolder):
        return False
    body, name = body.strip(), header.get("name", "")
    firsts = [catalogue(each).gettext(N_("I am {name}.")).format(name=name) for each in LANGUAGES]
    is_untouched = body in (text, older, *firsts) or fingerprint(body) == await files.seen(IDENTITY)
    if files.folder.adopted or not body or not is_untouched:
        return False
    after = front_matter.render(header, text)
    if len(writes.examine_disk(files.folder, {IDENTITY: after.encode()}).problems) > len(
        writes.examine_disk(files.folder).problems
    ):
        return False
    files.texts |= {IDENTITY: after} if body != text else {}
    return True
