"""Repairing the personas in a home of format 1, whose import took folder names and stray signatures for personas.

A migration cannot do this. The rows do not tell such a persona from a real one, so the repair needs the source folder.
"""

import json

from bot.core.i18n import _, listed
from bot.core.tavern import Tx
from bot.old_tavern import letter_revisions
from bot.old_tavern.old_names import Names
from bot.people import names as name_rules
from storage import letters as stored_letters
from storage import old_tavern, wakes
from storage.people import Persona


async def retire_strays(tx: Tx, names: Names) -> None:
    """Retire the personas that were made from a folder name or a stray signature.

    This needs the source's registry, to tell them from real personas. A persona that has been used here stays.
    """
    old, retired = names.old, []
    if not old.personas:
        return
    labels = {each.persona for each in old.messages} | {each.keyed_as for each in old.letters} | old.folders.keys()
    labels |= {each.file.parts.get("folder", "") for each in old.letters}
    for label in sorted(label for label in labels if label and not names.persona(label)):
        legal = name_rules.legal_form(label, label)
        for name in (legal, f"{legal}-2"):
            known = await name_rules.lookup(tx, name)
            if known and known.persona and known.persona not in names.personas and await _is_stray(tx, known.persona):
                await old_tavern.retire_persona(tx, known.persona, label, tx.stamp)
                retired.append(known.persona.name)
    if retired:
        names.notes.append(
            _("These are no personas in the source, and are now retired: {names}.", names=listed(retired))
        )


async def _is_stray(tx: Tx, persona: Persona) -> bool:
    return (
        not persona.retired_at
        and bool(await old_tavern.known(tx, [f"persona {persona.id}"]))
        and not await wakes.count_lived(tx, persona.id)
        and not await old_tavern.has_posted(tx, persona.actor_id, persona.id)
        and not await stored_letters.newest(tx, persona.id, "letter")
    )


async def refile_letters(tx: Tx, names: Names) -> None:
    """Move each letter that is filed under a stray persona to its real writer, or else to the owner's letters.

    Such a persona is named after the letter's folder, or after a signature that includes a title.
    """
    letters = [old for old in names.old.letters if old.persona != old.keyed_as and old.kind != "dialogue"]
    known = await old_tavern.known(tx, [old.key for old in letters])
    real = {persona.id for persona in names.personas}
    for old in letters:
        row = await stored_letters.get(tx, known.get(old.key, 0))
        if row and row.persona_id and row.persona_id not in real and letter_revisions.remove_file(tx, row):
            persona = names.persona(old.persona)
            path = f"{persona.name if persona else '_unassigned'}/{row.path.partition('/')[2]}"
            header = json.dumps(
                row.fields | {"written_by_persona": persona.name if persona else ""}, ensure_ascii=False
            )
            await stored_letters.change(
                tx, row.id, path=await stored_letters.free_path(tx, path), header=header, file_hash=None
            )
            await old_tavern.move_letter(tx, row.id, persona.id if persona else None, old.wake or 0)
