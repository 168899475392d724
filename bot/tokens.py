"""Tokens: balances, the ledger, grants, payments and rewards."""

import re
from typing import TypedDict

from bot.core import limits, refusals, when
from bot.core.errors import Refusal
from bot.core.i18n import N_, _
from bot.core.operations import Caller, Group, Needs, Result, Role, operation
from bot.core.tavern import Tx
from bot.core.text import one_line
from bot.people import names
from storage import tokens
from storage.people import Actor
from storage.tokens import LedgerEntry, Total

# An imported entry keeps the kind that it came with.
KIND_NAMES = {
    "opening": N_("opening balance"),
    "opening_returned": N_("opening balance taken back"),
    "checkin": N_("check-in reward"),
    "courier": N_("courier's reward"),
    "post": N_("reward for a post"),
    "fire": N_("key fired"),
    "payment": N_("payment"),
    "grant": N_("grant"),
    "correction": N_("correction"),
    "merge": N_("merge"),
    "import_shortfall": N_("shortfall made up at the import"),
    # The file-based tavern's most common kinds.
    "work_post": N_("reward for a work post"),
    "tavern_post": N_("reward for a post"),
    "work_session_salary": N_("salary"),
    "commit": N_("reward for a commit"),
    "task_completion": N_("reward for a task"),
    "performance_bonus": N_("bonus"),
    "tim_grant": N_("grant"),
    "qa_observation": N_("reward for testing"),
    "qa_execution": N_("reward for testing"),
    "qa_bug_confirmed": N_("reward for testing"),
    "draw_voucher_consume": N_("drawing"),
    "canvas_pixel": N_("drawing"),
    "overnight_storage_fee": N_("storage fee"),
    "overnight_storage_fee_deposit": N_("storage fee"),
}
MERGED, GRANTED = N_("{source} into {target}"), N_("by {name}")
CAUSES = {
    "opening": [N_("actor {name}")],
    "opening_returned": [MERGED],
    "checkin": [N_("wake {wake} of {name}")],
    "courier": [N_("dialogue {id}")],
    "post": [N_("message {seq}")],
    "fire": [N_("{key} in message {seq}"), N_("{key} in a prompt"), N_("{key} in trigger fire")],
    "payment": [N_("{payer} to {payee}: {why}"), N_("{payer} to {payee}")],
    "grant": [GRANTED],
    "correction": [GRANTED],
    "merge": [MERGED],
    "import_shortfall": [N_("import")],
}
LARGEST_AMOUNT = 1_000_000
REWARDS_A_DAY = {"checkin": 1, "courier": 10}
LINES_SHOWN = 30


def describe_kind(stored: str) -> str:
    return _(KIND_NAMES.get(stored, "")) or stored


def describe_cause(entry: LedgerEntry) -> str:
    """Return the entry's cause, translated. A cause in somebody's own words stays as it is."""
    for template in CAUSES.get(entry.kind, []):
        if found := re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>.+?)", template), entry.cause, re.DOTALL):
            return _(template, **found.groupdict())
    return entry.cause


def describe_total(each: Total) -> str:
    amounts = [f"{amount:+}" for amount in (each["received"], -each["spent"]) if amount] or ["0"]
    return f"{describe_kind(each['kind'])} {' '.join(amounts)} (×{each['entries']})"


def check_amount(amount: int) -> None:
    if not 1 <= amount <= LARGEST_AMOUNT:
        raise Refusal("bad_amount", _("The amount must be a whole number from 1 to {most:,}.", most=LARGEST_AMOUNT))


def require_funds(actor: Actor, amount: int) -> None:
    if actor.balance < amount:
        message = _(
            "Too few tokens: this costs {amount}, and {name} has {balance}. "
            "Check in to earn some, or ask the owner for a grant.",
            amount=amount,
            name=actor.name,
            balance=actor.balance,
        )
        raise Refusal("insufficient_tokens", message)


async def transfer(tx: Tx, payer: Actor, payee: Actor, amount: int, why: str) -> None:
    check_amount(amount)
    if payer.id == payee.id:
        raise Refusal("same_actor", _("That is your own account. An actor's personas share it."))
    require_funds(payer, amount)
    cause = f"{payer.name} to {payee.name}" + (f": {why}" if why else "")
    await tokens.add(tx, payer, tx.stamp, "payment", -amount, cause)
    await tokens.add(tx, payee, tx.stamp, "payment", amount, cause)


async def reward(tx: Tx, actor: Actor, kind: str, amount: int, cause: str) -> int:
    """Pay a reward unless the actor has reached today's limit for this kind, and return the amount paid."""
    most = REWARDS_A_DAY.get(kind, tx.settings.post_rewards_per_day)
    if not amount or await tokens.rewards_since(tx, actor.id, kind, tx.day_start, tx.day_end) >= most:
        return 0
    await tokens.add(tx, actor, tx.stamp, kind, amount, cause)
    return amount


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
    summary: list[tokens.Total]


class Payment(TypedDict):
    to: str
    amount: int
    balance: int


async def _whose(tx: Tx, caller: Caller, name: str | None) -> Actor:
    if name is None and not caller.named and caller.account is None:
        raise refusals.name_needed()
    return await names.find_actor(tx, name) if name else caller.actor


@operation("balance", example="balance claude", group=Group.STORED)
async def balance(tx: Tx, caller: Caller, name: str | None = None) -> Result[Balance]:
    """Show an actor's tokens, yours by default."""
    actor = await _whose(tx, caller, name)
    return Result(
        _("{name}: balance {balance}.", name=actor.name, balance=actor.balance),
        Balance(name=actor.name, balance=actor.balance),
    )


@operation("ledger", example="ledger claude --limit 10", group=Group.STORED)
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
    totals = await tokens.totals(tx, actor.id, *period)
    entries = [] if summary else await tokens.entries(tx, actor.id, limit or -1, *period)
    lines = [
        f"{tx.local(each.at)} {each.amount:+6} "
        + one_line(f"{describe_kind(each.kind)} · {describe_cause(each)}", limits.REMARK.hard + 200)
        for each in entries[-(limit or LINES_SHOWN) :]
    ]
    if summary:
        lines = [one_line(describe_total(each), 200) for each in totals]
    elif earlier := await tokens.count(tx, actor.id, *period) - len(lines):
        lines.insert(0, _("Earlier entries: {count}. --limit shows more.", count=earlier))
    lines.append(_("{name}: balance {balance}.", name=actor.name, balance=actor.balance))
    data = [EntryData(at=each.at, kind=each.kind, amount=each.amount, cause=each.cause) for each in entries]
    return Result("\n".join(lines), Ledger(name=actor.name, balance=actor.balance, entries=data, summary=totals))


@operation("grant", example="grant claude 50", group=Group.STORED, role=Role.OWNER, writes=True, only_rows=True)
async def grant(
    tx: Tx, caller: Caller, name: str, amount: int, *, why: str = "", take_back: bool = False
) -> Result[Balance]:
    """Give an actor new tokens. --take-back corrects a grant, with a new entry."""
    check_amount(amount)
    limits.check_hard(limits.REMARK, why or "-")
    actor = await names.find_actor(tx, name)
    if take_back and actor.balance < amount:
        message = _("{name} has only {balance} tokens to take back.", name=actor.name, balance=actor.balance)
        raise Refusal("insufficient_tokens", message)
    await tokens.add(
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


@operation(
    "pay",
    example="pay gemini 5 --as ridge",
    group=Group.STORED,
    role=Role.MEMBER,
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
)
async def pay(tx: Tx, caller: Caller, name: str, amount: int, *, why: str = "") -> Result[Payment]:
    """Pay another actor."""
    limits.check_hard(limits.REMARK, why or "-")
    payee = await names.find_actor(tx, name)
    await transfer(tx, caller.actor, payee, amount, why)
    text = _(
        "Paid {amount} to {name}. Your balance is {balance}.",
        amount=amount,
        name=payee.name,
        balance=caller.actor.balance,
    )
    return Result(text, Payment(to=payee.name, amount=amount, balance=caller.actor.balance))
