"""Every public name of the release is importable from its old path, and takes the calls that it took."""

import importlib
import inspect
import json
import subprocess
import sys
from enum import EnumType
from operator import attrgetter
from pathlib import Path

import pytest

from bot.compat.table import MOVED
from tests.compat.public_names import parameters
from tests.support.driver import command

pytestmark = pytest.mark.filterwarnings("ignore:.*is served by:DeprecationWarning")
RELEASED = json.loads((Path(__file__).parent / "released/names.json").read_text(encoding="utf-8"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def python(script, *options):
    return subprocess.run([sys.executable, *options, "-c", script], capture_output=True, encoding="utf-8")


def breaks(old, new):
    """Return whether some call that fitted the old parameters no longer fits, or now means something else."""
    if new is None:
        return True
    kept = [now for now in new if now[1] in POSITIONAL][: sum(kind in POSITIONAL for _name, kind, _optional in old)]
    kept += [now for now in new if now[1] not in POSITIONAL and any(now[:2] == before[:2] for before in old)]
    if len(kept) != len(old) or any(not now[2] and "VAR" not in now[1] for now in new if now not in kept):
        return True
    return any(
        (optional and not now[2]) or (kind == "POSITIONAL_OR_KEYWORD" and now[:2] != [name, kind])
        for (name, kind, optional), now in zip(old, kept, strict=True)
    )


@pytest.mark.parametrize(
    ("changed", "is_broken"),
    [
        (lambda a, b=1, *, c=2, d=3: None, False),
        (lambda x, b=1, *, c=2: None, True),
        (lambda a, b, *, c=2: None, True),
        (lambda a, b=1: None, True),
        (lambda a, b=1, *, c=2, d: None, True),
    ],
)
def test_the_comparison_sees_a_break(changed, is_broken):
    assert breaks(parameters(lambda a, b=1, *, c=2: None), parameters(changed)) == is_broken


def test_every_released_name_takes_its_old_calls():
    broken = []
    for old, before in RELEASED.items():
        module, _colon, path = old.partition(":")
        try:
            found = attrgetter(path)(importlib.import_module(module))
        except (ImportError, AttributeError) as error:
            broken.append(f"{old}: {error}")
            continue
        is_enum = isinstance(found, EnumType)  # Its signature is Python's own, and differs by version.
        if before is not None and not is_enum and breaks(before, parameters(found)):
            broken.append(f"{old}{inspect.signature(found)}")
    assert broken == []


def test_the_table_names_only_released_modules_and_todays_classes():
    modules = {old.partition(":")[0] for old in RELEASED}
    assert [
        old for old in MOVED if old not in modules and old not in RELEASED and "." not in old.partition(":")[2]
    ] == []


@pytest.mark.parametrize(
    ("statement", "names"),
    [
        ("import storage.writings", "storage.letter_rows"),
        ("from bot.dream import book", "bot.dream.edits.document"),
        ("from bot.tavern.chat import Draft", "bot.tavern.chat:NewMessage"),
    ],
)
def test_an_old_name_warns_at_the_line_that_uses_it(statement, names):
    done = python(statement)
    assert (done.returncode, done.stderr.split(": ")[:2]) == (0, ["<string>:1", "DeprecationWarning"])
    assert names in done.stderr


def test_the_product_uses_no_old_name(tmp_path):
    done = command(tmp_path / "new", "demo", env={"PYTHONWARNINGS": "always", "PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert "is served by" not in done.stderr
    assert "bot.compat.old_" not in done.stderr


def test_setting_a_name_through_its_old_path_reaches_the_code(monkeypatch):
    from bot.dream import cycle, dreaming

    before = cycle.TIME_LIMIT
    with monkeypatch.context() as patch:
        patch.setattr(dreaming, "TIME_LIMIT", 0)
        assert cycle.TIME_LIMIT == 0
    assert before == cycle.TIME_LIMIT


async def test_a_program_for_the_release_publishes_by_kind_and_adds_its_own_operation(t, monkeypatch):
    from bot.tavern.house import Tx

    from bot.operations import registry, runner
    from storage import outbox

    monkeypatch.setattr(registry, "OPERATIONS", dict(registry.OPERATIONS))

    @registry.operation("toast", writes=True)
    async def toast(tx: Tx, caller: registry.Caller, to: str) -> registry.Result:
        await tx.publish("notice", text=f"To {to}!")
        return registry.Result("Cheers.", paused=bool((await tx.house()).paused))

    t.set(channel_id=20)
    result = await runner.call(t.tavern, runner.Ticket(registry.Door.CLI), "toast", to="ridge")
    assert (result.text, result.data) == ("Cheers.", {"paused": False})
    assert isinstance(await runner.call(t.tavern, runner.Ticket(registry.Door.CLI), "who"), registry.Result)
    async with t.tavern.read() as tx:
        assert (await outbox.next_waiting(tx)).data == {"text": "To ridge!"}


async def test_a_program_for_the_release_opens_its_own_transaction(t):
    from storage.database import Transaction

    from storage import writings

    letter = await t("letter write kept --as ridge")
    async with t.tavern.database.transaction(write=True) as link:
        await Transaction(link=link).add("own_webhooks", id=7)
        assert (await writings.get(Transaction(link), writing_id=letter["id"])).text == "kept"
    assert t.sql("SELECT id FROM own_webhooks") == [(7,)]


async def test_a_released_renderer_takes_a_row_of_the_outbox(t):
    from bot.channel.client import TavernClient
    from cogs.chat import Chat
    from storage import outbox

    t.set(channel_id=20)
    await t("post hello --as ridge")
    async with TavernClient(t.tavern, []) as client, t.tavern.read() as tx:
        client.renderers |= {"post": Chat(client).post}
        [part] = await client.delivery.renderers["post"](await outbox.next_waiting(tx))
    assert (part.name, part.text) == ("ridge", "hello")
