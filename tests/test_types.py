"""mypy rejects a slip at each seam. Every line of the sample is right or wrong, as its comment says."""

import re
import subprocess
import sys

from tests.support.driver import ROOT

SAMPLE = """
import discord

from bot import tokens
from bot.channel.client import TavernClient
from bot.channel.outbound.parts import Part
from bot.channel.ui.actions import respond
from bot.core import events
from bot.core.operations import Caller, Result, operation
from bot.core.tavern import Tx
from bot.dings.dings import DingSent
from bot.recall import operations
from storage import dings, letters, people


async def draw(event: events.Notice) -> list[Part]:
    return [Part(event.text)]


async def sample(pressed: discord.Interaction, client: TavernClient, tx: Tx, caller: Caller, ding: dings.Ding) -> None:
    await respond(pressed, operations.recall, query="tea")
    await respond(pressed, "recal", query="tea")  # wrong
    await respond(pressed, operations.recal, query="tea")  # wrong
    await respond(pressed, operations.recall, qeury="tea")  # wrong
    await respond(pressed, tokens.pay, name="Tim", amount="5")  # wrong
    await tx.publish(events.Notice(text="hello"))
    await tx.publish("ding_answr")  # wrong
    await tx.publish(events.Notice(txet="hello"))  # wrong
    client.delivery.draws(events.Notice, draw)
    client.delivery.draws(DingSent, draw)  # wrong
    await dings.change(tx, ding, reply="yes")
    await dings.change(tx, ding, replay="yes")  # wrong
    await dings.add(tx, code="a1")  # wrong
    await people.change(tx, caller.actor, human=True)
    await people.change(tx, caller.actor, avatar=None)  # wrong
    (await tokens.balance(tx, caller)).data["balance"]
    (await tokens.balance(tx, caller)).data["balanse"]  # wrong
    await letters.newest(tx, 1, "baton")
    await letters.newest(tx, 1, "batton")  # wrong
    operation("toast", writes=True)
    operation("toast", wrties=True)  # wrong


def result(right: bool) -> Result[tokens.Balance]:
    if right:
        return Result("", {"name": "Tim", "balance": 1})
    return Result("", {"name": "Tim"})  # wrong
"""


def test_mypy_rejects_each_slip_and_nothing_else(tmp_path):
    (tmp_path / "sample.py").write_text(SAMPLE)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "sample.py"], cwd=ROOT, capture_output=True, text=True
    )
    rejected = set(map(int, re.findall(r"sample\.py:(\d+): error", done.stdout)))
    assert rejected == {number for number, line in enumerate(SAMPLE.split("\n"), 1) if line.endswith("# wrong")}, (
        done.stdout
    )
