"""Every operation, against every role and door."""

from pathlib import Path

import pytest

from bot import calls, commands
from bot.core.errors import Refusal
from bot.core.operations import Door, Role
from bot.core.runner import Ticket
from bot.doors.grammar.commands import Command

EVERY = Door.CLI | Door.MCP | Door.TEXT | Door.SLASH
# The least role, the doors, whether the result is private, and the operations.
TABLE = [
    ("guest", EVERY, False, "actor list, persona add, persona set, persona list, who, post, balance, ledger"),
    ("guest", EVERY, False, "trigger list, trigger reset, trigger status, trigger fire, checkin, ding reply, ding ack"),
    ("guest", EVERY, False, "dialogue list, lesson list, dream status"),
    ("guest", EVERY, True, "read, wait, wake, brief, sleep, letter write, letter read, letter list, letter draft"),
    ("guest", EVERY, True, "digest due, digest write, digest read, baton write, baton read, ding list, dialogue show"),
    ("guest", EVERY, True, "note, remember, recall, memory show, memory write, memory commit, memory log"),
    ("guest", EVERY, True, "memory check, memory revert, prompt, turn begin, turn end"),
    ("guest", EVERY, True, "dream begin, dream submit, dream reflect, dream show, dream rollback"),
    ("guest", EVERY, True, "dream candidates, dream keep, dream drop, memory why"),
    ("guest", EVERY, True, "todo add, todo edit, todo done, todo drop, todo show, todo list"),
    ("guest", EVERY, False, "ding cancel"),
    ("member", EVERY, False, "dismiss, todo take, topic write, topic close"),
    ("member", EVERY, True, "today, todo give, topic show, topic list"),
    ("guest", Door.CLI | Door.MCP, True, "memory path, attachment show"),
    ("member", EVERY, False, "pay, trigger register, trigger unregister, ding send, dialogue relay, dialogue close"),
    ("member", EVERY, False, "lesson add, lesson set, lesson again, lesson retire, dialogue summon"),
    ("member", EVERY, True, "dialogue open, dialogue reply, dream run"),
    ("member", Door.CLI, True, "memory adopt"),
    ("owner", EVERY, False, "actor add, actor set, actor link, actor alias, actor merge, pause, resume, grant"),
    ("owner", EVERY, False, "persona rename, persona merge, persona retire"),
    ("owner", EVERY, False, "dream reject"),
    ("owner", EVERY, True, "dream approve"),
    ("owner", EVERY, True, "doctor, ask"),
    ("member", Door.CLI | Door.MCP, True, "chat"),
    ("owner", Door.CLI, True, "actor key"),
    ("owner", Door.CLI, False, "backup, import, export"),
]
EXPECTED = {name: (role, doors, private) for role, doors, private, names in TABLE for name in names.split(", ")}
ROLES = {"guest": "meadow", "member": "ridge", "owner": "keeper"}


def test_the_table_has_every_private_operation_and_every_one_that_is_open_to_guests():
    for name, each in commands.everything().items():
        assert each.private == EXPECTED[name][2] if name in EXPECTED else not each.private and each.role > Role.GUEST


def harmless_arguments(name):
    parameters = Command(name, commands.get(name).function, 2, local=True).parameters
    values = {str: "x", int: 1, bool: False, Path: Path("nowhere")}
    return {each.name: values[each.kind] for each in parameters if each.required} | (
        {"timeout": 0} if name == "wait" else {}
    )


@pytest.mark.parametrize("role", ROLES)
async def test_roles_and_doors(t, role):
    await t("actor set gemini --role guest")
    await t("persona add keeper")
    for name, (least, doors, _private) in EXPECTED.items():
        for door in (*EVERY, Door.HOOK):
            code = None
            try:
                await calls.call(t.tavern, Ticket(door, pinned_to=ROLES[role]), name, **harmless_arguments(name))
            except Refusal as refusal:
                code = refusal.code if refusal.code in ("wrong_door", "owner_only", "guest") else None
            outranked = list(ROLES).index(role) < list(ROLES).index(least)
            wanted = (
                "wrong_door"
                if door not in doors
                else {"owner": "owner_only", "member": "guest"}[least]
                if outranked
                else None
            )
            assert code == wanted, (name, door)


async def test_no_operation_lets_an_agent_act_as_another(t):
    for name in commands.everything():
        for door in Door:
            for other in ("Tim", "gemini", "meadow"):
                with pytest.raises(Refusal, match="not one of claude's names"):
                    await calls.call(t.tavern, Ticket(door, other, pinned_to="ridge"), name, **harmless_arguments(name))
