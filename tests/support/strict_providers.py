"""Servers on loopback for Anthropic's, OpenAI's and Gemini's protocols, with a model that thinks before each answer.

Each refuses what its provider's documentation says that it refuses: reasoning that does not come back as it was given,
a call without its result, an empty message, and a request over the context. Each also reports what its cache holds.
"""

import json
from contextlib import asynccontextmanager
from typing import NamedTuple

from aiohttp import web
from aiohttp.test_utils import TestServer

THOUGHT = "zzthought: let me plan this"
REFUSAL, ONLY_THINKING, OVERLOAD = object(), object(), object()


class Call(NamedTuple):
    name: str
    arguments: dict


class Rejected(Exception):
    pass


def require(condition, message):
    if not condition:
        raise Rejected(message)


def without(key, value):
    if isinstance(value, dict):
        return {name: without(key, each) for name, each in value.items() if name != key}
    return [without(key, each) for each in value] if isinstance(value, list) else value


class Provider:
    """What the servers share. `script` returns each answer: a text, a `Call`, or one of the constants above."""

    spec = path = too_long = ""
    base = "/v1"
    overloaded = 429

    def __init__(self, script, context):
        self.script, self.context = script, context
        self.requests, self.prompts, self.rejections, self.signatures = [], [], [], {}

    async def handle(self, request):
        body = await request.json()
        prompt = "".join(json.dumps(each, ensure_ascii=False) for each in self.prompt_of(body))
        try:
            require(len(prompt) <= self.context, self.too_long)
            self.check(body)
        except Rejected as why:
            self.rejections.append(str(why))
            return self.error(400, str(why))
        if (answer := self.script(body)) is OVERLOAD:
            return self.error(self.overloaded, "Overloaded", {"retry-after": "0"})
        cached = max((len(each) for each in self.prompts if prompt.startswith(each) and self.caches(body)), default=0)
        self.requests.append(body)
        self.prompts.append(prompt)
        number = len(self.requests)
        self.signatures[f"call_{number}"] = f"c2lnbmF0dXJl{number:04}"
        return web.json_response(self.reply(body, answer, f"call_{number}", len(prompt), cached))

    def caches(self, _body):
        return True

    def error(self, status, message, headers=None):
        return web.json_response({"error": {"message": message}}, status=status, headers=headers)


class Anthropic(Provider):
    spec, path, base, overloaded = "anthropic:claude-sonnet-5-5", "/v1/messages", "", 529
    too_long = "prompt is too long: 200001 tokens > 200000 maximum"

    def prompt_of(self, body):
        return without("cache_control", [body.get("tools"), body.get("system"), *body["messages"]])

    def caches(self, body):
        return "cache_control" in body or "cache_control" in json.dumps(body["messages"][-1])

    def check(self, body):
        require(json.dumps(body).count('"cache_control"') <= 4, "A maximum of 4 blocks with cache_control")
        require(body.get("tool_choice", {}).get("type", "auto") == "auto", "Thinking may not be enabled when forced")
        require(body["messages"][-1]["role"] == "user", "The conversation must end with a user message")
        for message, after in zip(body["messages"], [*body["messages"][1:], None], strict=True):
            blocks = message["content"]
            require(blocks and all(each.get("text", "x").strip() for each in blocks), "text must be non-empty")
            for call in (each for each in blocks if each["type"] == "tool_use"):
                require(after["content"][0]["type"] == "tool_result", "tool_use ids without tool_result blocks")
                require(call["id"] in json.dumps(after), "tool_use ids without tool_result blocks")
                given = {"type": "thinking", "thinking": THOUGHT, "signature": self.signatures.get(call["id"])}
                require(call["id"] not in self.signatures or blocks[0] == given, "Invalid signature in thinking block")

    def reply(self, body, answer, call, size, cached):
        content, stop = [{"type": "thinking", "thinking": THOUGHT, "signature": self.signatures[call]}], "end_turn"
        if isinstance(answer, Call):
            content.append({"type": "tool_use", "id": call, "name": answer.name, "input": answer.arguments})
            stop = "tool_use"
        elif isinstance(answer, str):
            content.append({"type": "text", "text": answer})
        else:
            stop = "refusal" if answer is REFUSAL else "max_tokens"
        usage = {"input_tokens": size - cached, "cache_read_input_tokens": cached, "output_tokens": 9}
        message = {"type": "message", "id": f"msg_{call}", "role": "assistant", "model": body["model"]}
        return message | {"content": content, "stop_reason": stop, "usage": usage}

    def error(self, status, message, headers=None):
        error = {"type": "overloaded_error" if status == 529 else "invalid_request_error", "message": message}
        return web.json_response({"type": "error", "error": error}, status=status, headers=headers)


class ChatCompletions(Provider):
    """With DeepSeek's rule for reasoning, and the rule of Gemini's compatible endpoint for signatures."""

    spec, path = "openai:thinker", "/v1/chat/completions"
    too_long = "the request exceeds the available context size, try increasing it"

    def prompt_of(self, body):
        return [body.get("tools"), *body["messages"]]

    def check(self, body):
        require(body.get("tool_choice", "auto") == "auto", "This model does not take this tool_choice")
        messages = body["messages"]
        for place, message in enumerate(messages):
            require(not place or message["role"] != "user" or messages[place - 1]["role"] != "user", "must alternate")
            for number, call in enumerate(message.get("tool_calls", []), 1):
                require(messages[place + number].get("tool_call_id") == call["id"], "tool_calls need tool messages")
                if call["id"] in self.signatures:
                    require(message.get("reasoning_content") == THOUGHT, "reasoning_content must be passed back")
                    require(self.signatures[call["id"]] in json.dumps(call), "missing a thought_signature")

    def reply(self, body, answer, call, size, cached):
        message, finish = {"role": "assistant", "content": "", "reasoning_content": THOUGHT}, "stop"
        if isinstance(answer, Call):
            function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
            extra = {"google": {"thought_signature": self.signatures[call]}}
            message["tool_calls"] = [{"id": call, "type": "function", "function": function, "extra_content": extra}]
        elif isinstance(answer, str):
            message["content"] = answer
        else:
            finish = "content_filter" if answer is REFUSAL else "length"
        usage = {"prompt_tokens": size, "completion_tokens": 9, "total_tokens": size + 9}
        return {
            "id": call,
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "finish_reason": finish, "message": message}],
            "usage": usage | {"prompt_tokens_details": {"cached_tokens": cached}},
        }


class Responses(Provider):
    """OpenAI's own protocol, which `openai:NAME` speaks when no other server is named."""

    spec, path = "openai-responses:gpt-6.1-sol", "/v1/responses"
    too_long = "Your input exceeds the context window of this model."

    def prompt_of(self, body):
        return [body.get("tools"), body.get("instructions"), *body["input"]]

    def check(self, body):
        items = body["input"]
        for place, item in enumerate(items):
            if item.get("type") == "function_call":
                answered = [each.get("call_id") for each in items if each.get("type") == "function_call_output"]
                require(item["call_id"] in answered, "No tool output found for function call")
                is_reasoned = items[place - 1].get("encrypted_content") == self.signatures.get(item["call_id"])
                require(is_reasoned, "function_call was provided without its required reasoning item")

    def reply(self, body, answer, call, size, cached):
        summary = [{"type": "summary_text", "text": THOUGHT}]
        output = [
            {"type": "reasoning", "id": f"rs_{call}", "summary": summary, "encrypted_content": self.signatures[call]}
        ]
        ending = {"status": "completed"}
        if isinstance(answer, Call):
            function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
            output.append({"type": "function_call", "id": f"fc_{call}", "call_id": call, **function})
        elif answer is ONLY_THINKING:
            ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        else:
            text = {"type": "output_text", "text": answer, "annotations": []}
            part = {"type": "refusal", "refusal": "I cannot."} if answer is REFUSAL else text
            output.append({"type": "message", "id": f"msg_{call}", "role": "assistant", "content": [part]})
        usage = {"input_tokens": size, "output_tokens": 9, "input_tokens_details": {"cached_tokens": cached}}
        response = {"id": f"resp_{call}", "object": "response", "created_at": 1, "model": body["model"]}
        return response | ending | {"output": output, "usage": usage | {"total_tokens": size + 9}}


class Gemini(Provider):
    spec, path, base, overloaded = "google:gemini-3-pro-preview", "/v1beta/models/{model}", "", 503
    too_long = "The input token count (1048577) exceeds the maximum number of tokens allowed (1048576)."

    def prompt_of(self, body):
        return [body.get("tools"), body.get("systemInstruction"), *body["contents"]]

    def check(self, body):
        contents = body["contents"]
        for content, after in zip(contents, [*contents[1:], {"parts": []}], strict=True):
            require(content["parts"], "contents.parts must not be empty")
            calls = [each for each in content["parts"] if "functionCall" in each]
            results = [each for each in after["parts"] if "functionResponse" in each]
            require(len(calls) == len(results), "the number of function response parts must equal that of the calls")
            for call in calls[:1]:
                wanted = self.signatures.get(call["functionCall"].get("id"), call.get("thoughtSignature"))
                require(wanted and call.get("thoughtSignature") == wanted, "missing a thought_signature")

    def reply(self, body, answer, call, size, cached):
        parts, finish = [{"text": THOUGHT, "thought": True}], "STOP"
        if isinstance(answer, Call):
            function = {"id": call, "name": answer.name, "args": answer.arguments}
            parts.append({"functionCall": function, "thoughtSignature": self.signatures[call]})
        elif isinstance(answer, str):
            parts.append({"text": answer})
        else:
            finish = "SAFETY" if answer is REFUSAL else "MAX_TOKENS"
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}],
            "usageMetadata": {"promptTokenCount": size, "cachedContentTokenCount": cached, "candidatesTokenCount": 9},
            "modelVersion": "gemini-3-pro-preview",
        }

    def error(self, status, message, headers=None):
        error = {"code": status, "message": message, "status": "UNAVAILABLE" if status == 503 else "INVALID_ARGUMENT"}
        return web.json_response({"error": error}, status=status, headers=headers)


PROVIDERS = (Anthropic, ChatCompletions, Responses, Gemini)


@asynccontextmanager
async def serving(driver, kind, script, context=1_000_000):
    """Make a server everybody's mind."""
    provider, application = kind(script, context), web.Application()
    application.router.add_post(kind.path, provider.handle)
    async with TestServer(application, host="127.0.0.1") as server:
        driver.set(mind=kind.spec, mind_base_url=str(server.make_url(kind.base)))
        yield provider
