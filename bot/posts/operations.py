"""Posting and reading."""

from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

from bot.chat import attachments, mentions, messages, reading
from bot.core import limits, refusals
from bot.core.errors import Refusal, UsageError
from bot.core.events import Notice
from bot.core.i18n import N_, _, sentences
from bot.core.operations import Caller, Door, Group, Needs, Result, Text, operation
from bot.core.printed import Command, Value
from bot.core.tavern import Tx
from bot.core.text import one_line
from bot.people import presence
from bot.posts import posting
from storage import chat, imported_chat
from storage.chat import Message, Tags
from storage.people import Speaker

MOST_MESSAGES, LONGEST_PAGE = 500, 60_000  # for a model or the channel, whatever --limit says


class Post(messages.PostData):
    reward: int


class Page(TypedDict):
    messages: list[reading.MessageData]
    remaining: int
    skipped: reading.Skipped | None
    rooms: NotRequired[dict[str, int]]  # with --rooms: how many messages each has


@operation(
    "post",
    example=N_('post "@meadow The lantern is fixed." --as ridge'),
    group=Group.OWNER,
    needs=Needs.NAME,
    writes=True,
    only_rows=True,
)
async def post(
    tx: Tx,
    caller: Caller,
    text: Text,
    *,
    reply_to: int | None = None,
    attach: Sequence[Path] = (),
    tag: str | None = None,
    until: str | None = None,
) -> Result[Post]:
    """Say something in the tavern. @name reaches someone, and each key in the text fires.

    --tag labels it, for `read --tag`. On the command line, --attach sends a file along. --until keeps it in the
    briefs of those it names until a time, such as 23:50 or 2h.
    """
    limits.check(tx, limits.MESSAGE, text)
    await messages.check_not_paused(tx, caller)
    if attach and caller.door is not Door.CLI:
        raise refusals.wrong_door("post --attach")
    for path in attach:
        from bot.posts import own_files  # Few posts have a file.

        await own_files.check_may_use(tx, caller, path)
    files = await attachments.from_paths(tx, attach)
    draft = messages.NewMessage(
        await mentions.with_names(tx, text),
        reply_to=reply_to,
        attachments=files,
        tag=_tag(tag),
        until=_end(tx, caller, until),
    )
    spoken = await posting.speak(tx, caller, draft)
    posted = spoken.posted
    if until is not None and not posted.reached:
        raise UsageError(_("--until needs somebody to stand for. Write @name or @all."))
    if spoken.remarks:
        await tx.publish(Notice(text="\n".join(spoken.remarks)))
    # A human caller already has a warning about each recipient that is away.
    told = [each for each in posted.recipients if each["status"] != "next_wake" or not caller.actor.human]
    lines = [_("Posted #{seq}.", seq=posted.seq), *map(presence.describe, told), *spoken.remarks]
    lines += filter(
        None, [posted.describe_reach(), draft.until and _("It stands until {at}.", at=tx.local(draft.until))]
    )
    if posted.reward:
        lines.append(_("Earned {amount}, balance {balance}.", amount=posted.reward, balance=caller.actor.balance))
    return Result("\n".join([*lines, *posted.firing.describe()]), Post(**posted.data(), reward=posted.reward))


def _end(tx: Tx, caller: Caller, typed: str | None) -> str | None:
    if typed is None:
        return None
    if caller.actor.is_guest:
        raise Refusal("guest", _("A guest's message cannot stand in a brief."))
    from bot.core import when  # Few posts have an end.

    if (end := when.ahead("--until", typed, tx.local_now, whole_day=True)) <= tx.stamp:
        raise Refusal("bad_time", _("--until is in the past: {at}.", at=tx.local(end)))
    return end


def _tag(typed: str | None) -> str | None:
    if typed is not None:
        limits.check_hard(limits.TAG, typed)
    return typed and " ".join(typed.split())


@operation("read", example="read --catch-up --as ridge", group=Group.OWNER, private=True, long=True)
async def read(
    tx: Tx,
    caller: Caller,
    *,
    limit: int | None = None,
    since: int | None = None,
    peek: bool = False,
    catch_up: bool = False,
    room: str = chat.LIVE_ROOM,
    tag: Sequence[str] = (),
    without_tag: Sequence[str] = (),
    inbox: bool = False,
    rooms: bool = False,
) -> Result[Page]:
    """Read your unread messages, oldest first.

    --peek, --since and --tag leave your place as it is, and --without-tag passes over that tag. After a long absence,
    --catch-up gives only direct mentions, the owner's messages and the last 30. --rooms lists the imported rooms,
    and --room reads one. --inbox reads the imported messages that still wait for you, newest first; with --catch-up it
    clears the rest.
    """
    if rooms:
        return await _list_rooms(tx)
    refusals.check_limit(limit)
    limit = limit and (min(limit, MOST_MESSAGES) if caller.bounded else limit)
    tags = Tags(*(tuple(_tag(each) or "" for each in given) for given in (tag, without_tag)))
    if catch_up and (since is not None or limit):
        raise UsageError(_("--catch-up goes with neither --limit nor --since."))
    if (catch_up or inbox) and (tags.values or room != chat.LIVE_ROOM or since is not None):
        raise UsageError(_("--catch-up and --inbox go with none of --tag, --without-tag, --room and --since."))
    if inbox:
        return await _read_old_inbox(tx, caller, limit, peek=peek, clear=catch_up)
    if room != chat.LIVE_ROOM and not await chat.since(tx, 0, 1, room):
        raise Refusal(
            "unknown_room", _("No room is called {name}. `tavernkeep read --rooms` lists them.", name=room[:80])
        )
    since = 0 if since is None and room != chat.LIVE_ROOM else since
    skipped = None
    if catch_up:
        found, skipped = await reading.catch_up(tx, caller)
    elif since is not None:
        found = await chat.since(tx, since, limit or reading.PAGE_MESSAGES, room, tags)
    else:
        found = await chat.unread(tx, caller, chat.cursor(caller), limit or reading.PAGE_MESSAGES, tags)
    shown = await _page(tx, caller, found, is_sized=bool(limit or catch_up))
    last, remaining = shown[-1].message.seq if shown else 0, 0
    if last and since is None:
        remaining = await chat.count_unread(tx, caller, last, tags)
    elif last:
        remaining = await chat.count_since(tx, last, room, tags)
    edited, last_edit = await _edited(tx, caller) if since is None and not tags.values else ([], 0)
    moves_on = since is None and not peek and not tags.only
    lines = [_skipped(skipped)] if skipped else []
    lines += [each.describe(tx) for each in edited + shown] or [await _nothing(tx, tags, since)]
    if remaining:
        command = _next_read(None if moves_on else last, room, tags)
        lines.append(_("{count} more. Next: {command}.", count=remaining, command=command))
    data = Page(messages=[each.data() for each in edited + shown], remaining=remaining, skipped=skipped)
    result = Result("\n\n".join(lines), data)
    if (edited or shown) and moves_on:
        result.receipt = lambda later: chat.advance(later, caller, last, last_edit)
    return result


async def _list_rooms(tx: Tx) -> Result[Page]:
    rooms = await chat.count_by_room(tx)
    lines = [f"{one_line(room)} ({count:,}) → {_next_read(0, room, Tags())}" for room, count in rooms.items()]
    return Result("\n".join(lines) or _("Nothing new."), Page(messages=[], remaining=0, skipped=None, rooms=rooms))


async def _page(tx: Tx, caller: Caller, found: list[Message], *, is_sized: bool) -> list[reading.Shown]:
    """Return one page of the messages, or all of them if the caller has chosen how many.

    A bounded caller never gets more than `LONGEST_PAGE` characters.
    """
    shown = await reading.with_fires(tx, found)
    if not is_sized:
        return reading.fit_page(shown)
    return reading.fit_page(shown, LONGEST_PAGE) if caller.bounded else shown


def _skipped(skipped: reading.Skipped) -> str:
    return _(
        "Skipped {count} messages between #{from} and #{to}. `tavernkeep read --since {before}` shows them.",
        **skipped,
        before=skipped["from"] - 1,
    )


async def _nothing(tx: Tx, tags: Tags, since: int | None) -> str:
    """Say that there is nothing new, and where the older messages with the wanted tags are."""
    count = await chat.count_since(tx, 0, tags=tags) if tags.only and since is None else 0
    command = _next_read(0, chat.LIVE_ROOM, tags)
    older = _("Earlier ones with that tag: {count}. See {command}.", count=count, command=command)
    return sentences(_("Nothing new."), older if count else None)


def _next_read(since: int | None, room: str, tags: Tags) -> Command:
    options = [("--since", str(since))] if since is not None else []
    options += [("--room", room)] if room != chat.LIVE_ROOM else []
    options += [("--tag", tag) for tag in tags.only] + [("--without-tag", tag) for tag in tags.without]
    return Command(("read", *(word for option, value in options for word in (option, Value(value)))))


async def _read_old_inbox(tx: Tx, caller: Caller, limit: int | None, *, peek: bool, clear: bool) -> Result[Page]:
    found = await imported_chat.old_inbox(tx, caller, limit or reading.PAGE_MESSAGES)
    shown = await _page(tx, caller, found, is_sized=bool(limit))
    remaining = await imported_chat.count_old_inbox(tx, caller) - len(shown)
    lines = [
        ("" if each.message.room == chat.LIVE_ROOM else f"({one_line(each.message.room)}) ") + each.describe(tx)
        for each in shown
    ] or [_("Nothing new.")]
    if remaining and clear and not peek:
        lines.append(
            _("The {count} older ones wait no longer. `tavernkeep recall QUERY` still finds them.", count=remaining)
        )
        remaining = 0
    elif remaining:
        lines.append(
            _(
                "{count} older ones. Next: `tavernkeep read --inbox`, or clear them with `tavernkeep read --inbox "
                "--catch-up`.",
                count=remaining,
            )
        )
    result = Result(
        "\n\n".join(lines), Page(messages=[each.data() for each in shown], remaining=remaining, skipped=None)
    )
    if shown and not peek:
        read = [each.message for each in shown]
        result.receipt = lambda later: (
            imported_chat.clear_old_inbox(later, caller)
            if clear
            else imported_chat.mark_old_inbox_read(later, caller, read)
        )
    return result


async def _edited(tx: Tx, reader: Speaker) -> tuple[list[reading.Shown], int]:
    """Return a page of the messages that have changed since they were read, and the last edit that it covers."""
    found = await chat.edited_since_read(tx, reader, reading.PAGE_MESSAGES + 1)
    page = reading.fit_page(await reading.with_fires(tx, found[: reading.PAGE_MESSAGES]))
    return page, page[-1].message.edit_number if len(page) < len(found) else await chat.last_edit(tx)
