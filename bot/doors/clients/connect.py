"""`connect`: merging the tavern into a coding agent's settings, without losing a line of the user's."""

import difflib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import tomlkit

from bot.core import secrets
from bot.core.errors import Refusal, UsageError
from bot.core.i18n import _, sentences
from bot.core.operations import WITH_OWN_WINDOWS, Result
from bot.core.tavern import Tavern, Tx
from bot.doors.clients import antigravity, claude_code, codex, cursor, entries, gemini, opencode, settings_file, skill
from bot.doors.clients.entries import NAME, Client, Connection
from bot.people import accounts, names
from bot.upkeep import hook_files
from storage import clients, people
from storage.clients import Own, UserConnection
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


def _edited(name: str, client: Client, connection: Connection, file: str, path: Path, own: Own) -> tuple[str, str]:
    """Return a file's text before and after, or refuse if the user's settings in it could not be kept as they are."""

    def edit(settings: Any) -> None:
        for approval in client.approvals:
            if approval.file == file and approval.value not in own.approvals:
                approval.set(settings, wanted=connection.approve and not connection.remove)
        client.edits.get(file, lambda _settings: None)(settings)

    try:
        old = settings_file.read(path)
        return old, settings_file.edited(
            path, old, edit, [(keys, value) for place, keys, value in own.blanks if place == file]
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
        server = {NAME: connection.server(name)}
        entry = tomlkit.dumps({"mcp_servers": server}) if path.suffix == ".toml" else _snippet(connection, name)
        raise Refusal("bad_settings_file", f"{message}\n{entry}") from None


def _snippet(connection: Connection, client: str | None) -> str:
    return json.dumps({"mcpServers": {NAME: connection.server(client)}}, ensure_ascii=False, indent=2)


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
    client_name: str, connection: Connection, folder: Path, *, dry_run: bool, known: dict[str, Own] | None = None
) -> Result[Connected]:
    """Connect a project's folder, or the user's home. `known` has its clients on record, and gains `client_name`."""
    known = {} if known is None else known
    if not folder.is_dir():
        raise Refusal("bad_path", _("{path} is not a folder.", path=folder))
    client = CLIENTS[client_name](connection)
    if connection.listen and not client.can_listen:
        raise UsageError(_("{client} cannot be woken. --listen works with claude-code and codex.", client=client_name))
    own = known[client_name] = known.get(client_name) or _users_own(client, folder)
    paths = {file: _path_in(folder, file) for file in _files_of(client)}
    texts = {
        _name_of(path, folder): _edited(client_name, client, connection, file, path, own)
        for file, path in paths.items()
    }
    warnings = []
    old_skill = settings_file.read(folder / client.skill)
    if old_skill and skill.SIGNATURE not in old_skill:
        warnings.append(_("{path} is your own, and was left as it is.", path=client.skill))
    elif not (connection.remove and _shares_skill(client_name, connection, known)):
        texts[client.skill] = old_skill, "" if connection.remove else skill.text()
    changed = {name: (old, new) for name, (old, new) in texts.items() if old != new}
    if not dry_run:
        for name, (_old, new) in changed.items():
            _write(folder, name, new)
    diff = [line for name, (old, new) in changed.items() for line in _diff(name, old, new, brief=name == client.skill)]
    obstacles = [] if connection.remove else _obstacles(client, folder)
    steps = [] if connection.remove else obstacles + _steps(client_name, client, connection)
    if dry_run and changed:
        lines = [*diff, _("A dry run: nothing was written."), *obstacles]
    else:
        lines = _summary(folder, list(changed), steps) if changed else [_("There is nothing to change."), *obstacles]
    return Result("\n".join(lines), Connected(changed=list(changed), diff="\n".join(diff), steps=steps), warnings)


def snippet(connection: Connection) -> Result[Connected]:
    """Return the server's entry, for a client that `connect` does not know."""
    return Result(_snippet(connection, None), Connected(mcpServers={NAME: connection.server(None)}, changed=[]))


def _name_of(path: Path, folder: Path) -> str:
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _steps(client_name: str, client: Client, connection: Connection) -> list[str]:
    steps = client.steps + ([] if connection.approve else [_("Approve the tavern's tools when it asks.")])
    if not connection.is_for_user:
        return steps
    if client_name in WITH_OWN_WINDOWS:
        return [
            *steps,
            _(
                "Wake a persona there, with a prompt that is only `good morning {name}`.",
                name=connection.example or "NAME",
            ),
        ]
    return [
        *steps,
        _("Give each project its persona: `tavernkeep connect {client} --as NAME --dir DIR`.", client=client_name),
    ]


def _summary(folder: Path, changed: list[str], steps: list[str]) -> list[str]:
    files = [_("Changed in {folder}:", folder=folder.resolve()), *(f"  {name}" for name in changed)]
    numbered = [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    return [*files, _("Done. What is left for you:"), *numbered] if steps else [*files, _("Removed.")]


async def connect_user(tavern: Tavern, client_name: str, connection: Connection, *, dry_run: bool) -> Result[Connected]:
    """Connect a client for every folder, and keep on record what `doctor` and a later --remove need."""
    async with tavern.read() as tx:
        known = {name: each.own for name, each in (await clients.for_user(tx)).items()}
        example = connection.example or next(iter(await accounts.agents_personas(tx)), "")
    connection = connection._replace(example=example)
    result = connect(client_name, connection, Path.home(), dry_run=dry_run, known=known)
    if not dry_run:
        file = CLIENTS[client_name](connection).hook_file
        record = UserConnection(file and str(Path.home() / file), known[client_name])
        async with tavern.write() as tx:
            if connection.remove:
                await clients.remove_for_user(tx, client_name)
            else:
                await clients.save_for_user(tx, client_name, record, tx.stamp)
    return result


async def connect_project(
    tavern: Tavern, client_name: str, connection: Connection, folder: Path, *, dry_run: bool
) -> Result[Connected]:
    """Connect a project, and keep on record its default persona, and what a later --remove needs."""
    where = str(folder.resolve())
    async with tavern.read() as tx:
        known = await clients.users_own(tx, where)
    result = connect(client_name, connection, folder, dry_run=dry_run, known=known)
    if not dry_run:
        async with tavern.write() as tx:
            if connection.remove:
                await clients.remove(tx, where, client_name)
            else:
                persona = await names.find_persona(tx, connection.persona)
                # A client reads a project's files in few of its other folders.
                if result.data["changed"] and client_name not in await clients.for_user(tx):
                    advice = _(
                        "For its subfolders and worktrees, also run `tavernkeep connect {client} --user`.",
                        client=client_name,
                    )
                    result.text += f"\n{advice}"
                result.warnings += await _surprises(tx, persona, where, client_name)
                await clients.save(
                    tx,
                    where,
                    client_name,
                    persona.id,
                    tx.stamp,
                    known[client_name],
                    announces_commits=connection.announces_commits,
                )
    return result


async def _surprises(tx: Tx, persona: Persona, folder: str, client: str) -> list[str]:
    """Return warnings about what the user may not have meant."""
    warnings = [
        _("This folder was connected as {old}, and is now connected as {new}.", old=each.persona, new=persona.name)
        for each in await clients.listed(tx)
        if (each.folder, each.client) == (folder, client) and each.persona != persona.name
    ]
    if (await people.actor(tx, persona.actor_id)).is_owner:
        message = _("{name} is the owner's persona, so the agent's tools have the owner's rights.", name=persona.name)
        way_out = _("If it is an agent's: `tavernkeep persona set {name} --actor ACTOR`.", name=persona.name)
        warnings.append(sentences(message, way_out))
    return warnings


def _diff(name: str, old: str, new: str, *, brief: bool) -> list[str]:
    """Return a file's changed lines. One of the user's that only gains a comma may hold a key, which is left out."""
    if brief:
        return [f"{'+++' if new else '---'} {name}"]
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), name, name, n=0, lineterm="")
    return [secrets.without_secrets(line) for line in lines]


def _write(folder: Path, name: str, text: str) -> None:
    path = folder / name
    if text or path.is_symlink():
        textfiles.write_atomic(path.resolve(), text or ("{}\n" if path.suffix.startswith(".json") else ""))
        return
    path.unlink(missing_ok=True)
    with suppress(OSError):  # Only folders that are now empty go.
        for parent in Path(name).parents[: 2 if Path(name).is_absolute() else -1]:
            (folder / parent).rmdir()
