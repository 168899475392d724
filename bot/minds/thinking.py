"""One call to a mind, within its budget and time limit, and outside any transaction."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_ai.messages import ModelMessage, ModelMessagesTypeAdapter, ModelResponse
from pydantic_core import to_jsonable_python

from bot.core import env_file
from bot.core.errors import Refusal
from bot.core.i18n import _, sentences
from bot.core.settings import Settings
from bot.core.tavern import Tavern
from bot.core.text import one_line
from bot.minds import agents, budget, exchange, mock, providers
from bot.minds.budget import MindFailed
from bot.minds.choice import PROGRAMS, Mind
from bot.minds.exchange import MindError, MindRequest, Overflow, UnfitReply
from storage import minds
from storage.minds import Use
from storage.people import Persona

Shape = TypeVar("Shape", bound=BaseModel)
Read = TypeVar("Read")
REPLY_TOKENS = 1000  # reserved for a reply, until its real size is known
MOST_TOKENS = 100_000_000  # No model takes so many in a call.
SMALLEST_CONTEXT = 256  # tokens. A count below this is a placeholder.
MOST_BYTES_A_TOKEN = 7  # for a long text in any script. Prose has about four.
_without_tools: set[Mind] = set()  # minds that failed with a tool call, but gave a JSON schema response


def as_json(message: ModelMessage) -> str:
    """Return a message as it is stored. Half a surrogate pair, which a server can send, becomes a question mark."""
    [fields] = ModelMessagesTypeAdapter.dump_python([message], exclude_none=True)
    text = json.dumps(fields, ensure_ascii=False, default=lambda value: to_jsonable_python(value, bytes_mode="base64"))
    return text.encode("utf-8", "replace").decode()


def from_json(text: str) -> ModelMessage:
    return ModelMessagesTypeAdapter.validate_json(f"[{text}]")[0]


async def _think(settings: Settings, mind: Mind, request: MindRequest) -> ModelResponse:
    if lack := mind.lack:
        raise MindError(lack)
    if mind.spec == "mock":
        return mock.reply(request)
    try:
        if mind.spec not in PROGRAMS:
            return await providers.reply(mind, request, env_file.read_all(settings.home / ".env"))
        async with asyncio.timeout(mind.timeout):
            return await agents.reply(mind.spec, request)
    except TimeoutError:
        raise MindError(_("no answer in {seconds:g} s", seconds=mind.timeout)) from None


async def _call(
    tavern: Tavern, persona: Persona, mind: Mind, request: MindRequest, read: Callable[[ModelResponse], Read]
) -> Read:
    use = Use(budget.estimate(request.text))
    async with tavern.write() as tx:
        call_id = await budget.reserve(tx, persona, mind, use.tokens + REPLY_TOKENS)
    try:
        response = await _think(tavern.settings, mind, request)
        use = await asyncio.to_thread(_use_of, response, use.tokens)
        found = read(exchange.with_written_calls(_whole(_without_keys(tavern.settings, response)), request))
    except MindError as error:
        why = one_line(tavern.settings.without_secrets(str(error)).encode("utf-8", "replace").decode(), 300)
        async with tavern.write() as tx:
            await minds.finish(
                tx, call_id, tx.stamp, use, budget.with_full_stop(why), overflowed=isinstance(error, Overflow)
            )
        raise MindFailed(mind, why) from type(error)(why)
    async with tavern.write() as tx:
        await minds.finish(tx, call_id, tx.stamp, use)
    return found


def _use_of(response: ModelResponse, estimate: int) -> Use:
    usage, dollars = response.usage, None
    if not all(0 <= each <= MOST_TOKENS for each in (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens)):
        raise MindError(_("its server has reported an impossible number of tokens"))
    with suppress(LookupError, ValueError):  # The price is unknown.
        dollars = float(response.cost().total_price)
    tokens = usage.total_tokens or estimate + budget.estimate(response.text or "")
    return Use(tokens, usage.input_tokens, min(usage.cache_read_tokens, usage.input_tokens), dollars)


def _without_keys(settings: Settings, response: ModelResponse) -> ModelResponse:
    found = from_json(settings.without_keys(as_json(response)))
    assert isinstance(found, ModelResponse)
    return found


def _whole(response: ModelResponse) -> ModelResponse:
    """Return a reply that the model has finished, or raise why it has not."""
    details = response.provider_details or {}
    if response.finish_reason == "content_filter" or details.get("refusal"):
        reason = next(filter(None, map(details.get, ("refusal", "block_reason", "finish_reason"))), "content_filter")
        raise MindError(_("it refused, or its provider's filter stopped it ({reason})", reason=reason))
    if response.finish_reason == "length":
        raise MindError(_("its reply was cut off"))
    if response.finish_reason == "error":
        raise MindError(_("its reply broke off ({reason})", reason=details.get("finish_reason", "error")))
    return response


def saw_all(request: MindRequest, response: ModelResponse) -> bool:
    """Return False if the server's own count shows that it has cut the request."""
    least = len(" ".join(request.text.split()).encode("utf-8", "replace")) // MOST_BYTES_A_TOKEN
    return response.provider_name is None or not SMALLEST_CONTEXT <= response.usage.input_tokens < least


def has_overflowed(failure: Refusal) -> bool:
    return isinstance(failure.__cause__, Overflow)


async def respond(
    tavern: Tavern, persona: Persona, mind: Mind, request: MindRequest, *, may_be_silent: bool = False
) -> ModelResponse:
    """Return the mind's reply, or refuse with the reason why there is none."""

    def read(response: ModelResponse) -> ModelResponse:
        if response.tool_calls and not request.tools:
            raise MindError(_("it called a tool, and has none here"))
        if not (exchange.words_of(response) or response.tool_calls or may_be_silent):
            raise MindError(_("its reply was empty"))
        return response

    return await _call(tavern, persona, mind, request, read)


async def respond_as(tavern: Tavern, persona: Persona, mind: Mind, request: MindRequest, shape: type[Shape]) -> Shape:
    """Return the mind's reply as `shape`. Ask for a tool call first, and failing that for a JSON schema response."""

    def read(response: ModelResponse) -> Shape:
        if not saw_all(request, response):
            raise MindError(
                _("its server read only part of the prompt. Raise its context, or lower TAVERN_MIND_CONTEXT.")
            )
        calls = exchange.calls_of(response)
        try:
            return shape.model_validate(
                calls[0]["arguments"] if calls else exchange.json_in(exchange.words_of(response))
            )
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "JSON"
            raise UnfitReply(
                _("its reply does not fit the schema ({fault})", fault=f"{where}: {fault['msg']}")
            ) from None

    request, first = replace(request, schema=shape.model_json_schema()), None
    if mind not in _without_tools:
        try:
            return await _call(tavern, persona, mind, request, read)
        except MindFailed as failure:
            if not isinstance(first := failure.__cause__, UnfitReply):
                raise
    try:
        found = await _call(tavern, persona, mind, replace(request, schema_as_tool=False), read)
    except MindFailed as failure:  # The second reason may be only about the second form, and must not hide the first.
        whys = dict.fromkeys(budget.with_full_stop(str(each)) for each in (first, failure.__cause__) if each)
        raise MindFailed(mind, sentences(*whys)) from failure.__cause__
    _without_tools.add(mind)
    return found
