"""Balances, the ledger, grants and payments."""

from typing import TypedDict

from bot import refusals, when
from bot.errors import Refusal
from bot.i18n import _
from bot.operations.registry import Caller, Needs, Role, operation
from bot.operations.result import Result
from bot.tavern import causes, limits, names, treasury
from bot.tavern.context import Tx
from bot.text import one_line
from storage import ledger
from storage.roster import Actor

LINES_SHOWN = 30
KINDS = causes.KINDS


class Balance(TypedDict):
    name: str
    balance: int


class EntryData(TypedDict):
    at: str
    kind: str
    amount: int
    cause: str


class Ledger(Balance):
    entries: list[EntryData]
    summary: list[ledger.Total]


class Payment(TypedDict):
    to: str
    amount: int
    balance: int


async def _whose(tx: Tx, caller: Caller, name: str | None) -> Actor:
    if name is None and not caller.named and caller.account is None:
        raise refusals.name_needed()
    return await names.find_actor(tx, name) if name else caller.actor


@operation("balance")
async def balance(tx: Tx, caller: Caller, name: str | None = None) -> Result[Balance]:
    """Show an actor's tokens, yours by default."""
    actor = await _whose(tx, caller, name)
    return Result(
        _("{name}: balance {balance}.", name=actor.name, balance=actor.balance),
        Balance(name=actor.name, balance=actor.balance),
    )


@operation("ledger")
async def show_ledger(
    tx: Tx,
    caller: Caller,
    name: str | None = None,
    *,
    limit: int | None = None,
    since: str | None = None,
    until: str | None = None,
    summary: bool = False,
) -> Result[Ledger]:
    """Show an actor's ledger, oldest first. Without --limit the text has the last 30 entries, and JSON has all.

    --since and --until take a day such as 2026-03-14, or a span such as 7d. --summary gives a sum for each kind of
    entry in their place.
    """
    refusals.check_limit(limit)
    actor, period = await _whose(tx, caller, name), when.period(since, until, tx.local_now)
    totals = await ledger.totals(tx, actor.id, *period)
    entries = [] if summary else await ledger.entries(tx, actor.id, limit or -1, *period)
    lines = [
        f"{tx.local(each.at)} {each.amount:+6} "
        + one_line(f"{causes.kind(each.kind)} · {causes.cause(each)}", limits.REMARK.hard + 200)
        for each in entries[-(limit or LINES_SHOWN) :]
    ]
    if summary:
        lines = [one_line(causes.total(each), 200) for each in totals]
    elif earlier := await ledger.count(tx, actor.id, *period) - len(lines):
        lines.insert(0, _("Earlier entries: {count}. --limit shows more.", count=earlier))
    lines.append(_("{name}: balance {balance}.", name=actor.name, balance=actor.balance))
    data = [EntryData(at=each.at, kind=each.kind, amount=each.amount, cause=each.cause) for each in entries]
    return Result("\n".join(lines), Ledger(name=actor.name, balance=actor.balance, entries=data, summary=totals))


@operation("grant", role=Role.OWNER, writes=True, only_rows=True)
async def grant(
    tx: Tx, caller: Caller, name: str, amount: int, *, why: str = "", take_back: bool = False
) -> Result[Balance]:
    """Give an actor new tokens. --take-back corrects a grant, with a new entry."""
    treasury.check_amount(amount)
    limits.check_hard(limits.REMARK, why or "-")
    actor = await names.find_actor(tx, name)
    if take_back and actor.balance < amount:
        message = _("{name} has only {balance} tokens to take back.", name=actor.name, balance=actor.balance)
        raise Refusal("insufficient_tokens", message)
    await ledger.add(
        tx,
        actor,
        tx.stamp,
        "correction" if take_back else "grant",
        -amount if take_back else amount,
        why or f"by {caller.name}",
    )
    return Result(
        _("{name}: balance {balance}.", name=actor.name, balance=actor.balance),
        Balance(name=actor.name, balance=actor.balance),
    )


@operation("pay", role=Role.MEMBER, needs=Needs.NAME, writes=True, only_rows=True)
async def pay(tx: Tx, caller: Caller, name: str, amount: int, *, why: str = "") -> Result[Payment]:
    """Pay another actor."""
    limits.check_hard(limits.REMARK, why or "-")
    payee = await names.find_actor(tx, name)
    await treasury.pay(tx, caller.actor, payee, amount, why)
    text = _(
        "Paid {amount} to {name}. Your balance is {balance}.",
        amount=amount,
        name=payee.name,
        balance=caller.actor.balance,
    )
    return Result(text, Payment(to=payee.name, amount=amount, balance=caller.actor.balance))
