"""`connect`: merging the tavern into a project's agent settings, without losing a line of the user's."""

import difflib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import tomlkit
from tomlkit.exceptions import TOMLKitError

from bot.doors.harness import antigravity, claude_code, codex, commented_json, cursor, gemini, opencode, skill
from bot.doors.harness.clients import NAME, Client, Connection, Edit
from bot.errors import Refusal, UsageError
from bot.i18n import _, sentences
from bot.minds import choice
from bot.operations.result import Result
from bot.tavern import hook_files, names
from bot.tavern.context import Tavern, Tx
from storage import memory_folder, projects, roster, textfiles
from storage.roster import Persona

CLIENTS = {
    "claude-code": claude_code.setup,
    "codex": codex.setup,
    "gemini": gemini.setup,
    "cursor": cursor.setup,
    "antigravity": antigravity.setup,
    "opencode": opencode.setup,
}


class Connected(TypedDict):
    changed: list[str]
    diff: NotRequired[str]
    steps: NotRequired[list[str]]
    mcpServers: NotRequired[dict[str, Any]]


def _edited_json(text: str, edit: Edit) -> str:
    settings = commented_json.loads(text)
    edit(settings)
    if settings == commented_json.loads(text):
        return text
    edited = commented_json.rewritten(text, settings)
    return "" if edited.strip() == "{}" else edited


def _edited_toml(text: str, edit: Edit) -> str:
    settings = tomlkit.parse(text)
    edit(settings)
    edited = tomlkit.dumps(settings)
    comments = re.compile(r"^\s*(#.*)", re.MULTILINE)
    # A comment just below our table belongs to it, as TOML sees things, and would go with it.
    lost = [comment for comment in comments.findall(text) if comment not in edited]
    return (
        edited
        if edited == text
        else "\n".join([edited.rstrip("\n"), *lost]).lstrip("\n") + ("\n" if edited.strip() or lost else "")
    )


def _read(path: Path) -> str:
    return memory_folder.exact_text(textfiles.read_bytes(path, 10 * textfiles.MEGABYTE)) if path.exists() else ""


def _edited(path: Path, edit: Edit, snippet: str) -> tuple[str, str]:
    try:
        old = _read(path)
        plain = old.lstrip("\ufeff").replace("\r\n", "\n")
        new = (_edited_toml if path.suffix == ".toml" else _edited_json)(plain, edit)
    except (ValueError, TypeError, AttributeError, TOMLKitError, RecursionError) as error:
        message = _(
            "{path} cannot be merged safely ({error}), so nothing was changed. Mend it, or add the server by hand:",
            path=path,
            error=error,
        )
        raise Refusal("bad_settings_file", f"{message}\n{snippet}") from None
    return old, old if new == plain else new.replace("\n", "\r\n") if "\r\n" in old else new


@dataclass
class Known:
    """What the tavern has on record of a folder: its clients, each with the approvals that are the user's own."""

    own_approvals: dict[str, list[str]] = field(default_factory=dict)


def _edits(name: str, client: Client, connection: Connection, folder: Path, known: Known) -> dict[str, Edit]:
    """Return the edit of each file, approvals included. Running them notes which approvals the user had made."""
    # With no record, as in a project that was moved, approvals are ours if today's entries are there.
    is_new = name not in known.own_approvals and not any(
        hook_files.has_our_hook(folder / file) for file in client.edits
    )
    own = known.own_approvals.setdefault(name, [])

    def edit(file: str, settings: Any) -> None:
        client.edits.get(file, lambda _settings: None)(settings)
        for approval in (each for each in client.approvals if each.file == file):
            if is_new and approval.is_in(settings):
                own.append(approval.value)
            if approval.value not in own:
                approval.set(settings, wanted=connection.approve and not connection.remove)

    files = dict.fromkeys([*client.edits, *(each.file for each in client.approvals)])
    # opencode also reads its settings from a .jsonc file.
    return {f"{file}c" if (folder / f"{file}c").is_file() else file: partial(edit, file) for file in files}


def _shares_skill(name: str, connection: Connection, known: Known) -> bool:
    skills = [CLIENTS[each](connection).skill for each in known.own_approvals if each != name]
    return CLIENTS[name](connection).skill in skills


def connect(
    client_name: str, connection: Connection, folder: Path | None, *, dry_run: bool, known: Known | None = None
) -> Result[Connected]:
    servers, known = {NAME: connection.server}, known or Known()
    snippet = json.dumps({"mcpServers": servers}, ensure_ascii=False, indent=2)
    if client_name == "mcp":
        return Result(snippet, Connected(mcpServers=servers, changed=[]))
    if folder is None:
        raise Refusal("bad_path", _("Give --dir, the project's folder, which must exist."))
    if not folder.is_dir():
        raise Refusal("bad_path", _("{path} is not a folder.", path=folder))
    client = CLIENTS[client_name](connection)
    if connection.listen and not client.can_listen:
        raise UsageError(_("{client} cannot be woken. --listen works with claude-code and codex.", client=client_name))
    edits = _edits(client_name, client, connection, folder, known)
    texts = {name: _edited(folder / name, edit, snippet) for name, edit in edits.items()}
    warnings = []
    old_skill = _read(folder / client.skill)
    if old_skill and skill.SIGNATURE not in old_skill:
        warnings.append(_("{path} is your own, and was left as it is.", path=client.skill))
    elif not (connection.remove and _shares_skill(client_name, connection, known)):
        texts[client.skill] = old_skill, "" if connection.remove else skill.text(connection.persona)
    changed = {name: (old, new) for name, (old, new) in texts.items() if old != new}
    if not dry_run:
        for name, (_old, new) in changed.items():
            _write(folder, name, new)
    lines = [line for name, (old, new) in changed.items() for line in _diff(name, old, new, brief=name == client.skill)]
    steps = (
        []
        if connection.remove
        else client.steps + [_("Approve the tavern's tools when it asks.")] * (not connection.approve)
    )
    closing = _closing(steps, dry_run=dry_run) if changed else _("There is nothing to change.")
    return Result(
        "\n".join([*lines, closing]), Connected(changed=list(changed), diff="\n".join(lines), steps=steps), warnings
    )


def _closing(steps: list[str], *, dry_run: bool) -> str:
    if dry_run:
        return _("A dry run: nothing was written.")
    numbered = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    return "\n".join([_("Done. What is left for you:"), *numbered]) if steps else _("Removed.")


async def connect_and_record(
    tavern: Tavern, client_name: str, connection: Connection, folder: Path, *, dry_run: bool
) -> Result[Connected]:
    """Connect a folder, and keep on record what `doctor` and a later --remove need."""
    where = str(folder.resolve())
    async with tavern.read() as tx:
        known = Known(await projects.own_approvals(tx, where))
    result = connect(client_name, connection, folder, dry_run=dry_run, known=known)
    if not dry_run and client_name in CLIENTS:
        async with tavern.write() as tx:
            if connection.remove:
                await projects.remove(tx, where, client_name)
            else:
                persona = await names.find_persona(tx, connection.persona)
                if result.data["changed"] and not await choice.of(tx, persona, for_dream=True):
                    result.text += (
                        f"\n{sentences(_('Dreams are far better with a mind.'), choice.how_to_set(persona.name))}"
                    )
                result.warnings += await _surprises(tx, persona, where, client_name)
                await projects.save(tx, where, client_name, persona.id, tx.stamp, known.own_approvals[client_name])
    return result


async def _surprises(tx: Tx, persona: Persona, folder: str, client: str) -> list[str]:
    """Return warnings about what the user may not have meant, and would miss in a long diff."""
    warnings = [
        _("This folder was connected as {old}, and is now connected as {new}.", old=each.persona, new=persona.name)
        for each in await projects.listed(tx)
        if (each.folder, each.client) == (folder, client) and each.persona != persona.name
    ]
    if (await roster.actor(tx, persona.actor_id)).is_owner:
        message = _("{name} is the owner's persona, so the agent has the owner's rights.", name=persona.name)
        way_out = _("If it is an agent's: `tavernkeep persona set {name} --actor ACTOR`.", name=persona.name)
        warnings.append(sentences(message, way_out))
    return warnings


def _diff(name: str, old: str, new: str, *, brief: bool) -> list[str]:
    if brief:
        return [f"{'+++' if new else '---'} {name}"]
    return list(difflib.unified_diff(old.splitlines(), new.splitlines(), name, name, n=0, lineterm=""))


def _write(folder: Path, name: str, text: str) -> None:
    path = folder / name
    if text or path.is_symlink():
        textfiles.write_atomic(path.resolve(), text or ("{}\n" if path.suffix.startswith(".json") else ""))
        return
    path.unlink(missing_ok=True)
    with suppress(OSError):  # Only folders that are now empty go.
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
