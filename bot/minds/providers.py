"""A provider's model as a mind, through pydantic-ai, which is an optional extra."""

import asyncio
import importlib
import json
import os
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from bot.core.i18n import _
from bot.minds import exchange
from bot.minds.choice import Mind
from bot.minds.exchange import MindError, MindReply, MindRequest, ToolCall, UnfitReply, Utterance

if TYPE_CHECKING:
    from pydantic_ai.messages import ModelMessage, ModelResponse
    from pydantic_ai.models import Model, ModelRequestParameters

RESULT_TOOL = "final_result"
TURNS_DOWN_THE_FORM = (400, 422, 500, 501)  # the HTTP statuses with which servers that lack tools answer
SMALLEST_CONTEXT = 256  # tokens. A count below this is a placeholder.
MOST_BYTES_A_TOKEN = 7  # for a long text in any script. Prose has about four.


def _model(mind: Mind) -> "Model":
    """Load pydantic-ai, with no banner and no update check, and return the model."""
    os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    importlib.import_module("pydantic_ai.direct")
    from pydantic_ai.models import infer_model
    from pydantic_ai.providers import infer_provider_class

    name, options = mind.spec, {"base_url": mind.base_url, "api_key": mind.api_key and mind.api_key.get_secret_value()}
    if name.startswith(("openai:", "openai-chat:")) and mind.base_url:
        name = f"openai-chat:{name.partition(':')[2]}"  # Compatible servers speak Chat Completions.
    if mind.base_url:  # Given no key, the library would send the provider's own key to this other server.
        options["api_key"] = options["api_key"] or "none"
    given = {option: value for option, value in options.items() if value}
    model = infer_model(name, provider_factory=lambda provider: infer_provider_class(provider)(**given))
    if hasattr(client := getattr(model, "client", None), "max_retries"):
        vars(client)["max_retries"] = 0  # A retry is a call, and has to be reserved.
    return model


def _messages(request: MindRequest) -> "list[ModelMessage]":
    from pydantic_ai import messages as m

    found: list[ModelMessage] = []
    for is_reply, group in groupby(request.history, lambda each: each["role"] == "assistant"):
        run = list(group)
        if is_reply:
            calls = [call for each in run for call in each.get("tool_calls", [])]
            texts = [m.TextPart(each["content"]) for each in run if each["content"]]
            found.append(
                m.ModelResponse([*texts, *(m.ToolCallPart(c["name"], c["arguments"], c["id"]) for c in calls)])
            )
        else:
            system = [m.SystemPromptPart(request.system)] if request.system and not found else []
            found.append(m.ModelRequest([*system, *_request_parts(run)]))
    return found


def _request_parts(run: Sequence[Utterance]) -> list[Any]:
    """Return the tools' results, and the user's messages joined into one.

    Some chat templates reject two user messages in a row.
    """
    from pydantic_ai.messages import ToolReturnPart, UserPromptPart

    results = [ToolReturnPart(e["name"], e["content"], e["tool_call_id"]) for e in run if e["role"] == "tool"]
    words = "\n\n".join(each["content"] for each in run if each["role"] == "user")
    return [*results, *([UserPromptPart(words)] if words else [])]


def _parameters(request: MindRequest) -> "ModelRequestParameters":
    from pydantic_ai.models import ModelRequestParameters
    from pydantic_ai.output import OutputObjectDefinition
    from pydantic_ai.tools import ToolDefinition

    if request.schema and request.schema_as_tool:
        result = ToolDefinition(name=RESULT_TOOL, parameters_json_schema=request.schema, kind="output", strict=False)
        return ModelRequestParameters(output_mode="tool", output_tools=[result], allow_text_output=False)
    if request.schema:
        shape = OutputObjectDefinition(json_schema=request.schema, name=RESULT_TOOL, strict=False)
        return ModelRequestParameters(output_mode="native", output_object=shape)
    tools = [
        ToolDefinition(name=each["name"], description=each["description"], parameters_json_schema=each["parameters"])
        for each in request.tools
    ]
    return ModelRequestParameters(function_tools=tools)


async def reply(mind: Mind, request: MindRequest) -> MindReply:
    try:
        model = await asyncio.to_thread(_model, mind)
        from pydantic_ai.direct import model_request

        async with asyncio.timeout(mind.timeout), model:
            response = await model_request(
                model,
                _messages(request),
                model_settings={"max_tokens": exchange.MOST_OUTPUT_TOKENS},
                model_request_parameters=_parameters(request),
            )
    except TimeoutError:
        raise
    except Exception as error:  # Each provider's client has errors of its own.
        kind = UnfitReply if getattr(error, "status_code", None) in TURNS_DOWN_THE_FORM else MindError
        raise kind(f"{type(error).__name__}: {error} {f'({mind.base_url})' if mind.base_url else ''}".strip()) from None
    return _read(response, request)


def _read(response: "ModelResponse", request: MindRequest) -> MindReply:
    if response.finish_reason == "length" and (request.schema or response.tool_calls):
        raise MindError(_("its reply was cut off"))
    usage, text = response.usage, response.text or ""
    calls = [
        ToolCall(id=each.tool_call_id, name=each.tool_name, arguments=exchange.json_in(each.args_as_json_str()) or {})
        for each in response.tool_calls
    ]
    if request.schema and calls:
        text, calls = json.dumps(calls[0]["arguments"], ensure_ascii=False), []
    least = len(" ".join(request.text.split()).encode("utf-8", "replace")) // MOST_BYTES_A_TOKEN
    ending = "…" if response.finish_reason == "length" else ""
    return MindReply(text + ending, calls, usage.total_tokens, not SMALLEST_CONTEXT <= usage.input_tokens < least)
