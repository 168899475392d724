"""Cursor, from its documentation of MCP, hooks and the CLI's permissions. Untested with the real client."""

from typing import Any

from bot.core import typed
from bot.core.i18n import _
from bot.doors.clients import entries, moments
from bot.doors.clients.entries import NAME, Approval, Client, Connection, Obstacle, put
from bot.doors.clients.moments import Event, text_of
from bot.lessons import actions
from bot.upkeep import hook_files
from bot.wakes.moment import Moment

CLIENT = "cursor"
# Cursor's prompt event is left out. It can add no context, so a key in a prompt would be paid for and never shown.
EVENTS = ("sessionStart", "postToolUse", "stop", "preCompact", "sessionEnd")


def setup(connection: Connection) -> Client:
    handler = {"command": connection.hook_line(CLIENT), "timeout": entries.HOOK_SECONDS}

    def servers(settings: Any) -> None:
        put(settings, "mcpServers", NAME, connection.server(CLIENT), remove=connection.remove)

    def hooks(settings: Any) -> None:
        if not connection.remove:
            settings.setdefault("version", 1)
        before = handler | {"matcher": "Shell|Write|StrReplace|Edit", "timeout": entries.BEFORE_CALL_SECONDS}
        entries.put_hooks(settings, dict.fromkeys(EVENTS, handler) | {"preToolUse": before}, remove=connection.remove)
        if list(settings) == ["version"]:
            settings.clear()

    def permissions(settings: Any) -> None:
        """Keep both `allow` and `deny` while either has an entry, since Cursor requires both lists."""
        lists = entries.lookup(settings, ["permissions"])
        if lists and any(lists.values()):
            for name in ("allow", "deny"):
                entries.container(settings, ["permissions", name], list)
        elif lists and "allow" not in lists:
            del settings["permissions"]

    rules = ".cursor/cli-config.json" if connection.is_for_user else ".cursor/cli.json"
    return Client(
        {".cursor/mcp.json": servers, hook_files.CURSOR: hooks, rules: permissions},
        f".cursor/skills/{NAME}/SKILL.md",
        hook_files.CURSOR,
        [Approval(rules, ("permissions", "allow"), f"Mcp({NAME}:*)")],
        [
            entries.trust_step(connection),
            _("Enable the server tavernkeep in Cursor's settings, or run `agent mcp enable tavernkeep`."),
        ],
        obstacles=[Obstacle(rules, ("permissions", "deny"), entries.names_us)],
    )


def read(name: str, event: Event) -> Moment | None:
    window = moments.window_of(event, "conversation_id")
    return {
        "sessionStart": Moment("start", window),
        "preToolUse": moments.before_call(event, window),
        "postToolUse": Moment(
            "tool", window, may_be_first=True, text=text_of(event, "tool_name"), ran=actions.that_may_commit(event)
        ),
        "stop": Moment("stop", window, held=bool(event.get("loop_count")) or event.get("status") != "completed"),
        "preCompact": Moment("forgot", window),  # No event follows a compaction.
        "sessionEnd": Moment("end", window),
    }.get(name)


def reply(name: str, moment: Moment, text: str) -> Event:
    if moment.kind == "action":
        return {"permission": "deny", "agent_message": text}
    return {"followup_message": f"{typed.SIGN} {text}"} if moment.kind == "stop" else {"additional_context": text}


PROTOCOL = moments.Protocol(read, reply, silence=lambda _name: {})
