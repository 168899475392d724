"""`connect`: merging the tavern into a project's agent settings, without losing a line of the user's."""

import difflib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import tomlkit

from bot.core.errors import Refusal, UsageError
from bot.core.i18n import _, sentences
from bot.core.operations import Result
from bot.core.tavern import Tavern, Tx
from bot.doors.clients import antigravity, claude_code, codex, cursor, entries, gemini, opencode, settings_file, skill
from bot.doors.clients.entries import NAME, Client, Connection
from bot.minds import choice
from bot.people import names
from bot.upkeep import hook_files
from storage import clients, people
from storage.clients import Own
from storage.files import textfiles
from storage.people import Persona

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


def _path_in(folder: Path, file: str) -> Path:
    commented = folder / f"{file}c"  # opencode also reads its settings from a .jsonc file.
    return commented if commented.is_file() else folder / file


def _settings_in(path: Path) -> Any:
    """Return a file's settings, or None if it is missing or cannot be read. `_edited` reports the reason later."""
    with suppress(*settings_file.FAULTS):
        return settings_file.parse(path, settings_file.read(path)) if path.exists() else None
    return None


def _files_of(client: Client) -> list[str]:
    return list(dict.fromkeys([*client.edits, *(each.file for each in client.approvals)]))


def _users_own(client: Client, folder: Path) -> Own:
    """Return the user's own approvals and empty values in a folder's settings.

    They could be mistaken for ours, and `connect --remove` must leave them.
    """
    found = {file: _settings_in(_path_in(folder, file)) for file in _files_of(client)}
    blanks = [
        (file, *each)
        for file, settings in found.items()
        if settings is not None
        for each in settings_file.blanks(settings)
    ]
    # With no record, as in a project that was moved, approvals are ours if our other entries are there.
    is_new = not any(hook_files.has_our_entry(_path_in(folder, file)) for file in client.edits)
    return Own([each.value for each in client.approvals if is_new and each.is_in(found[each.file])], blanks)


def _edited(client: Client, connection: Connection, file: str, path: Path, own: Own) -> tuple[str, str]:
    """Return a file's text before and after, or refuse if the user's settings in it could not be kept as they are."""

    def edit(settings: Any) -> None:
        for approval in client.approvals:
            if approval.file == file and approval.value not in own.approvals:
                approval.set(settings, wanted=connection.approve and not connection.remove)
        client.edits.get(file, lambda _settings: None)(settings)

    try:
        old = settings_file.read(path)
        return old, settings_file.edited(
            path, old, edit, [(keys, value) for name, keys, value in own.blanks if name == file]
        )
    except settings_file.FAULTS as error:
        if connection.remove:
            message = _(
                "{path} cannot be edited safely ({error}), so nothing was changed. "
                "Take tavernkeep's entries out by hand.",
                path=path,
                error=error,
            )
            raise Refusal("bad_settings_file", message) from None
        message = _(
            "{path} cannot be merged safely ({error}), so nothing was changed. Mend it, or add the server by hand:",
            path=path,
            error=error,
        )
        server = {NAME: connection.server}
        snippet = tomlkit.dumps({"mcp_servers": server}) if path.suffix == ".toml" else _snippet(connection)
        raise Refusal("bad_settings_file", f"{message}\n{snippet}") from None


def _snippet(connection: Connection) -> str:
    return json.dumps({"mcpServers": {NAME: connection.server}}, ensure_ascii=False, indent=2)


def _obstacles(client: Client, folder: Path) -> list[str]:
    """Return a step for each setting of the user's that would keep the hooks or the tools from working."""
    return [
        _("Change {setting} in {path}. As it is, it shuts the tavern out.", setting=".".join(each.keys), path=each.file)
        for each in client.obstacles
        if (value := entries.lookup(_settings_in(_path_in(folder, each.file)), each.keys)) is not None
        and each.applies(value)
    ]


def _shares_skill(name: str, connection: Connection, known: Mapping[str, Own]) -> bool:
    skills = [CLIENTS[each](connection).skill for each in known if each != name]
    return CLIENTS[name](connection).skill in skills


def connect(
    client_name: str, connection: Connection, folder: Path | None, *, dry_run: bool, known: dict[str, Own] | None = None
) -> Result[Connected]:
    """Connect a folder. `known` has the clients that are on record for the folder, and `client_name` is added to it."""
    known = {} if known is None else known
    if client_name == "mcp":
        return Result(_snippet(connection), Connected(mcpServers={NAME: connection.server}, changed=[]))
    if folder is None:
        raise Refusal("bad_path", _("Give --dir, the project's folder, which must exist."))
    if not folder.is_dir():
        raise Refusal("bad_path", _("{path} is not a folder.", path=folder))
    client = CLIENTS[client_name](connection)
    if connection.listen and not client.can_listen:
        raise UsageError(_("{client} cannot be woken. --listen works with claude-code and codex.", client=client_name))
    own = known[client_name] = known.get(client_name) or _users_own(client, folder)
    paths = {file: _path_in(folder, file) for file in _files_of(client)}
    texts = {
        path.relative_to(folder).as_posix(): _edited(client, connection, file, path, own)
        for file, path in paths.items()
    }
    warnings = []
    old_skill = settings_file.read(folder / client.skill)
    if old_skill and skill.SIGNATURE not in old_skill:
        warnings.append(_("{path} is your own, and was left as it is.", path=client.skill))
    elif not (connection.remove and _shares_skill(client_name, connection, known)):
        texts[client.skill] = old_skill, "" if connection.remove else skill.text(connection.persona)
    changed = {name: (old, new) for name, (old, new) in texts.items() if old != new}
    if not dry_run:
        for name, (_old, new) in changed.items():
            _write(folder, name, new)
    lines = [line for name, (old, new) in changed.items() for line in _diff(name, old, new, brief=name == client.skill)]
    obstacles = [] if connection.remove else _obstacles(client, folder)
    approval = [] if connection.approve else [_("Approve the tavern's tools when it asks.")]
    steps = [] if connection.remove else obstacles + client.steps + approval
    closing = _closing(steps, dry_run=dry_run) if changed else _("There is nothing to change.")
    closing = "\n".join([closing, *obstacles]) if dry_run or not changed else closing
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
        known = await clients.users_own(tx, where)
    result = connect(client_name, connection, folder, dry_run=dry_run, known=known)
    if not dry_run and client_name in CLIENTS:
        async with tavern.write() as tx:
            if connection.remove:
                await clients.remove(tx, where, client_name)
            else:
                persona = await names.find_persona(tx, connection.persona)
                if result.data["changed"] and not await choice.of(tx, persona, for_dream=True):
                    result.text += (
                        f"\n{sentences(_('Dreams are far better with a mind.'), choice.how_to_set(persona.name))}"
                    )
                result.warnings += await _surprises(tx, persona, where, client_name)
                await clients.save(tx, where, client_name, persona.id, tx.stamp, known[client_name])
    return result


async def _surprises(tx: Tx, persona: Persona, folder: str, client: str) -> list[str]:
    """Return warnings about what the user may not have meant, and would miss in a long diff."""
    warnings = [
        _("This folder was connected as {old}, and is now connected as {new}.", old=each.persona, new=persona.name)
        for each in await clients.listed(tx)
        if (each.folder, each.client) == (folder, client) and each.persona != persona.name
    ]
    if (await people.actor(tx, persona.actor_id)).is_owner:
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
