"""The command line's own commands, which are not operations: they start servers, or work without a tavern.

Each imports what it needs when it runs, so that the daily commands start quickly.
"""

import asyncio
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from bot import calls
from bot.core import env_file, refusals, settings
from bot.core.errors import Refusal, Unfinished, UsageError, explain
from bot.core.i18n import _
from bot.core.operations import Agent, Caller, Door, Group, Needs, Result, Text
from bot.core.printed import command
from bot.core.runner import Ticket
from bot.core.tavern import Tavern
from bot.doors import output, stdin
from bot.doors.cli import agents_shell, shell
from bot.doors.grammar.commands import CommandLine, Program, usage_error
from bot.people import identity
from storage.errors import StorageError

ClientName = Literal["claude-code", "gemini", "codex", "cursor", "antigravity", "opencode"]


async def identify(tavern: Tavern, ticket: Ticket, needs: Needs) -> Caller:
    await calls.ensure_owner(tavern)
    async with tavern.read() as tx:
        return await identity.identify(tx, ticket, needs)


def who_is(found: settings.Settings, ticket: Ticket, needs: Needs) -> Caller:
    """Open the tavern, and return the caller that the ticket stands for."""

    async def look() -> Caller:
        async with Tavern(found) as tavern:
            return await identify(tavern, ticket, needs)

    return asyncio.run(look())


def refuse_an_agent(line: CommandLine, found: settings.Settings) -> None:
    """Refuse if this is the shell of a coding agent that `connect` has set up."""

    async def look() -> Ticket:
        async with Tavern(found) as tavern:
            return await agents_shell.ticket_in(tavern, Ticket(Door.CLI))

    if agents_shell.marked_clients() and (agent := asyncio.run(look()).agent):
        raise refusals.owner_only(line.command.name, agent)


def as_owner(line: CommandLine) -> settings.Settings:
    """Return the settings, or refuse if the process is an agent's, or is named as someone other than the owner."""
    found = settings.load()
    refuse_an_agent(line, found)
    if (line.name or found.pinned_to) and not who_is(found, shell.ticket_of(line, found), Needs.NOBODY).actor.is_owner:
        raise refusals.owner_only(line.command.name)
    return found


def _use_home(home: Path | None) -> None:
    if home:
        os.environ["TAVERN_HOME"] = str(home)


def demo(line: CommandLine) -> int:
    """Play one day of a small tavern, in a temporary home."""
    from bot.doors import terminal
    from bot.doors.cli import demo as cli_demo

    said: list[str] = []
    asyncio.run(cli_demo.play(said.append if line.json else terminal.show))
    if line.json:
        output.show(Result("", {"text": "\n".join(said)}), json_wanted=True)
    return 0


def init(
    line: CommandLine,
    *,
    owner: str = "",
    language: str = "",
    timezone: str = "",
    channel_id: str = "",
    persona: str = "",
    connect: str = "",
    mind: bool = False,
) -> int:
    """Set up the tavern, a first persona, and the coding agents that you use. It asks for what you do not give.

    Discord is optional. --connect takes clients such as claude-code,codex, and connects them for every folder.
    --mind lets the first of those dream for the persona, on your own plan or key.
    """
    from bot.doors import invite
    from bot.doors.cli import first_agent, setup

    now = as_owner(line)
    given = {"owner": owner, "language": language, "timezone": timezone, "channel_id": channel_id}
    answers = setup.interview(
        now, asyncio.run(setup.suggested_owner(now)), {name: value for name, value in given.items() if value}
    )
    # A dry run, so that an answer that .env cannot hold is refused before anything changes.
    env_file.updated(now.home / ".env", {settings.variable(name): value for name, value in answers.items()})
    wanted = first_agent.interview(now, answers["owner"], persona, connect)

    async def set_up() -> first_agent.FirstAgent:
        async with Tavern(now.model_copy(update={"owner": answers["owner"]}), may_create=True) as tavern:
            await calls.ensure_owner(tavern, rename_owner=True)
            try:
                setup.write_env(now.home / ".env", answers)
            except OSError as error:
                raise Unfinished(explain(error).message, command("init")) from error
            return await first_agent.set_up(tavern, *wanted, wants_mind=mind)

    agent, link = asyncio.run(set_up()), invite.invite_link(answers.get("discord_token", ""))
    lines = [_("The settings are in {path}.", path=now.home / ".env")]
    if link:
        lines.append(_("Turn on the Message Content intent for the bot, then invite it: {link}", link=link))
        lines.append(_("`tavernkeep run` then starts the bot."))
    data = {"home": str(now.home), "invite": link, "persona": agent.persona, "connected": agent.connected}
    result = Result("\n".join(lines + agent.lines), data, list(agent.warnings))
    if "discord_token" in answers and not link:
        result.warnings.append(
            _("That does not look like a bot token. Copy it from the Bot page of Discord's developer portal.")
        )
    result.warnings += settings.local_overrides(now) + settings.passed_over(now)
    output.show(result, json_wanted=line.json)
    return shell.DONE_IN_PART if agent.has_failed else 0


def restore(line: CommandLine, file: Path | None = None, *, in_place: bool = False) -> int:
    """Restore a backup into an empty home.

    --in-place replaces only the database, from the newest good backup by default, and keeps the home's letters
    and memory. The earlier database is kept in backups/.
    """
    from bot.upkeep import restore as upkeep_restore

    found = settings.load()
    try:
        refuse_an_agent(line, found)
    except StorageError:  # A broken database cannot say which clients are connected, so any agent is refused.
        raise refusals.owner_only(line.command.name, Agent("", None, is_in_shell=True)) from None
    if found.pinned_to:
        raise refusals.owner_only(line.command.name)
    if not (file or in_place):
        raise usage_error(line.command, _("{what} is missing.", what="FILE"))
    with upkeep_restore.unfinished_if_marked(found):
        done = asyncio.run(
            upkeep_restore.restore(found, file) if file and not in_place else upkeep_restore.in_place(found, file)
        )
    data: dict[str, object] = {"home": str(found.home), "lacking": done.lacking}
    if done.survivors:
        data |= {"backup": done.source and str(done.source), "personas": done.survivors.personas}
    output.show(Result(done.describe(found.home), data, done.warnings), json_wanted=line.json)
    return shell.DONE_IN_PART if done.lacking else 0


def view(line: CommandLine, *, out: Path | None = None, no_open: bool = False) -> int:
    """Write the tavern as one page, and open it: today, each persona's memory, letters and dreams, chat and tokens.

    It is for the owner, and changes nothing. It goes to view.html in the home, or to --out.
    """
    from bot.doors.page import page

    found = as_owner(line)

    async def write() -> Result[page.Written]:
        async with Tavern(found) as tavern:
            return await page.write(tavern, out)

    result = asyncio.run(write())
    if not no_open and not page.open_in_browser(Path(result.data["path"])):
        result.warnings.append(_("No browser could be opened. Open the file yourself."))
    output.show(result, json_wanted=line.json)
    return 0


def mcp(
    line: CommandLine,
    *,
    http: bool = False,
    host: str = "127.0.0.1",
    port: int = 8765,
    home: Path | None = None,
    client: ClientName | None = None,
) -> int:
    """Serve MCP: on standard input and output as --as NAME, or with --http to every actor that has a key.

    In a coding agent whose window has a persona, it speaks as that persona. `connect` gives --client.
    """
    from bot.doors.mcp import over_http, over_stdio
    from bot.jobs import missed_night

    _use_home(home)
    found = as_owner(line) if http else settings.load()

    async def serve() -> None:
        async with Tavern(found) as tavern:
            name = line.name
            if http or not client:
                name = (await identify(tavern, shell.ticket_of(line, found), Needs.NOBODY if http else Needs.NAME)).name
            await missed_night.start_if_due(tavern)
            if http:
                await over_http.serve(
                    tavern, host, port, lambda url: output.say(_("Serving MCP at {url}", url=url), sys.stderr)
                )
            else:
                await over_stdio.serve(tavern, name, client)

    asyncio.run(serve())
    return 0


def hook(
    line: CommandLine,
    *,
    transcripts: bool = False,
    home: Path | None = None,
    client: Literal["claude-code", "codex", "gemini", "cursor", "antigravity"] = "claude-code",
    event: str | None = None,
    listen: bool = False,
) -> int:
    """Answer a coding agent's hook event from standard input. `connect` sets this up.

    --transcripts offers its transcripts to the dream. --event names an event that does not name itself. --listen
    waits beside the window, and wakes it for news.
    """
    _use_home(home)
    if "TAVERNKEEP_IN_A_MIND" in os.environ:  # The client runs as a persona's mind, so it is not a window.
        return 0
    from bot.doors.clients import arrival

    entry = arrival.Entry(client, line.name, transcripts)
    if listen:
        from bot.doors.clients import waiter

        return asyncio.run(waiter.run(entry))
    from bot.doors.clients import hook as clients_hook

    asyncio.run(clients_hook.answer(entry, event))
    return 0


def connect(
    line: CommandLine,
    client: Literal["claude-code", "gemini", "codex", "cursor", "antigravity", "opencode", "mcp"],
    *,
    user: bool = False,
    dir: Path | None = None,
    transcripts: bool = False,
    dry_run: bool = False,
    remove: bool = False,
    listen: bool = False,
    no_approve: bool = False,
    mind: bool = False,
    announce_commits: bool = False,
) -> int:
    """Set a coding agent up: with --user for every folder, or for the project in --dir, whose default is --as.

    `mcp` only prints the snippet for any other client. --listen lets a mention or a ding wake an idle Claude Code or
    Codex. --no-approve leaves it to you to approve the tavern's tools. --dry-run shows the changes line by line.
    --mind lets Claude Code, Codex or Gemini CLI dream for the persona, on your own plan or key.
    --announce-commits posts each commit that a persona makes in the project.
    """
    from bot.doors.cli import mind_offer
    from bot.doors.clients import connect as clients_connect
    from bot.doors.clients import entries

    if user and (dir or line.name or client == "mcp"):
        raise usage_error(line.command, _("--user is for a client in every folder, so it takes no --dir and no --as."))
    if not (user or dir or client == "mcp"):
        raise Refusal("bad_path", _("Give --user for every folder, or --dir with a project's folder."))
    if announce_commits and (not dir or client in ("antigravity", "opencode", "mcp")):
        raise usage_error(line.command, _("--announce-commits needs --dir, and a client whose hooks see commands."))
    if mind and (user or remove or client not in mind_offer.MAKERS):
        raise usage_error(line.command, _("--mind needs --as and --dir, and one of claude-code, codex and gemini."))
    found = as_owner(replace(line, name=None)) if mind or (user and not remove) else settings.load()
    refuse_an_agent(line, found)
    persona = "" if remove or user else who_is(found, shell.ticket_of(line, found), Needs.PERSONA).name
    connection = entries.Connection(
        persona, found.home, transcripts, remove, not no_approve, listen, user, announce_commits
    )

    async def recorded() -> Result[clients_connect.Connected]:
        async with Tavern(found) as tavern:
            if not dir:
                return await clients_connect.connect_user(tavern, client, connection, dry_run=dry_run)
            result = await clients_connect.connect_project(tavern, client, connection, dir, dry_run=dry_run)
            if persona and not dry_run and (mind or result.data["changed"]):
                may_ask = stdin.is_terminal() and not line.json and not found.pinned_to
                offered = await mind_offer.offer(tavern, persona, client, is_wanted=mind, may_ask=may_ask)
                result.text, result.warnings = (
                    f"{result.text}\n{offered.text}".rstrip(),
                    result.warnings + offered.warnings,
                )
            return result

    if client == "mcp":
        result = clients_connect.snippet(connection)
    elif remove and not (found.home / "tavern.db").exists():  # A client can be cleaned up after its tavern is gone.
        result = clients_connect.connect(client, connection, dir or Path.home(), dry_run=dry_run)
    else:
        result = asyncio.run(recorded())
    output.show(result, json_wanted=line.json)
    return 0


def legacy(
    line: CommandLine,
    words: Sequence[str] = (),
    *,
    arg: Sequence[str] = (),
    actor: str | None = None,
    persona: str | None = None,
    from_: str | None = None,
    to: str | None = None,
    body: Text | None = None,
    ding_id: str | None = None,
    expects_reply: str | None = None,
    session_context: str | None = None,
    broadcast: bool = False,
    unread_only: bool = False,
    wait_reply: str | None = None,
    agent_id: str | None = None,
    arg_stdin: str | None = None,
    arg_file: str | None = None,
) -> int:
    """Run an old command line: `run Tavern` or `run AutoMessage` with --arg op=..., or `ding send`, `reply`, `list`."""
    from bot.doors.cli import legacy as cli_legacy

    # The signature declares the options; which of them were given is read from the line.
    given = {
        name.strip("_").replace("_", "-"): str(value)
        for name, value in line.arguments.items()
        if name not in ("words", "arg") and value is not False
    }
    old = cli_legacy.translate(list(words), list(arg), given, line.name)
    if line.name and old.speaker:
        raise UsageError(_("Give --as and --request-id only once."))
    if old.actor:
        who_is(settings.load(), Ticket(Door.CLI, old.speaker, pinned_to=old.actor), Needs.NAME)
    file = Path(arg_file.partition("=")[2]) if arg_file else line.file
    return shell.run(replace(line, name=old.speaker or line.name, file=file), old.operation, old.arguments)


PROGRAMS = {
    "demo": Program(demo, Group.SETUP, "demo"),
    "init": Program(init, Group.SETUP, "init --owner Tim --language zh-TW --timezone Asia/Taipei"),
    "connect": Program(connect, Group.SETUP, "connect claude-code --user"),
    "restore": Program(restore, Group.UPKEEP, "restore tavern.zip", leads=False),
    "view": Program(view, Group.OWNER, "view --out tavern.html --no-open", leads=False),
    "mcp": Program(mcp, Group.PROGRAMS, "mcp --as ridge"),
    "hook": Program(hook, Group.PROGRAMS, "hook --client codex --as ridge"),
    "legacy": Program(legacy, Group.PROGRAMS, "legacy run AutoMessage --arg op=list", leads=False),
}
