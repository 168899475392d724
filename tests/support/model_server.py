"""An OpenAI-compatible server on loopback that records its requests, and answers as a test says."""

import json
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer


def completion(text=None, *, tool=None, arguments=None, finish="stop", prompt_tokens=10):
    message = {"role": "assistant", "content": text}
    if tool:
        function = {"name": tool, "arguments": json.dumps(arguments)}
        message["tool_calls"] = [{"id": "1", "type": "function", "function": function}]
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 5, "total_tokens": prompt_tokens + 5}
    choice = {"index": 0, "finish_reason": finish, "message": message}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "small", "choices": [choice], "usage": usage}
    return web.json_response(body)


def result(value, **options):
    """The answer to a request for a schema, as a tool call."""
    return completion(tool="final_result", arguments=value, **options)


def error(status, message="no"):
    return web.json_response({"error": {"message": message}}, status=status, headers={"retry-after": "0"})


class Requests(list):
    @property
    def text(self):
        return json.dumps(self, ensure_ascii=False)


@asynccontextmanager
async def mind(driver, answer):
    """Make the server everybody's mind. `answer` takes a request's JSON, and returns a response or a text."""
    asked = Requests()

    async def complete(request):
        asked.append(await request.json())
        found = answer(asked[-1])
        found = await found if hasattr(found, "__await__") else found
        return completion(found) if isinstance(found, str) else found

    application = web.Application()
    application.router.add_post("/v1/chat/completions", complete)
    async with TestServer(application, host="127.0.0.1") as server:
        driver.set(mind="openai:small", mind_base_url=str(server.make_url("/v1")))
        yield asked
