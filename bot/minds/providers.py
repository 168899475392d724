"""A provider's model as a mind, through pydantic-ai. The providers' own SDKs are an optional extra."""

import asyncio
import logging
import os
import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from pydantic_ai import exceptions
from pydantic_ai.capabilities.retry_on_model_errors import TRANSIENT_MODEL_ERRORS
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt, stop_before_delay

from bot.core.i18n import _
from bot.minds.choice import Mind
from bot.minds.exchange import TOO_LONG, MindError, MindRequest, Overflow, UnfitReply

RESULT_TOOL, WITHOUT_TOOLS = "final_result", "without_tools"
ATTEMPTS = 5
# Only Anthropic needs a limit, which includes the thinking. Its SDK takes no higher one without streaming.
ANTHROPIC_OUTPUT_TOKENS = 21_000
TURNS_DOWN_THE_FORM = (400, 422, 500, 501)  # the HTTP statuses with which servers that lack tools answer
NO_TOOLS = re.compile(
    r"\b(?:tools?|function.call\w*)\b.{0,60}(?:support|requires|enable)|support.{0,30}\b(?:tool|function)", re.I
)
# pydantic-ai would cut these tags out of a reply even in code, so it is given others. `words_of` does that job.
NO_THINKING_TAGS = ("<\ue000>", "</\ue000>")


def model_of(mind: Mind, variables: Mapping[str, str]) -> Model:
    """Return the mind's model. `variables` are those of the home's .env, which may have the provider's key."""
    os.environ.update(PYDANTIC_AI_NO_BANNER="1", PYDANTIC_AI_NO_VERSION_CHECK="1")
    logging.captureWarnings(capture=True)  # The library's warnings are about our code, and belong in the log.
    name = re.sub("^openai:", "openai-chat:", mind.spec) if mind.base_url else mind.spec  # as compatible servers speak
    try:
        model = infer_model(name, provider_factory=lambda provider: _provider(provider, mind, variables))
    except ImportError:
        raise MindError(_("The `model` extra is not installed: `uv tool install '.[model]'`.")) from None
    except (ValueError, exceptions.UserError):
        raise MindError(_("its provider is unknown, or lacks a setting that it needs")) from None
    build: Any = type(model)
    return (
        model
        if model.provider is None
        else build(model.model_name, provider=model.provider, profile={"thinking_tags": NO_THINKING_TAGS})
    )


def _provider(name: str, mind: Mind, variables: Mapping[str, str]) -> Provider[Any]:
    kind: Any = infer_provider_class(name)
    key = mind.api_key.get_secret_value() if mind.api_key else None
    if mind.base_url:  # Given no key, the library would send the provider's own key to this other server.
        options = {"base_url": mind.base_url, "api_key": key or "none"}
    else:
        key = (
            key or kind.credential_from_env() or next(filter(None, map(variables.get, kind.credential_env_vars)), None)
        )
        options = {"api_key": key} if key else {}
    try:
        provider: Provider[Any] = kind(**options)
    except TypeError:
        raise MindError(_("its provider takes no other address. Use `openai:NAME` for a compatible server.")) from None
    except exceptions.UserError:
        if key or not kind.credential_env_vars:
            raise
        raise MindError(
            _("it has no API key. Put {name} into the home's .env.", name=kind.credential_env_vars[0])
        ) from None
    return provider


def _messages(request: MindRequest) -> list[ModelMessage]:
    """Return the system prompt and the history. Two user messages in a row are joined, as some templates need."""
    found: list[ModelMessage] = []
    everything = [ModelRequest([SystemPromptPart(request.system)]), *request.history]
    for is_request, group in groupby(everything, lambda each: isinstance(each, ModelRequest)):
        run = list(group)
        parts = [part for each in run if isinstance(each, ModelRequest) for part in each.parts]
        words = "\n\n".join(str(part.content) for part in parts if isinstance(part, UserPromptPart))
        others = [part for part in parts if not isinstance(part, UserPromptPart)]
        found += [ModelRequest([*others, *([UserPromptPart(words)] if words else [])])] if is_request else run
    return found


def _parameters(request: MindRequest) -> ModelRequestParameters:
    if request.schema and request.schema_as_tool:  # The tool is not forced, since a model that thinks refuses that.
        result = ToolDefinition(
            name=RESULT_TOOL,
            description="Give your answer with this tool.",
            parameters_json_schema=request.schema,
            kind="output",
            strict=False,
        )
        return ModelRequestParameters(output_mode="tool", output_tools=[result], allow_text_output=True)
    if request.schema:
        shape = OutputObjectDefinition(json_schema=request.schema, name=RESULT_TOOL)
        return ModelRequestParameters(output_mode="native", output_object=shape)
    return ModelRequestParameters(function_tools=list(request.tools))


async def reply(mind: Mind, request: MindRequest, variables: Mapping[str, str]) -> ModelResponse:
    model = await asyncio.to_thread(model_of, mind, variables)
    async with asyncio.timeout(mind.timeout), model:
        try:
            return await _with_retries(model, mind, request)
        except UnfitReply as error:
            if not (request.tools and NO_TOOLS.search(str(error))):
                raise
        return replace(await _with_retries(model, mind, replace(request, tools=())), metadata={WITHOUT_TOOLS: True})


async def _with_retries(model: Model, mind: Mind, request: MindRequest) -> ModelResponse:
    """Ask the model, and again after an error that waiting may mend. The SDKs do not all heed Retry-After."""
    settings = ModelSettings(max_retries=0, cache=True if request.goes_on else {"messages": False})
    if model.system == "anthropic":
        settings["max_tokens"] = ANTHROPIC_OUTPUT_TOKENS
    retrying = AsyncRetrying(
        retry=retry_if_exception_type(TRANSIENT_MODEL_ERRORS),
        wait=_pause,
        stop=stop_after_attempt(ATTEMPTS) | stop_before_delay(mind.timeout),
        reraise=True,
    )
    try:
        return await retrying(
            model_request,
            model,
            _messages(request),
            model_settings=settings,
            model_request_parameters=_parameters(request),
        )
    except Exception as error:  # Each provider's SDK has errors of its own.
        raise _in_our_words(error, mind) from None


def _pause(state: RetryCallState) -> float:
    asked: float | None = getattr(state.outcome and state.outcome.exception(), "retry_after", None)
    return 2.0 ** (state.attempt_number - 2) if asked is None else asked


def _in_our_words(error: Exception, mind: Mind) -> MindError:
    """Return the error with the provider's own reason."""
    status, where = getattr(error, "status_code", None), f" ({mind.base_url})" if mind.base_url else ""
    if isinstance(error, exceptions.ModelConnectionError) or not status:
        reached = isinstance(error, exceptions.ModelConnectionError)
        lead = _("its server could not be reached") if reached else _("its server's answer could not be used")
        return MindError(f"{lead}{where}: {error}")
    reason = _reason_in(getattr(error, "body", None))
    why = _("its server answered {status}: {reason}", status=f"{status}{where}", reason=reason)
    is_rejected = status in (*TURNS_DOWN_THE_FORM, 413)
    if isinstance(error, exceptions.ModelContextWindowExceededError) or (is_rejected and TOO_LONG.search(reason)):
        return Overflow(why)
    is_of_the_account = isinstance(error, exceptions.ModelQuotaExceededError | exceptions.ModelAuthenticationError)
    return UnfitReply(why) if is_rejected and not is_of_the_account else MindError(why)


def _reason_in(body: object) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return str(body or "-")
