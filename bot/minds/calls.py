"""Calling a mind, within its budget and time limit and outside any transaction. API keys are removed from the reply."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bot.core.errors import Refusal
from bot.core.i18n import _
from bot.core.tavern import Tavern
from bot.core.text import one_line
from bot.minds import agents, budget, exchange, mock, providers
from bot.minds.choice import PROGRAMS, Mind
from bot.minds.exchange import MindError, MindReply, MindRequest, UnfitReply
from storage import minds
from storage.people import Persona

Shape = TypeVar("Shape", bound=BaseModel)
Read = TypeVar("Read")
REPLY_TOKENS = 1000  # reserved for a reply, until its real size is known
_without_tools: set[Mind] = set()  # minds that failed with a tool call, but gave a JSON schema response


def _with_full_stop(why: str) -> str:
    return why if why.endswith(tuple(".。…")) else why + _(".")


class MindFailed(Refusal):
    def __init__(self, mind: Mind, why: str) -> None:
        super().__init__("mind_failed", _("The mind {mind} failed: {why}", mind=mind.spec, why=_with_full_stop(why)))


def _storable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()


async def think(mind: Mind, request: MindRequest) -> MindReply:
    if lack := mind.lack:
        raise MindError(lack)
    if mind.spec == "mock":
        return mock.reply(request)
    try:
        if mind.spec not in PROGRAMS:
            return await providers.reply(mind, request)
        async with asyncio.timeout(mind.timeout):
            return await agents.reply(mind.spec, request)
    except TimeoutError:
        raise MindError(_("no answer in {seconds:g} s", seconds=mind.timeout)) from None


async def _call(
    tavern: Tavern, persona: Persona, mind: Mind, request: MindRequest, read: Callable[[MindReply], Read]
) -> Read:
    tokens = budget.estimate(request.text)
    async with tavern.write() as tx:
        call_id = await budget.reserve(tx, persona, mind, tokens + REPLY_TOKENS)
    try:
        reply = await think(mind, request)
        tokens = reply.tokens or tokens + budget.estimate(reply.text)
        found = read(replace(reply, text=_storable(tavern.settings.without_keys(reply.text))))
    except MindError as error:
        why = one_line(_storable(tavern.settings.without_secrets(str(error))), 300)
        async with tavern.write() as tx:
            await minds.finish(tx, call_id, tx.stamp, tokens, _with_full_stop(why))
        raise MindFailed(mind, why) from (UnfitReply() if isinstance(error, UnfitReply) else None)
    async with tavern.write() as tx:
        await minds.finish(tx, call_id, tx.stamp, tokens)
    return found


async def ask(
    tavern: Tavern, persona: Persona, mind: Mind, request: MindRequest, *, may_be_silent: bool = False
) -> MindReply:
    """Return the mind's reply, or refuse with the reason why there is none."""

    def read(reply: MindReply) -> MindReply:
        if not (reply.text.strip() or (reply.calls and request.tools) or may_be_silent):
            raise MindError(_("its reply was empty"))
        return reply

    return await _call(tavern, persona, mind, request, read)


def shaped(reply: MindReply, shape: type[Shape]) -> Shape:
    if not reply.saw_all:
        raise MindError(_("its server read only part of the prompt. Raise its context, or lower TAVERN_MIND_CONTEXT."))
    try:
        return shape.model_validate(exchange.json_in(reply.text))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"])) or "JSON"
        raise UnfitReply(_("its reply does not fit the schema ({fault})", fault=f"{where}: {fault['msg']}")) from None


async def ask_for(tavern: Tavern, persona: Persona, mind: Mind, system: str, text: str, shape: type[Shape]) -> Shape:
    """Return the mind's reply as `shape`. Ask for a tool call first, and failing that for a JSON schema response."""
    request = MindRequest(system, exchange.said(text), schema=shape.model_json_schema())
    if mind not in _without_tools:
        try:
            return await _call(tavern, persona, mind, request, lambda reply: shaped(reply, shape))
        except MindFailed as failure:
            if not isinstance(failure.__cause__, UnfitReply):
                raise
    request = replace(request, schema_as_tool=False)
    found = await _call(tavern, persona, mind, request, lambda reply: shaped(reply, shape))
    _without_tools.add(mind)
    return found
